"""The commands, and one clear line for every error."""

import copy
import io
import os
import sys
from typing import Annotated

import typer

from coloseek.errors import ColoSeekError
from coloseek_services.cli.commands import collection, colors, features, images, labels, maintenance, storage, vectors
from coloseek_services.cli.commands.demo import demo
from coloseek_services.cli.commands.duplicates import duplicates
from coloseek_services.cli.commands.evaluation import evaluate
from coloseek_services.cli.commands.identify import identify
from coloseek_services.cli.commands.index import index
from coloseek_services.cli.commands.inspect import inspect
from coloseek_services.cli.commands.search import overview, search
from coloseek_services.cli.commands.serve import serve
from coloseek_services.cli.render.output import note, say

app = typer.Typer(
    name="coloseek",
    help="Point at something in a picture and get every image that shows it, with a box around it.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    index,
    search,
    identify,
    duplicates,
    overview,
    colors.palette,
    colors.explain,
    features.advise,
    inspect,
):
    app.command()(command)
for command in (collection.status, images.get, images.metadata, images.delete):
    app.command()(command)
app.command("eval")(evaluate)
app.command("list")(images.list_images)
for command in (maintenance.failed, maintenance.verify, maintenance.rebuild, maintenance.compact, storage.backup):
    app.command()(command)
for command in (storage.reshard, storage.move, storage.migrate, serve, demo):
    app.command()(command)
app.add_typer(collection.app, name="collection")
app.add_typer(features.app, name="features")
app.add_typer(labels.app, name="labels")
app.add_typer(vectors.app, name="vectors")


def _say_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(version("coloseek"))
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_say_version, is_eager=True, help="Show the version.")


@app.callback()
def _options(_: Annotated[bool, _VERSION] = False) -> None:
    pass


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its own log lines would bury ours
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for ids that the terminal's encoding lacks
    try:
        arguments = sys.argv[1:] or ["--help"]
        sys.exit(_only(arguments[0])(arguments, prog_name="coloseek", standalone_mode=False))
    except ColoSeekError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except typer.TyperException as error:
        _fail(f"{error.format_message().rstrip('.')}. See --help.", status=2)
    except typer.Abort:
        _fail("stopped")


def _only(name: str) -> typer.Typer:
    """The app with just this command, if there is one: typer would read the options of all, on every run."""
    chosen = copy.copy(app)
    chosen.registered_groups = []
    chosen.registered_commands = [
        it for it in app.registered_commands if name == (it.name or getattr(it.callback, "__name__", ""))
    ]
    return chosen if chosen.registered_commands else app


def _fail(message: str, status: int = 1) -> None:
    note(f"error: {message}")
    sys.exit(status)
