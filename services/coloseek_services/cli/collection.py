"""`coloseek status` and `coloseek collection ...`."""

import sys
from dataclasses import asdict, replace
from typing import Annotated

import typer

from coloseek.errors import InvalidInputError
from coloseek.values import Collection
from coloseek_services.cli.output import plural, readable_bytes, say, say_columns, say_json
from coloseek_services.cli.target import Target, with_target
from coloseek_services.cli.training_option import TrainingOption, read_training, training_text

app = typer.Typer(help="Create, list, describe and drop collections.")
Name = Annotated[str, typer.Argument(metavar="NAME")]
DETAIL_HELP = "1 to 4. More finds smaller things in large images, and costs time and space."


@with_target
def status(target: Target) -> None:
    """Count a collection's searchable, pending and failed images."""
    _describe(target)


@app.command()
@with_target
def create(
    target: Target,
    name: Name,
    detail: Annotated[int, typer.Option(metavar="N", help=DETAIL_HELP)] = 1,
    pattern_training: TrainingOption = None,
) -> None:
    """Create an empty collection."""
    training = read_training(pattern_training or "")
    with target.connect(create=True) as client:
        created = client.create_collection(name, detail=detail, pattern_training=training)
    if target.json:
        say_json(_as_json(created))
    else:
        say(f"Created {created.name}.")


@app.command("list")
@with_target
def list_collections(target: Target) -> None:
    """List the collections."""
    with target.connect() as client:
        collections = client.list_collections()
    if target.json:
        for collection in collections:
            say_json(_as_json(collection))
        return
    rows = [
        (c.name, c.detail, c.status.images, c.status.pending, c.status.failed, readable_bytes(c.status.index_bytes))
        for c in collections
    ]
    say_columns([("name", "detail", "images", "pending", "failed", "index"), *rows], right=range(1, 6))


@app.command()
@with_target
def describe(target: Target, name: Name) -> None:
    """Show a collection's settings and counts."""
    _describe(replace(target, collection=name))


@app.command()
@with_target
def drop(target: Target, name: Name, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False) -> None:
    """Remove a collection and all its images."""
    with target.connect() as client:
        doomed = client.using(name).describe()
        contents = f"{doomed.name} and its {plural(doomed.status.images + doomed.status.pending, 'image')}"
        if not yes and not sys.stdin.isatty():
            raise InvalidInputError(f"add --yes to drop {contents}")
        if not yes:
            typer.confirm(f"Drop {contents}?", abort=True, err=True)
        client.drop_collection(name)
    if target.json:
        say_json({"dropped": name})
    else:
        say(f"Dropped {contents}.")


def _describe(target: Target) -> None:
    with target.connect() as client:
        collection = client.describe()
    if target.json:
        say_json(_as_json(collection))
        return
    counts = collection.status
    rows = [
        ("collection", collection.name),
        ("detail", str(collection.detail)),
        ("images", f"{counts.images:,}"),
        ("pending", f"{counts.pending:,}"),
        ("failed", f"{counts.failed:,}" + (" (see `coloseek failed`)" if counts.failed else "")),
        ("index", f"{readable_bytes(counts.index_bytes)} in {plural(counts.segments, 'segment')}"),
        ("model", f"trained on {plural(counts.model_images, 'image')}" if counts.model else "none yet"),
        ("pattern", training_text(collection.pattern_training)),
    ]
    if counts.rebuilding:
        rows.append(("rebuilding", f"{counts.rebuilt:,} of {counts.images:,}"))
    say_columns(rows + [("problem", problem) for problem in counts.problems])


def _as_json(collection: Collection) -> dict[str, object]:
    settings = {"name": collection.name, "detail": collection.detail, "created_at": collection.created_at}
    return settings | {"pattern_training": asdict(collection.pattern_training)} | asdict(collection.status)
