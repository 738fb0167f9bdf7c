"""A loopback proxy in front of Label Studio that fails on request."""

import random
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


class FaultyProxy:
    """`fault` is a status code, "locked", "slow", "down" or "lost reply".

    It hits a `share` of the requests at random, and the first of each kind since `hit` was last cleared.
    """

    def __init__(self, target):
        self.fault, self.share, self.hit = None, 1.0, []
        proxy, rng = self, random.Random(0)
        client = httpx.Client(base_url=target, timeout=120, headers={"Connection": "close"})

        class Handler(BaseHTTPRequestHandler):
            def forward(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                kind = self.command + " " + re.sub(r"\d+|\?.*", "", self.path)
                fault = proxy.fault if rng.random() < proxy.share or kind not in proxy.hit else None
                if fault is not None:
                    proxy.hit.append(kind)
                if fault == "down":
                    return
                if fault == "locked" or isinstance(fault, int):
                    self.reply(500 if fault == "locked" else fault, b'{"detail": "database is locked"}')
                    return
                time.sleep(1 if fault == "slow" else 0)
                headers = {
                    name: self.headers[name] for name in ("Authorization", "Content-Type") if name in self.headers
                }
                reply = client.request(self.command, self.path, content=body, headers=headers)
                if fault != "lost reply":
                    self.reply(reply.status_code, reply.content)

            def reply(self, status, content):
                self.send_response(status)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PATCH = do_DELETE = forward

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None  # clients are killed in mid-request on purpose
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()
