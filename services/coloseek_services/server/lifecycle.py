"""The life of `coloseek serve`: check, listen, warm up, announce, and drain on a signal."""

import signal
import threading
from contextlib import ExitStack, suppress

from coloseek.client.local import starting
from coloseek.errors import InvalidInputError, PreconditionError
from coloseek_services.cli.render.output import note, perhaps_compiling, say_json
from coloseek_services.runtime.access import Access, load_access
from coloseek_services.runtime.metrics_server import serve_metrics
from coloseek_services.runtime.settings import Settings
from coloseek_services.runtime.tls import grpc_credentials, ssl_context
from coloseek_services.server.gateway import WebOptions, serving_beside
from coloseek_services.server.node import SERVICES, running_node, sleep_until
from coloseek_services.server.ownership import owner_address

_FIRST_PORT = 50051  # the query service's; the others follow in the order of SERVICES
_METRICS_OFFSET, _WEB_OFFSET = 1000, 2000


def run(
    settings: Settings, only: str | None, web: WebOptions | None, folder: str | None, collection: str, as_json: bool
) -> None:
    if only and not settings.redis:
        raise InvalidInputError("--only needs --redis, through which the services reach each other")
    if only and folder:
        raise InvalidInputError("with --only, index the folder by `coloseek index`")
    access, credentials = load_access(settings), grpc_credentials(settings)
    names = [only] if only else SERVICES
    asked = _FIRST_PORT + SERVICES.index(names[0]) if settings.port is None else settings.port
    settings.data.mkdir(0o700, parents=True, exist_ok=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        with starting(settings.data):
            owner = stack.enter_context(owner_address(settings.data)) if "query" in names else None
            if not (owner or settings.redis):
                raise PreconditionError(f"another server or command is already working on {settings.data}")
            node = stack.enter_context(running_node(settings, names))
            port = node.listen(_address(settings.host, asked), access, credentials)
            if owner:
                node.listen(owner, Access())
        metrics_port = _beside(asked, _METRICS_OFFSET, settings.metrics_port)
        metrics_port = serve_metrics(settings.host, metrics_port, access, ssl_context(settings))
        places = {"address": _address(settings.host, port), "metrics": _address(settings.host, metrics_port)}
        if web and "query" in names:
            web_port = _beside(asked, _WEB_OFFSET, web.port)
            web_port = stack.enter_context(serving_beside(node, settings, access, web_port, web.host_names))
            places["web"] = f"{'https' if credentials else 'http'}://{_address(settings.host, web_port)}"
        if "query" in names:
            _warm_up()
        node.start()
        if folder:
            _index(owner, folder, collection)
        _announce(only, places, as_json)
        sleep_until(threading.Event())


def _beside(port: int, offset: int, given: int | None) -> int:
    usual = port + offset if 0 < port < 2**16 - offset else 0
    return usual if given is None else given


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _warm_up() -> None:
    from coloseek_engine.warmup import warm_up

    with perhaps_compiling():
        warm_up()


def _index(owner: str | None, folder: str, collection: str) -> None:
    from coloseek.client.blocking import Client
    from coloseek_services.cli.commands.index import index_folder

    if owner is None:
        raise PreconditionError("another server has this data folder: index the folder by `coloseek index`")
    with Client(owner, collection, timeout=None) as client:
        index_folder(client, folder)


def _announce(only: str | None, places: dict[str, str], as_json: bool) -> None:
    if as_json:
        say_json(places)
        return
    name = f"The {only} service" if only else "ColoSeek"
    note(f"{name} is serving on {places['address']}, with metrics on {places['metrics']}.")
    if "web" in places:
        note(f"The workbench is at {places['web']}")
