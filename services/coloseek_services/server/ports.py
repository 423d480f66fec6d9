"""A node on the network: its gRPC port, its metrics, the HTTP gateway, and the owner's socket."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from coloseek.client.local import starting
from coloseek.errors import PreconditionError
from coloseek_services.runtime.access import Access, load_access
from coloseek_services.runtime.metrics import serve_metrics
from coloseek_services.runtime.settings import Settings
from coloseek_services.runtime.tls import grpc_credentials, ssl_context
from coloseek_services.server.node import SERVICES, Node, running_node
from coloseek_services.server.ownership import owner_address

_FIRST_PORT = 50051  # the query service's; the others follow in the order of SERVICES
_METRICS_OFFSET, _WEB_OFFSET = 1000, 2000


@dataclass(frozen=True, slots=True)
class WebOptions:
    port: int | None  # None for the usual one
    host_names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Listening:
    node: Node  # not yet started
    places: dict[str, str]  # "address", "metrics" and perhaps "web"
    owner: str | None  # the address for the data folder's commands, unless another server has it


@contextmanager
def listening(settings: Settings, only: str | None, web: WebOptions | None) -> Iterator[Listening]:
    access = load_access(settings)
    credentials = grpc_credentials(settings)
    names = [only] if only else SERVICES
    asked = _FIRST_PORT + SERVICES.index(names[0]) if settings.port is None else settings.port
    settings.data.mkdir(0o700, parents=True, exist_ok=True)
    with ExitStack() as stack:
        with starting(settings.data):
            owner = stack.enter_context(owner_address(settings.data)) if "query" in names else None
            if not (owner or settings.redis):
                raise PreconditionError(f"another server or command is already working on {settings.data}")
            node = stack.enter_context(running_node(settings, names))
            port = node.listen(_address(settings.host, asked), access, credentials)
            if owner:
                node.listen(owner, Access(is_owners=True))
        metrics_port = _beside(asked, _METRICS_OFFSET, settings.metrics_port)
        metrics_port = serve_metrics(settings.host, metrics_port, access, ssl_context(settings))
        places = {"address": _address(settings.host, port), "metrics": _address(settings.host, metrics_port)}
        if web and "query" in names:
            web_port = _beside(asked, _WEB_OFFSET, web.port)
            web_port = stack.enter_context(_gateway(node, settings, access, web_port, web.host_names))
            places["web"] = f"{'https' if credentials else 'http'}://{_address(settings.host, web_port)}"
        yield Listening(node, places, owner)


@contextmanager
def _gateway(node: Node, settings: Settings, access: Access, port: int, names: tuple[str, ...]) -> Iterator[int]:
    """It calls the node on a private socket, with the public port's tokens but without its TLS."""
    from coloseek_services.web.server import serving_web

    with tempfile.TemporaryDirectory(prefix="coloseek-web-", ignore_cleanup_errors=True) as folder:
        address = f"unix:{folder}/grpc"
        node.listen(address, access)
        tls = ssl_context(settings)
        seconds = settings.drain_seconds
        with serving_web(
            address, access, settings.host, port, tls=tls, names=names, drain_seconds=seconds, budget=node.budgets.http
        ) as bound:
            try:
                yield bound
            finally:
                node.retire()  # while the gateway still answers


def _beside(port: int, offset: int, given: int | None) -> int:
    usual = port + offset if 0 < port < 2**16 - offset else 0
    return usual if given is None else given


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
