"""The HTTP server, on a thread and an event loop of its own."""

import asyncio
import logging
import os
import ssl
import threading
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from aiohttp import web

from coloseek.client.connection import Connection
from coloseek.errors import PreconditionError
from coloseek.v1 import query_service_pb2
from coloseek_services.runtime.access import Access
from coloseek_services.runtime.budget import Budget, Budgets
from coloseek_services.web import bridge, failures, pictures, text
from coloseek_services.web.bodies import ROOM, Room
from coloseek_services.web.bridge import CONNECTION
from coloseek_services.web.guard import add_headers, guard

_STATIC = Path(__file__).with_name("static")
_THREADS = 256  # one for each call under way, as in the gRPC server; they start only when needed
# aiohttp would log each malformed request with its bytes, a token among them. `failures` logs the real faults.
_UNHEARD = logging.Logger("aiohttp", logging.CRITICAL)


@contextmanager
def serving_web(
    grpc_address: str,
    access: Access,
    host: str = "127.0.0.1",
    port: int = 0,
    *,
    tls: ssl.SSLContext | None = None,
    names: Collection[str] = (),
    drain_seconds: float = 1,
    budget: Budget | None = None,
) -> Iterator[int]:
    """Yields the port. The server at `grpc_address` takes no TLS, and applies the same `access`."""
    with ExitStack() as stack:
        connection = Connection(grpc_address, token=None, tls=False, retry_for=0)
        stack.callback(connection.channel.close)
        loop = stack.enter_context(_running_loop())
        room = Room(budget or Budgets.sharing().http, stack.enter_context(ThreadPoolExecutor(1, "web-body")))
        runner = web.AppRunner(
            _application(connection, room, access, names),
            access_log=None,
            logger=_UNHEARD,
            auto_decompress=False,
            handler_cancellation=True,
            shutdown_timeout=drain_seconds,
        )
        asyncio.run_coroutine_threadsafe(runner.setup(), loop).result()
        stack.callback(lambda: asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result())
        try:
            asyncio.run_coroutine_threadsafe(web.TCPSite(runner, host, port, ssl_context=tls).start(), loop).result()
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise PreconditionError(
                f"cannot serve the workbench on {host}, port {port}: {cause}; choose another with --web-port"
            ) from None
        yield runner.addresses[0][1]


def _application(connection: Connection, room: Room, access: Access, names: Collection[str]) -> web.Application:
    app = web.Application(middlewares=[failures.as_json, guard(access, names)])
    app[CONNECTION], app[ROOM] = connection, room
    app.on_response_prepare.append(add_headers)
    app.add_routes(bridge.routes(query_service_pb2.DESCRIPTOR.services_by_name["QueryService"]))
    app.add_routes([*pictures.routes(), *text.routes(), web.get("/", _page), web.static("/static", _STATIC)])
    return app


async def _page(request: web.Request) -> web.FileResponse:
    return web.FileResponse(_STATIC / "index.html")


@contextmanager
def _running_loop() -> Iterator[asyncio.AbstractEventLoop]:
    with closing(asyncio.new_event_loop()) as loop:
        loop.set_default_executor(ThreadPoolExecutor(_THREADS, "web-call"))
        thread = threading.Thread(target=loop.run_forever, name="web", daemon=True)
        thread.start()
        try:
            yield loop
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
