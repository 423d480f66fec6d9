"""`coloseek status` and `coloseek collection ...`."""

from dataclasses import asdict, replace
from typing import Annotated

import typer

from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_DETAIL
from coloseek.types.collections import Collection
from coloseek_services.cli.inputs.arguments import YesOption, confirm_drop
from coloseek_services.cli.inputs.network_option import NetworkOption, change_network, read_network
from coloseek_services.cli.inputs.training_option import TrainingOption, read_training, training_text
from coloseek_services.cli.render.output import plural, readable_bytes, say, say_columns, say_json
from coloseek_services.cli.render.spreadsheet import CsvOption, say_csv
from coloseek_services.cli.target import Target, with_target

app = typer.Typer(help="Create, list, describe, change and drop collections, and give them aliases.")
Name = Annotated[str, typer.Argument(metavar="NAME")]
Alias = Annotated[str, typer.Argument(metavar="ALIAS")]
DetailOption = Annotated[
    str | None,
    typer.Option(metavar="auto|N", help="The working size follows each picture, or is 640 pixels times 1 to 4."),
]
SHARDS_HELP = "Parts that the replicas of a cluster share among them."


@with_target
def status(target: Target) -> None:
    """Count a collection's searchable, pending and failed images."""
    _describe(target)


@app.command()
@with_target
def create(
    target: Target,
    name: Name,
    detail: DetailOption = "auto",
    shards: Annotated[int, typer.Option(metavar="N", help=SHARDS_HELP)] = 1,
    feature: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="Store SPACE/FEATURE/MEASURE too; repeatable.")
    ] = None,
    pattern_training: TrainingOption = None,
    network: NetworkOption = None,
) -> None:
    """Create an empty collection."""
    training = read_training(pattern_training or "")
    network = read_network(target, network)
    with target.connect(create=True) as client:
        created = client.create_collection(
            name,
            detail=read_detail(detail),
            shards=shards,
            features=feature or (),
            pattern_training=training,
            network=network,
        )
    if target.json:
        say_json(_as_json(created))
    else:
        say(f"Created {created.name}.")


@app.command("set")
@with_target
def change(target: Target, name: Name, detail: DetailOption = None, network: NetworkOption = None) -> None:
    """Change a collection's detail, which the next `index` applies to its files, or its network."""
    if detail is None and network is None:
        raise InvalidInputError("say what to change: --detail or --network")
    wanted = read_detail(detail)
    network = read_network(target, network)
    with replace(target, collection=name).connect() as client:
        if network is not None:
            change_network(client, network)
        changed = client.describe() if detail is None else client.set_detail(wanted)
    if target.json:
        say_json(_as_json(changed))
        return
    if network is not None:
        say(f"{name} now has " + (f"the network {changed.network}." if network else "no network."))
    if detail is not None:
        say(f"{name} now has detail {changed.detail or 'auto'}. Run `coloseek index` again for its stored images.")


@app.command("list")
@with_target
def list_collections(target: Target, csv: CsvOption = False) -> None:
    """List the collections."""
    with target.connect() as client:
        collections = client.list_collections()
    if csv:
        columns = "name", "detail", "shards", "images", "pending", "failed", "index_bytes"
        say_csv(columns, ({key: it[key] for key in columns} for it in map(_as_json, collections)))
        return
    if target.json:
        for collection in collections:
            say_json(_as_json(collection))
        return
    rows = [
        (
            c.name,
            c.detail or "auto",
            c.status.images,
            c.status.pending,
            c.status.failed,
            readable_bytes(c.status.index_bytes),
        )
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
def drop(target: Target, name: Name, yes: YesOption = False) -> None:
    """Remove a collection and all its images."""
    with target.connect() as client:
        doomed = client.using(name).describe()
        if doomed.name != name:
            raise InvalidInputError(f"{name} is an alias of {doomed.name}; `coloseek collection unalias` removes it")
        contents = f"{doomed.name} and its {plural(doomed.status.images + doomed.status.pending, 'image')}"
        confirm_drop(contents, yes)
        client.drop_collection(name)
    if target.json:
        say_json({"dropped": name})
    else:
        say(f"Dropped {contents}.")


@app.command()
@with_target
def alias(target: Target, alias: Alias, name: Name) -> None:
    """Make ALIAS a second name of a collection, taking it from any other in one step."""
    with target.connect() as client:
        client.using(name).set_alias(alias)
    if target.json:
        say_json({"alias": alias, "collection": name})
    else:
        say(f"{alias} now stands for {name}.")


@app.command()
@with_target
def unalias(target: Target, alias: Alias) -> None:
    """Remove an alias. Its collection stays."""
    with target.connect() as client:
        client.drop_alias(alias)
    if target.json:
        say_json({"dropped": alias})
    else:
        say(f"Dropped the alias {alias}.")


def read_detail(text: str | None) -> int | None:
    """None is automatic."""
    if text is None or text.lower() in ("auto", "automatic"):
        return None
    if text not in map(str, range(1, MAX_DETAIL + 1)):
        raise InvalidInputError(f"detail is auto or from 1 to {MAX_DETAIL}, not {text}")
    return int(text)


def _describe(target: Target) -> None:
    with target.connect() as client:
        collection = client.describe()
    if target.json:
        say_json(_as_json(collection))
        return
    counts = collection.status
    rows = [
        ("collection", collection.name),
        ("detail", str(collection.detail or "auto")),
        ("images", f"{counts.images:,}"),
        ("pending", f"{counts.pending:,}"),
        ("failed", f"{counts.failed:,}" + (" (see `coloseek failed`)" if counts.failed else "")),
        ("index", f"{readable_bytes(counts.index_bytes)} in {plural(counts.segments, 'segment')}"),
        ("model", f"trained on {plural(counts.model_images, 'image')}" if counts.model else "none yet"),
        ("pattern", training_text(collection.pattern_training)),
    ]
    if collection.shards > 1:
        rows.append(("shards", str(collection.shards)))
    rows += [("alias", name) for name in collection.aliases]
    rows += [("feature", it.name + " (being filled in)" * (not it.ready)) for it in collection.features if it.added]
    if collection.network:
        rows.append(("network", collection.network + " (being filled in)" * (not collection.network_ready)))
    rows += [("vector", f"{it.name}, on {plural(it.images, 'image')}") for it in collection.vectors]
    if counts.rebuilding:
        rows.append(("upgrading" if counts.upgrading else "rebuilding", f"{counts.rebuilt:,} of {counts.images:,}"))
    say_columns(rows + [("problem", problem) for problem in counts.problems])


def _as_json(collection: Collection) -> dict[str, object]:
    settings = asdict(collection)
    counts: dict[str, object] = settings.pop("status")
    return settings | counts
