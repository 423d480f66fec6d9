"""`coloseek serve`."""

import signal
import threading
from contextlib import ExitStack, suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coloseek.errors import InvalidInputError, PreconditionError
from coloseek_services.cli.commands.index import WatchOption, check_watchable, index_folder, note_report
from coloseek_services.cli.render.output import note, perhaps_compiling, say_json
from coloseek_services.cli.target import DEFAULT_DATA, option

if TYPE_CHECKING:
    from coloseek.client.blocking import Client


class ServiceName(StrEnum):
    QUERY = "query"
    EXTRACTION = "extraction"
    TRAINING = "training"
    INDEXING = "indexing"


DataOption = Annotated[Path | None, option("--data", "DIR", f"Data folder; ./{DEFAULT_DATA} by default.")]
CatalogOption = Annotated[str | None, option("--catalog", "URL", "The catalog, if not in the data folder.")]
FilesOption = Annotated[str | None, option("--files", "URL", "The stored files, if not in the data folder.")]
JsonOption = Annotated[bool, option("--json", None, "Print a JSON line.")]


def serve(
    folder: Annotated[str | None, typer.Argument(metavar="[FOLDER]", help="Index this folder first.")] = None,
    watch: WatchOption = False,
    data: DataOption = None,
    collection: Annotated[str, option("--collection", "NAME", "The collection for FOLDER.")] = "default",
    host: Annotated[str | None, option("--host", "ADDRESS", "127.0.0.1 by default; any other needs tokens.")] = None,
    port: Annotated[int | None, option("--port", "N", "50051 by default; 0 takes a free one.")] = None,
    metrics_port: Annotated[int | None, option("--metrics-port", "N", "For Prometheus; the port + 1000.")] = None,
    web_port: Annotated[int | None, option("--web-port", "N", "For the workbench and HTTP; the port + 2000.")] = None,
    web_hosts: Annotated[str, option("--web-hosts", "NAME,...", "Its host names, beside localhost.")] = "",
    web: Annotated[bool, option("--web/--no-web", None, "Serve the workbench and HTTP; on by default.")] = True,
    only: Annotated[ServiceName | None, option("--only", "NAME", f"One of {', '.join(ServiceName)}.")] = None,
    redis: Annotated[str | None, option("--redis", "URL", "Queue jobs in Redis; --only needs it.")] = None,
    catalog: CatalogOption = None,
    files: FilesOption = None,
    json: JsonOption = False,
) -> None:
    """Run the services and the workbench until Ctrl-C or SIGTERM."""
    from coloseek_services.runtime.settings import load_settings
    from coloseek_services.server.node import sleep_until
    from coloseek_services.server.ports import WebOptions, listening

    if not 0 <= (web_port or 0) < 2**16:
        raise InvalidInputError(f"--web-port is a number from 0 to 65535, not {web_port}")
    gateway = WebOptions(web_port, tuple(web_hosts.replace(",", " ").split())) if web else None
    places = {"data": data, "redis": redis, "catalog": catalog, "files": files}
    settings = load_settings(host=host, port=port, metrics_port=metrics_port, **places)
    if only and not settings.redis:
        raise InvalidInputError("--only needs --redis, through which the services reach each other")
    if only and folder:
        raise InvalidInputError("with --only, index the folder by `coloseek index`")
    if watch:
        check_watchable(folder)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack, suppress(KeyboardInterrupt):  # in this order, so that the server stops as usual
        server = stack.enter_context(listening(settings, only and only.value, gateway))
        if only in (None, ServiceName.QUERY):
            _warm_up()
        server.node.start()
        if folder and watch:
            from coloseek_services.cli.importing.watching import keep_up

            for number, report in enumerate(keep_up(stack.enter_context(_client(server.owner, collection)), folder)):
                note_report(report)
                if not number:
                    _announce(only, server.places, json)
        elif folder:
            with _client(server.owner, collection) as client:
                index_folder(client, folder)
        _announce(only, server.places, json)
        sleep_until(threading.Event())


def _warm_up() -> None:
    from coloseek_engine.warmup import warm_up

    with perhaps_compiling():
        warm_up()


def _client(owner: str | None, collection: str) -> "Client":
    from coloseek.client.blocking import Client

    if owner is None:
        raise PreconditionError("another server has this data folder: index the folder by `coloseek index`")
    return Client(owner, collection, timeout=None)


def _announce(only: str | None, places: dict[str, str], as_json: bool) -> None:
    if as_json:
        say_json(places)
        return
    name = f"The {only} service" if only else "ColoSeek"
    note(f"{name} is serving on {places['address']}, with metrics on {places['metrics']}.")
    if "web" in places:
        note(f"The workbench is at {places['web']}")
