"""Refuses every request that is not from the person who holds the token."""

import hashlib
import ipaddress
import secrets
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The token comes as `Authorization: Bearer` or as `?token=`.

    A browser sends neither for scripts and styles, so those also open to a cookie. Cookies go to
    every port of a host, so this one is only a hash of the token, and never opens the API.
    """

    def __init__(self, app: ASGIApp, token: str, names: Iterable[str], *, loopback: bool) -> None:
        self._app, self._token, self._loopback = app, token, loopback
        self._names = {name.lower() for name in names}
        self._pass = hashlib.sha256(token.encode()).hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        cookie = f"duract-{scope['server'][1]}"
        refusal = self._refusal(request, cookie)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                if refusal is None and scope["path"] == "/":
                    headers["Set-Cookie"] = f"{cookie}={self._pass}; HttpOnly; SameSite=Strict"
            await send(message)

        await (refusal or self._app)(scope, receive, send_guarded)

    def _refusal(self, request: Request, cookie: str) -> Response | None:
        host, path = request.headers.get("host", ""), request.scope["path"]
        if not self._is_ours(host):
            return PlainTextResponse("This is not a name that `duract ui` listens on.", 403)
        if request.headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if _same(bearer or request.query_params.get("token", ""), self._token):
            return None
        is_file = path == "/" or path.startswith("/static/")
        if is_file and _same(request.cookies.get(cookie, ""), self._pass):
            return None
        return PlainTextResponse(
            "Open the address that `duract ui` printed. Each start makes a new token.",
            401,
            {"WWW-Authenticate": "Bearer"},
        )

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this machine. It cannot be a bare address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return (
                name in self._names or ipaddress.ip_address(name).is_loopback or not self._loopback
            )
        except ValueError:
            return False


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
