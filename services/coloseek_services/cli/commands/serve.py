"""`coloseek serve`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from coloseek.errors import InvalidInputError
from coloseek_services.cli.target import DEFAULT_DATA, option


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
    from coloseek_services.server.gateway import WebOptions
    from coloseek_services.server.lifecycle import run

    if not 0 <= (web_port or 0) < 2**16:
        raise InvalidInputError(f"--web-port is a number from 0 to 65535, not {web_port}")
    face = WebOptions(web_port, tuple(web_hosts.replace(",", " ").split())) if web else None
    places = {"data": data, "redis": redis, "catalog": catalog, "files": files}
    settings = load_settings(host=host, port=port, metrics_port=metrics_port, **places)
    run(settings, only and only.value, face, folder, collection, json)
