"""`coloseek backup`."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from coloseek.errors import DataLossError
from coloseek_services.cli.commands.serve import CatalogOption, DataOption, FilesOption, JsonOption
from coloseek_services.cli.render.output import note, plural, readable_bytes, say, say_json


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
