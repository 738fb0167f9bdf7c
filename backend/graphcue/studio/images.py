"""Fetching a task's image. Task data is not trusted: it cannot send us to any host, path or local file."""

import base64
import binascii
import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

import httpx

from graphcue.environment import Environment
from graphcue.errors import GraphcueError
from graphcue.studio.client import Studio

MAX_BYTES = 50 * 2**20
STORAGE_SCHEMES = ("s3", "gs", "azure-blob")
FILE_PATHS = re.compile(r"/(data/upload/|data/local-files/|storage-data/uploaded/|(tasks|projects)/\d+/resolve/)")


@dataclass
class ImageReader:
    env: Environment
    project: int

    @cached_property
    def _studio(self) -> Studio:
        return Studio(self.env)

    def __call__(self, address: str) -> bytes:
        try:
            return self._read(address.strip())
        except (httpx.InvalidURL, httpx.TooManyRedirects, httpx.UnsupportedProtocol, binascii.Error) as error:
            raise GraphcueError(f"{address[:100]!r} is no image address: {error}") from None

    def _read(self, address: str) -> bytes:
        studio = self._studio
        if inline := re.match(r"data:image/[\w.+-]+;base64,", address):
            return base64.b64decode(address[inline.end() :])
        if address.partition("://")[0] in STORAGE_SCHEMES:
            address = f"/projects/{self.project}/resolve/?fileuri={base64.urlsafe_b64encode(address.encode()).decode()}"
        path = address.removeprefix(studio.url)
        if FILE_PATHS.match(path) and ".." not in re.split(r"[/\\?=]", unquote(path)):
            # Label Studio may redirect to its storage. httpx drops the token when the host changes.
            return self._get(studio.url + path, studio.headers(), follow_redirects=True)
        url = httpx.URL(address)
        allowed = {host.strip().lower() for host in self.env.image_hosts.split(",")} - {""}
        if url.scheme in ("http", "https") and url.netloc.decode() in allowed:
            return self._get(address, {}, follow_redirects=False)
        raise GraphcueError(f"{address[:100]!r} is not a file in Label Studio or on a host in GRAPHCUE_IMAGE_HOSTS.")

    def _get(self, url: str, headers: dict[str, str], follow_redirects: bool) -> bytes:
        content = bytearray()
        with self._studio.http.stream("GET", url, headers=headers, follow_redirects=follow_redirects) as reply:
            if reply.is_server_error or reply.status_code in (401, 429):
                raise httpx.TransportError(f"An image request was answered with {reply.status_code}.")  # try later
            if not reply.is_success:
                raise GraphcueError(f"{url.partition('?')[0][:100]} answered {reply.status_code}.")
            for chunk in reply.iter_bytes():
                content += chunk
                if len(content) > MAX_BYTES:
                    raise GraphcueError(f"An image is larger than {MAX_BYTES // 2**20} MB.")
        return bytes(content)
