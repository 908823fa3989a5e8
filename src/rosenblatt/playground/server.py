"""The live page's server. It listens on 127.0.0.1, answers only its own page, and reads no file."""

import asyncio
from collections.abc import Callable
from http import HTTPStatus
from typing import Any, NoReturn

import msgspec
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, Finish, RequestHandler

from rosenblatt.errors import InputError
from rosenblatt.language import say, speaking
from rosenblatt.phrases import printable
from rosenblatt.playground.answers import DOWNLOADS, run_near
from rosenblatt.playground.setups import Setup

_ADDRESS = "127.0.0.1"
_MAX_BYTES = 1_000_000
_WAIT_SECONDS = 5  # For a request's headers, and again for its body.


class PageQuery(msgspec.Struct, forbid_unknown_fields=True):
    setup: Setup
    language: str = "en"
    around: int | None = None


async def serve(page: str, port: int, on_ready: Callable[[str], None]) -> None:
    """Serve until cancelled. Port 0 takes any free one; `on_ready` is given the address."""
    try:
        sockets = bind_sockets(port, _ADDRESS)
    except OSError as error:
        raise InputError(
            say("Can't use port {port}: {why}. Choose another.", port=port, why=error.strerror)
        ) from None
    port = sockets[0].getsockname()[1]
    suffix = "" if port == 80 else f":{port}"  # Browsers leave the default port out.
    application = Application(
        [("/", _PageHandler), ("/run", _RunHandler), ("/download/(.*)", _DownloadHandler)],
        default_handler_class=_UnknownHandler,
        log_function=lambda handler: None,
        page=page,
        hosts={f"{name}{suffix}" for name in (_ADDRESS, "localhost")},
    )
    server = HTTPServer(
        application,
        max_body_size=_MAX_BYTES,
        idle_connection_timeout=_WAIT_SECONDS,
        body_timeout=_WAIT_SECONDS,
    )
    server.add_sockets(sockets)
    try:
        on_ready(f"http://{_ADDRESS}:{port}/")
        await asyncio.Event().wait()
    finally:
        server.stop()
        await server.close_all_connections()


class _GuardedHandler(RequestHandler):
    def set_default_headers(self) -> None:
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Content-Security-Policy", "frame-ancestors 'none'")
        self.set_header("Cross-Origin-Resource-Policy", "same-origin")
        self.set_header("Cache-Control", "no-store")

    def prepare(self) -> None:
        # Another site can point its own name at this address, or post to it from its pages.
        headers = self.request.headers
        own = f"http://{headers.get('Host')}"
        if headers.get("Host") not in self.settings["hosts"] or headers.get("Origin", own) != own:
            self.refuse(HTTPStatus.FORBIDDEN, "This server answers only its own page.")

    def refuse(self, status: HTTPStatus, why: str) -> NoReturn:
        self.set_status(status)
        raise Finish(why)

    def answer(self, write: Callable[[PageQuery], str | dict[str, Any]]) -> None:
        if self.request.headers.get("Content-Type", "").partition(";")[0] != "application/json":
            self.refuse(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Send JSON.")
        try:
            query = msgspec.json.decode(self.request.body, type=PageQuery)
            with speaking(query.language):
                self.write(write(query))
        except (msgspec.DecodeError, UnicodeDecodeError, InputError) as error:
            self.refuse(HTTPStatus.BAD_REQUEST, printable(str(error)))


class _PageHandler(_GuardedHandler):
    def get(self) -> None:
        self.set_header("Content-Type", "text/html; charset=utf-8")
        self.write(self.settings["page"])


class _RunHandler(_GuardedHandler):
    def post(self) -> None:
        self.answer(lambda query: run_near(query.setup, query.around))


class _DownloadHandler(_GuardedHandler):
    def post(self, name: str) -> None:
        if name not in DOWNLOADS:
            self.refuse(HTTPStatus.NOT_FOUND, "There is no such download.")
        self.answer(lambda query: DOWNLOADS[name](query.setup))


class _UnknownHandler(_GuardedHandler):
    def prepare(self) -> None:
        super().prepare()
        self.refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
