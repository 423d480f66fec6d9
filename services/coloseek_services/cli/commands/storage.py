"""`coloseek migrate`, `move`, `reshard` and `backup`."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from coloseek.errors import DataLossError, InvalidInputError
from coloseek_services.cli.commands.serve import CatalogOption, DataOption, FilesOption, JsonOption
from coloseek_services.cli.render.output import note, plural, progress_bar, readable_bytes, say, say_json
from coloseek_services.cli.target import Target, option, with_target


def migrate(data: DataOption = None, catalog: CatalogOption = None) -> None:
    """Make the catalog's tables, or bring them up to date. Several may run at once."""
    from coloseek_services.catalog.database import Catalog
    from coloseek_services.runtime.settings import load_settings
    from coloseek_services.store.storage import catalog_url

    settings = load_settings(data=data, catalog=catalog)
    if not settings.catalog:
        settings.data.mkdir(0o700, parents=True, exist_ok=True)
    with closing(Catalog(catalog_url(settings))) as opened:
        opened.migrate()
        say(f"The catalog has format {opened.format_version()}.")


def move(
    folder: Annotated[Path, typer.Argument(metavar="DATA", help="A data folder or a backup. It is left as it is.")],
    catalog: Annotated[str, option("--catalog", "URL", "The cluster's catalog.")],
    files: Annotated[str, option("--files", "URL", "The cluster's files.")],
    collection: Annotated[str | None, option("--collection", "NAME", "Only this one; all by default.")] = None,
    new_name: Annotated[str | None, typer.Option("--as", metavar="NAME", help="Its name in the cluster.")] = None,
    shards: Annotated[int | None, typer.Option(metavar="N", help="As many as it has now by default.")] = None,
    json: JsonOption = False,
) -> None:
    """Copy a data folder's collections into a cluster, with their models and indexes. Safe to repeat."""
    from tempfile import TemporaryDirectory

    from coloseek_services.catalog import collections
    from coloseek_services.catalog.state import read_state
    from coloseek_services.runtime.settings import Settings, load_settings
    from coloseek_services.server.ownership import alone_with
    from coloseek_services.store import transfer
    from coloseek_services.store.storage import open_existing, open_storage

    if new_name and not collection:
        raise InvalidInputError("--as needs --collection")
    source = open_existing(Settings(data=folder, catalog=None, files=None))
    with closing(source.catalog), alone_with(folder), TemporaryDirectory() as cache:
        target = open_storage(load_settings(catalog=catalog, files=files, cache=cache), to_fill=True)
        with source.catalog.read() as db:
            chosen = [collections.find(db, collection)] if collection else collections.list_all(db)
            states = [read_state(db, it.id) for it in chosen if not it.is_copy]
        with closing(target.catalog):
            for state in states:
                original = state.collection
                name = new_name or original.name
                parts = original.shards if shards is None else shards
                with progress_bar("Moving") as show:
                    moved = transfer.move(source, original.id, target, name, parts, show)
                if json:
                    say_json({"collection": name, "moved": moved, "images": state.images, "pending": state.pending})
                elif moved:
                    say(f"Moved {name}: {plural(state.images, 'image')} and {state.pending:,} pending.")
                else:
                    say(f"{name} was moved before, and is left as it is. To move it again, drop it in the cluster.")


@with_target
def reshard(target: Target, shards: Annotated[int, typer.Argument(metavar="SHARDS", help="From 1 to 256.")]) -> None:
    """Divide a collection into another number of shards. Searches and writes go on meanwhile."""
    with target.connect() as client, progress_bar("Resharding") as show:
        client.reshard(shards)
        status = client.wait(settled=True, on_progress=lambda now: show(now.rebuilt, now.images))
    if target.json:
        say_json(asdict(status))
    else:
        say(f"Divided {plural(status.images, 'image')} into {plural(shards, 'shard')}.")


def backup(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
    data: DataOption = None,
    catalog: CatalogOption = None,
    files: FilesOption = None,
    json: JsonOption = False,
) -> None:
    """Copy all collections, even while they are in use. The copy is a data folder."""
    from coloseek_services.runtime.settings import load_settings
    from coloseek_services.store.backup import back_up
    from coloseek_services.store.storage import open_existing

    storage = open_existing(load_settings(data=data, catalog=catalog, files=files))
    with closing(storage.catalog):
        result = back_up(storage, folder)
    if json:
        say_json(asdict(result))
    else:
        say(f"Copied and checked {plural(result.files, 'file')}, {readable_bytes(result.bytes)}.")
    for cause in result.damage:
        note(f"damaged: {cause}")
    if result.damage:
        raise DataLossError("the backup is complete but holds damaged files: run `coloseek verify`")
