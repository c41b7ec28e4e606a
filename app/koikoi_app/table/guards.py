"""Which requests the server answers: its own page's, of a modest size."""

import ipaddress
import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp

from koikoi_env import KoiKoiError

BODY_LIMIT = 16 * 1024
WILDCARDS = ("0.0.0.0", "::")

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def refusal(status: int, problem: str, headers: Mapping[str, str] | None = None) -> Response:
    # A message may quote a request, and JSON can spell halves of characters that UTF-8 cannot.
    return JSONResponse({"error": problem.encode(errors="replace").decode()}, status, headers)


class OwnPageOnly(BaseHTTPMiddleware):
    """Refuses other sites' pages, and names that another site could point at this machine."""

    def __init__(self, app: ASGIApp, address: str) -> None:
        super().__init__(app)
        self._address = address.lower()

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        host = request.headers.get("host", "")
        if not self._is_ours(host):
            return refusal(HTTPStatus.FORBIDDEN, "this table does not answer to that host name")
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return refusal(HTTPStatus.FORBIDDEN, "this table answers only its own page")
        response = await call_next(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in (*_LOOPBACK, self._address):
                return True
            ipaddress.ip_address(name)
        except ValueError:
            return False
        return self._address in WILDCARDS


async def read_object(request: Request, limit: int) -> dict[str, Any]:
    """A request's JSON object, read no further than the limit."""
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        raise HTTPException(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "send application/json")
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise HTTPException(413, f"the request is over the limit of {limit:,} bytes")
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        raise KoiKoiError("the request is not valid JSON") from None
    if not isinstance(data, dict):
        raise KoiKoiError("the request must be a JSON object")
    return data
