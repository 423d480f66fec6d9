"""The options that all commands share: which server or data folder, which collection, and whether to print JSON."""

import functools
import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coloseek.errors import InvalidInputError

if TYPE_CHECKING:
    from coloseek.client.blocking import Client

DEFAULT_DATA = Path("coloseek-data")


@dataclass(frozen=True)
class Target:
    data: Path = DEFAULT_DATA
    server: str | None = None
    collection: str = "default"
    json: bool = False
    token: str | None = field(default=None, repr=False)
    tls: bool | None = None
    ca: Path | None = None
    client_cert: Path | None = None
    client_key: Path | None = None

    def connect(self, create: bool = False) -> "Client":
        """Only with `create` does a missing data folder get made."""
        from coloseek.client.blocking import Client
        from coloseek.client.connection import Tls

        if not self.server:
            return Client.local(self.data, self.collection, create=create)
        files = self.ca, self.client_cert, self.client_key
        tls = Tls(*files) if any(files) and self.tls is not False else self.tls
        return Client(self.server, self.collection, token=self.token, tls=tls)


def option(name: str, metavar: str | None, text: str) -> Any:
    variable = "COLOSEEK_" + name.partition("/")[0].removeprefix("--").replace("-", "_").upper()
    return typer.Option(name, metavar=metavar, help=text, envvar=variable, show_default=False)


def _read_options(
    context: typer.Context,
    data: Annotated[Path | None, option("--data", "DIR", f"Data folder; ./{DEFAULT_DATA} by default.")] = None,
    server: Annotated[str | None, option("--server", "HOST:PORT", "Call a server instead.")] = None,
    collection: Annotated[str, option("--collection", "NAME", 'Collection; "default" by default.')] = "default",
    json: Annotated[bool, option("--json", None, "Print JSON lines.")] = False,
    token_file: Annotated[Path | None, option("--token-file", "FILE", "Token; or set COLOSEEK_TOKEN.")] = None,
    tls: Annotated[bool | None, option("--tls/--no-tls", None, "On if a token leaves this machine.")] = None,
    ca: Annotated[Path | None, option("--ca", "PEM", "Use TLS and trust this authority.")] = None,
    client_cert: Annotated[Path | None, option("--client-cert", "PEM", "Certificate for mutual TLS.")] = None,
    client_key: Annotated[Path | None, option("--client-key", "PEM", "Key for mutual TLS.")] = None,
) -> Target:
    if data and server:
        typed = [name for name in ("data", "server") if _was_typed(context, name)]
        if len(typed) != 1:
            raise InvalidInputError("give --data or --server, not both (also as COLOSEEK_DATA and COLOSEEK_SERVER)")
        server = server if typed == ["server"] else None
    token = token_file.read_text("utf-8-sig", "replace") if token_file else os.environ.get("COLOSEEK_TOKEN")
    return Target(data or DEFAULT_DATA, server, collection, json, token, tls, ca, client_cert, client_key)


def _was_typed(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def with_target(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the shared options in place of the command's first parameter, which receives them as a Target."""
    own = list(inspect.signature(command).parameters.values())[1:]
    shared = inspect.signature(_read_options).parameters

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        if arguments.get("csv"):
            if _was_typed(arguments["context"], "json"):
                raise InvalidInputError("give --csv or --json, not both")
            arguments["json"] = False
        target = _read_options(**{name: arguments.pop(name) for name in shared})
        command(target, **arguments)

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *shared.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
