"""The web server behind the table: routes, and the socket that it listens on."""

import asyncio
import errno
import mimetypes
import os
import secrets
import socket
from collections.abc import Callable
from http import HTTPStatus

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from koikoi_app.table import replies
from koikoi_app.table.guards import BODY_LIMIT, WILDCARDS, OwnPageOnly, read_object, refusal
from koikoi_app.table.page_files import CARD_NAMES, STATIC, card_png
from koikoi_app.table.rulebook import Json
from koikoi_app.table.session import Session, describe_rules
from koikoi_env import KoiKoiError
from koikoi_env.pictures.faces import LANGUAGES


def make_app(session: Session, address: str) -> Starlette:
    """The application for a server that listens on `address`."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text, which no browser runs.
    one_at_a_time, limit = asyncio.Lock(), BODY_LIMIT + session.yaku_size
    server = secrets.token_hex(8)  # By which a page knows that there was a restart.

    def api(
        name: str, method: str, answer: Callable[..., Json], lock: asyncio.Lock = one_at_a_time
    ) -> Route:
        async def endpoint(request: Request) -> Response:
            arguments = [await read_object(request, limit)] if method == "POST" else []
            async with lock:
                return JSONResponse(await run_in_threadpool(answer, *arguments))

        return Route(f"/api/{name}", endpoint, methods=[method])

    # A page that has lost its server must say how to start one that it will find.
    about: Json = {"server": server, "chance_port": session.owner.any_port and session.owner.port}
    about["waiting_matches"] = session.waiting
    routes = [
        api("catalogue", "GET", lambda: replies.catalogue(session.maker, session.match) | about),
        api("state", "GET", session.state),
        api("since", "POST", session.since),
        api("new", "POST", session.new),
        api("move", "POST", session.move),
        api("advance", "POST", session.advance),
        api("hint", "POST", session.hint, asyncio.Lock()),  # A slow adviser holds up no move.
        api("review", "POST", session.review, asyncio.Lock()),
        api("save", "POST", session.save),
        api("record", "POST", session.record),
        api("rules", "POST", describe_rules, asyncio.Lock()),
        # It takes no lock, so it never waits for a slow opponent.
        Route(
            "/api/pulse", lambda _: JSONResponse({"server": server, "revision": session.revision})
        ),
        Route("/", lambda _: FileResponse(STATIC / "index.html")),
        Route("/review", lambda _: FileResponse(STATIC / "replay.html")),
        Route("/cards/{name}.png", _card),
        *(
            Mount(f"/{folder}", StaticFiles(directory=STATIC / folder))
            for folder in ("scripts", "styles", "text")
        ),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(OwnPageOnly, address)],
        exception_handlers={HTTPException: _refuse, KoiKoiError: _refuse},
    )


def listen(address: str, port: int) -> socket.socket:
    """A listening socket. Port 0 takes any that is free."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        return socket.create_server((address, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise KoiKoiError(
                f"port {port} is busy, perhaps with another table: choose one with --port, "
                "or let --port 0 find a free one"
            ) from None
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise KoiKoiError(f"cannot listen on {address}, port {port}: {cause}") from None


def url_of(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    name = "localhost" if address in WILDCARDS else f"[{address}]" if ":" in address else address
    return f"http://{name}:{port}/"


def make_server(session: Session, address: str) -> uvicorn.Server:
    app = make_app(session, address)
    # uvicorn's own `log_config` closes every log handler in the process, an agent's too.
    config = uvicorn.Config(app, log_config=None, log_level="warning", lifespan="off", ws="none")
    return uvicorn.Server(config)


def _card(request: Request) -> Response:
    name, language = request.path_params["name"], request.query_params.get("language", "en")
    if name not in CARD_NAMES or language not in LANGUAGES:
        raise HTTPException(HTTPStatus.NOT_FOUND, "there is no such card")
    headers = {"Cache-Control": "max-age=3600"}
    return Response(card_png(name, language), headers=headers, media_type="image/png")


def _refuse(_request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, error.headers)
    return refusal(HTTPStatus.BAD_REQUEST, str(error))
