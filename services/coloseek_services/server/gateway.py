"""Puts the web face in front of a query service, for `coloseek serve` and `coloseek demo`."""

import os
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from coloseek.errors import PreconditionError
from coloseek_services.cli.render.output import note
from coloseek_services.runtime.access import Access
from coloseek_services.runtime.settings import Settings
from coloseek_services.runtime.tls import ssl_context
from coloseek_services.server.node import Node, sleep_until

_DEMO_PORT = 52050  # always the same if it is free, because a browser keeps saved searches by address


@dataclass(frozen=True, slots=True)
class WebOptions:
    port: int | None  # None for the usual one
    host_names: tuple[str, ...]


@contextmanager
def serving_beside(node: Node, settings: Settings, access: Access, port: int, names: Sequence[str]) -> Iterator[int]:
    """The face calls the node on a private socket, with the public port's tokens but without its TLS."""
    from coloseek_services.web.server import serving_web

    with tempfile.TemporaryDirectory(prefix="coloseek-web-", ignore_cleanup_errors=True) as folder:
        address = f"unix:{folder}/grpc"
        node.listen(address, access)
        tls, seconds = ssl_context(settings), settings.drain_seconds
        with serving_web(
            address, access, settings.host, port, tls=tls, names=names, drain_seconds=seconds, budget=node.budgets.http
        ) as bound:
            try:
                yield bound
            finally:
                node.retire()  # while the face still answers


def someone_is_watching() -> bool:
    """Whether there is a terminal to press Ctrl-C in, and a screen for a browser."""
    has_screen = sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    return has_screen and sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def show_until_interrupted(grpc_address: str, collection: str, even_without_browser: bool) -> None:
    from coloseek_services.web.server import serving_web

    with ExitStack() as stack, suppress(KeyboardInterrupt):
        try:
            port = stack.enter_context(serving_web(grpc_address, Access(), port=_DEMO_PORT))
        except PreconditionError:
            port = stack.enter_context(serving_web(grpc_address, Access()))
        url = f"http://127.0.0.1:{port}/?collection={collection}"
        if webbrowser.open(url) or even_without_browser:
            note(f"The workbench is at {url} until you press Ctrl-C.")
            sleep_until(threading.Event())
