"""What every request passes through: it is admitted or refused, and counted, and a fault in it is logged."""

import asyncio
import hmac
import ipaddress
import re
import time
from dataclasses import dataclass

from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hiercode.server.log import log_fault
from hiercode.server.metrics import Metrics
from hiercode.server.settings import TOKEN_VARIABLE

HEALTH = "/healthz"
_PORT = re.compile(r":\d*$")


@dataclass(frozen=True, repr=False)
class Access:
    """Who may ask: those with the token, or if there is none, programs that call this machine by a local name."""

    token: str | None
    host: str  # as --host gave it

    def refusal(self, headers: Headers) -> JSONResponse | None:
        if self.token is not None:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            is_right = hmac.compare_digest(given.strip().encode("latin-1"), self.token.encode())
            if is_right and scheme.lower() == "bearer":
                return None
            detail = "The token is missing or wrong. Send the header Authorization: Bearer TOKEN."
            return _refusal(401, detail, {"WWW-Authenticate": "Bearer"})
        # A site can point its own name at 127.0.0.1, and a browser would then let its pages read our replies.
        if self._is_local(headers.get("host", "localhost")):
            return None
        return _refusal(403, f"The Host header is not localhost or a loopback address. Others need {TOKEN_VARIABLE}.")

    def _is_local(self, host_header: str) -> bool:
        name = _PORT.sub("", host_header).strip("[]").lower()
        if name in ("localhost", self.host.lower()):
            return True
        try:
            return ipaddress.ip_address(name).is_loopback
        except ValueError:
            return False


class Guard:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics, routes: frozenset[str]) -> None:
        self._app = app
        self._access = access
        self._metrics = metrics
        self._routes = routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.perf_counter()
        route = scope["path"] if scope["path"] in self._routes else "other"

        async def count_and_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._metrics.count_request(route, message["status"], time.perf_counter() - started)
            await send(message)

        responder = self._refusal(scope) or self._app
        try:
            await responder(scope, receive, count_and_send)
        except asyncio.CancelledError:  # by uvicorn, whose patience at shutdown has run out
            await _refusal(503, "The server is stopping. Send the request again.")(scope, receive, count_and_send)
        except Exception as error:
            log_fault(error)
            await _refusal(500, "This is a fault in hiercode. Its log shows where.")(scope, receive, count_and_send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        if scope["path"] == HEALTH:  # a probe has no token, and learns nothing but that we are here
            return None
        return self._access.refusal(Headers(scope=scope))


def _refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)
