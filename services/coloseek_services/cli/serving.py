"""The life of `coloseek serve`: check, listen, warm up, announce, and drain on a signal."""

import signal
import threading
from contextlib import ExitStack, suppress

from coloseek.errors import InvalidInputError, PreconditionError
from coloseek.local import starting
from coloseek_services.cli.assembly import SERVICES, running_node, sleep_until
from coloseek_services.cli.output import note, say_json
from coloseek_services.cli.ownership import owner_address
from coloseek_services.runtime.access import Access, load_access
from coloseek_services.runtime.metrics_server import serve_metrics
from coloseek_services.runtime.settings import Settings
from coloseek_services.runtime.tls import grpc_credentials, ssl_context

_FIRST_PORT = 50051  # the query service's; the others follow in the order of SERVICES
_METRICS_OFFSET = 1000


def run(settings: Settings, only: str | None, folder: str | None, collection: str, as_json: bool) -> None:
    if only and not settings.redis:
        raise InvalidInputError("--only needs --redis, through which the services reach each other")
    if only and folder:
        raise InvalidInputError("with --only, index the folder by `coloseek index`")
    access, credentials = load_access(settings), grpc_credentials(settings)
    names = [only] if only else SERVICES
    port, metrics_port = _ports(settings, names[0])
    settings.data.mkdir(0o700, parents=True, exist_ok=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        with starting(settings.data):
            owner = stack.enter_context(owner_address(settings.data)) if "query" in names else None
            if not (owner or settings.redis):
                raise PreconditionError(f"another server or command is already working on {settings.data}")
            node = stack.enter_context(running_node(settings, names))
            port = node.listen(_address(settings.host, port), access, credentials)
            if owner:
                node.listen(owner, Access())
        metrics_port = serve_metrics(settings.host, metrics_port, access, ssl_context(settings))
        if "query" in names:
            _warm_up()
        node.start()
        if folder:
            _index(owner, folder, collection)
        _announce(only, _address(settings.host, port), _address(settings.host, metrics_port), as_json)
        sleep_until(threading.Event())


def _ports(settings: Settings, name: str) -> tuple[int, int]:
    port = _FIRST_PORT + SERVICES.index(name) if settings.port is None else settings.port
    beside = port + _METRICS_OFFSET if 0 < port < 2**16 - _METRICS_OFFSET else 0
    return port, beside if settings.metrics_port is None else settings.metrics_port


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _warm_up() -> None:
    from coloseek.search.warmup import warm_up

    notice = threading.Timer(10, note, ["Compiling the search, which takes about a minute and is done once."])
    notice.daemon = True
    notice.start()
    warm_up()
    notice.cancel()


def _index(owner: str | None, folder: str, collection: str) -> None:
    from coloseek.client import Client
    from coloseek_services.cli.index import index_folder

    if owner is None:
        raise PreconditionError("another server has this data folder: index the folder by `coloseek index`")
    with Client(owner, collection, timeout=None) as client:
        index_folder(client, folder)


def _announce(only: str | None, address: str, metrics: str, as_json: bool) -> None:
    if as_json:
        say_json({"address": address, "metrics": metrics})
    else:
        note(f"{f'The {only} service' if only else 'ColoSeek'} is serving on {address}, with metrics on {metrics}.")
