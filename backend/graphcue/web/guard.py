"""Who may call what. A route is for the admin alone unless it is marked otherwise."""

import hmac
import re
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from flask import current_app, g, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, TooManyRequests, Unauthorized

from graphcue.store import Purpose
from graphcue.web.context import env, store

View = TypeVar("View", bound=Callable[..., object])
LOCAL_HOSTS = {"localhost", "127.0.0.1", "[::1]", "host.docker.internal"}
WRONG_PER_MINUTE = 30


def opened_by(*purposes: Purpose) -> Callable[[View], View]:
    """Also let in a project's secret for these purposes. The route then checks that project with `allow`."""

    def mark(view: View) -> View:
        view.purposes = purposes  # type: ignore[attr-defined]
        return view

    return mark


def public(view: View) -> View:
    """The route tells nothing, or checks a secret of its own."""
    view.public = True  # type: ignore[attr-defined]
    return view


def allow(project: int) -> None:
    if g.project not in (None, project):
        raise Forbidden("This secret is for another project.")


def same(given: str | None, secret: str) -> bool:
    return hmac.compare_digest((given or "").encode(errors="replace"), secret.encode())


class Guard:
    def __init__(self) -> None:
        self._wrong: dict[str | None, int] = {}
        self._minute, self._lock = 0, threading.Lock()

    def check(self) -> None:
        view = current_app.view_functions.get(request.endpoint or "")
        g.project = None
        if getattr(view, "public", False):
            return
        given = request.authorization
        named = re.fullmatch(r"project-([0-9]{1,18})", (given and given.username) or "")
        secrets = [store().secret(purpose, int(named[1])) for purpose in getattr(view, "purposes", ())] if named else []
        if named and given and any(same(given.password, secret) for secret in secrets):
            g.project = int(named[1])
            return
        self._check_admin(guessing=given is not None and not named)
        _check_origin(is_page=request.endpoint in ("admin.page", "static"))

    def _check_admin(self, guessing: bool) -> None:
        user, password, given = env().user, env().password, request.authorization
        if password is None:
            # With no credential, a page that points its own name at 127.0.0.1 must not pass for the admin.
            host = re.sub(r":\d+$", "", request.host).lower()
            if host not in LOCAL_HOSTS and not re.fullmatch(r"127(\.\d+){3}", host):
                raise Forbidden("Without BASIC_AUTH_USER and BASIC_AUTH_PASS, graphcue answers only as localhost.")
            return
        with self._lock:
            if (minute := int(time.time() // 60)) != self._minute:
                self._minute, self._wrong = minute, {}
            if self._wrong.get(request.remote_addr, 0) >= WRONG_PER_MINUTE:
                raise TooManyRequests(f"More than {WRONG_PER_MINUTE} wrong passwords in a minute.", retry_after=60)
            if given and same(given.username, user or "") & same(given.password, password.get_secret_value()):
                return
            self._wrong[request.remote_addr] = self._wrong.get(request.remote_addr, 0) + guessing
        challenge = WWWAuthenticate("basic", {"realm": "graphcue"})
        raise Unauthorized("Give graphcue's BASIC_AUTH_USER and BASIC_AUTH_PASS.", www_authenticate=challenge)


def _check_origin(is_page: bool) -> None:
    """A browser sends its saved password along with any page's requests, but it also says where they come from."""
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    foreign = site not in ("same-origin", "none") if site else origin and origin.partition("://")[2] != request.host
    if foreign and not (is_page and request.method == "GET"):
        raise Forbidden("Requests from other web pages are refused.")
