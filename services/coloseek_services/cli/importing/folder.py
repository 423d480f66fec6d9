"""A folder as a source. An image's id is its path below the folder."""

import os
from functools import partial
from pathlib import Path

from coloseek.client.local import SERVER_LOCK
from coloseek.errors import InvalidInputError
from coloseek_services.cli.importing.listing import Listing, folder_metadata, is_passed_over, local_entry
from coloseek_services.cli.render.output import name_as_text


def list_folder(listing: Listing, root: Path) -> None:
    _visit(listing, root, listing.prefix, frozenset())


def _visit(listing: Listing, folder: Path, id_prefix: str, ancestors: frozenset[Path]) -> None:
    real = folder.resolve()
    if real in ancestors:  # a link back up
        return
    with os.scandir(folder) as scan:
        children = sorted((child for child in scan if not is_passed_over(child.name)), key=lambda child: child.name)
    if any(child.name == SERVER_LOCK for child in children):  # ColoSeek's own data
        if not ancestors:
            raise InvalidInputError(f"{folder} is a ColoSeek data folder; keep the images apart from it")
        return
    if not children:
        listing.empty_folders.append(id_prefix)
    for child in children:
        path, image_id = folder / child.name, id_prefix + name_as_text(child.name)
        try:
            if child.is_dir():
                _visit(listing, path, f"{image_id}/", ancestors | {real})
            else:
                listing.offer(local_entry(image_id, path, folder_metadata(image_id)), partial(_head, path))
        except OSError as error:
            listing.unreadable[image_id] = f"cannot be read: {error.strerror}"
        except InvalidInputError as error:
            listing.ignored[image_id] = str(error)


def _head(path: Path, length: int) -> bytes:
    with path.open("rb") as file:
        return file.read(length)
