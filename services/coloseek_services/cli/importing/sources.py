"""Listing a source: a folder, a JSONL list of files, or an S3 prefix."""

import os
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, StrictFloat

from coloseek.client.local import SERVER_LOCK
from coloseek.errors import InvalidInputError, NotFoundError
from coloseek.types.vectors import as_floats
from coloseek.wire.values import metadata_from_wire, metadata_to_wire
from coloseek_engine.imaging.files import SIGNATURE_BYTES, sniff_format
from coloseek_services.cli.importing.listing import Listing, folder_metadata, is_passed_over, local_entry
from coloseek_services.cli.inputs.jsonl import file_beside, metadata_value, read_lines
from coloseek_services.cli.render.output import name_as_text


def source_name(source: str) -> str:
    """The one spelling under which a source is recorded with its images."""
    return name_as_text(source.rstrip("/") if source.startswith("s3://") else str(Path(source).resolve()))


def list_source(source: str, prefix: str = "") -> Listing:
    listing = Listing(source_name(source), f"{name_as_text(prefix).rstrip('/')}/" if prefix else "")
    path = Path(source)
    if source.startswith("s3://"):
        from coloseek_services.cli.importing.bucket import list_bucket

        list_bucket(listing)
    elif not source or not path.exists():  # an unset shell variable must not mean the current folder
        raise NotFoundError(f"there is no folder or file {source!r}")
    elif path.is_dir():
        _list_folder(listing, path.resolve())
    else:
        _refuse_image(path)
        _list_lines(listing, path)
    return listing


def _refuse_image(path: Path) -> None:
    if not path.is_file():
        raise InvalidInputError(f"{path} is neither a folder nor a regular file")
    with path.open("rb") as file:
        if sniff_format(file.read(SIGNATURE_BYTES)):
            raise InvalidInputError(f"{path} is a single image; give its folder, or a JSONL list of files")


def _list_folder(listing: Listing, root: Path) -> None:
    """An image's id is its path below the root. A folder is listed once, under the path with the fewest links."""
    if (root / SERVER_LOCK).exists():
        raise InvalidInputError(f"{root} is a ColoSeek data folder; keep the images apart from it")
    seen: set[Path] = set()
    waiting = deque([(root, listing.prefix)])
    while waiting:
        folder, id_prefix = waiting.popleft()
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        try:
            inner = list(_list_files(listing, folder, id_prefix))
        except OSError as error:
            if folder == root:
                raise
            listing.unreadable[id_prefix[:-1]] = f"cannot be read: {error.strerror}"
            continue
        waiting.extendleft(reversed([it for it in inner if not it[0].is_symlink()]))
        waiting.extend(it for it in inner if it[0].is_symlink())


def _list_files(listing: Listing, folder: Path, id_prefix: str) -> Iterator[tuple[Path, str]]:
    """Yields the folders in it, each with the prefix of its ids."""
    with os.scandir(folder) as scan:
        children = sorted((child for child in scan if not is_passed_over(child.name)), key=lambda child: child.name)
    if any(child.name == SERVER_LOCK for child in children):  # ColoSeek's own data
        return
    if not children:
        listing.empty_folders.append(id_prefix)
    for child in children:
        path, image_id = folder / child.name, id_prefix + name_as_text(child.name)
        try:
            if child.is_dir():
                yield path, f"{image_id}/"
            else:
                listing.offer(local_entry(image_id, path, folder_metadata(image_id)), partial(_head, path))
        except OSError as error:
            listing.unreadable[image_id] = f"cannot be read: {error.strerror}"
        except InvalidInputError as error:
            listing.ignored[image_id] = str(error)


def _head(path: Path, length: int) -> bytes:
    with path.open("rb") as file:
        return file.read(length)


# Unknown keys are refused because they are most likely metadata, which would be lost without a word.
class _Line(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    file: str = Field(min_length=1)
    id: str | None = Field(default=None, min_length=1)
    metadata: dict[str, Annotated[Any, AfterValidator(metadata_value)]] | None = None
    vectors: dict[str, list[StrictFloat] | None] | None = None


def _list_lines(listing: Listing, path: Path) -> None:
    first_lines: dict[str, int] = {}
    for number, line in read_lines(path, _Line).items():
        image_id = listing.prefix + (line.id or line.file)
        if first_lines.setdefault(image_id, number) != number:
            raise InvalidInputError(f"{path}, line {number}: the id {image_id} is also on line {first_lines[image_id]}")
        try:
            file = file_beside(path, line.file)
            entry = local_entry(image_id, file.parent.resolve() / file.name, _as_stored(line))
            listing.entries[image_id] = replace(entry, has_own_id=line.id not in (None, line.file))
            if named := (line.vectors or {}).items():
                listing.vectors[image_id] = {name: None if it is None else as_floats(name, it) for name, it in named}
        except OSError as error:
            listing.unreadable[image_id] = f"cannot read {line.file}: {error.strerror}"
        except InvalidInputError as error:
            listing.unreadable[image_id] = str(error)


def _as_stored(line: _Line) -> dict[str, Any]:
    """The metadata as the server will give it back, so that the next run can tell whether it changed."""
    given = line.metadata or {}
    kept = {key: value for key, value in given.items() if value is not None}
    return given | metadata_from_wire(metadata_to_wire(kept))
