"""A JSONL list of ids, files and metadata as a source."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field

from coloseek import wire
from coloseek.errors import InvalidInputError
from coloseek_services.cli.importing.listing import Listing, local_entry
from coloseek_services.cli.inputs.jsonl import file_beside, metadata_value, read_lines


# Unknown keys are refused because they are most likely metadata, which would be lost without a word.
class _Line(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    file: str = Field(min_length=1)
    id: str | None = Field(default=None, min_length=1)
    metadata: dict[str, Annotated[Any, AfterValidator(metadata_value)]] | None = None


def list_images(listing: Listing, path: Path) -> None:
    first_lines: dict[str, int] = {}
    for number, line in read_lines(path, _Line).items():
        image_id = listing.prefix + (line.id or line.file)
        if first_lines.setdefault(image_id, number) != number:
            raise InvalidInputError(f"{path}, line {number}: the id {image_id} is also on line {first_lines[image_id]}")
        try:
            listing.entries[image_id] = local_entry(image_id, file_beside(path, line.file), _as_stored(line))
        except OSError as error:
            listing.unreadable[image_id] = f"cannot read {line.file}: {error.strerror}"
        except InvalidInputError as error:
            listing.unreadable[image_id] = str(error)


def _as_stored(line: _Line) -> dict[str, Any]:
    """The metadata as the server will give it back, so that the next run can tell whether it changed."""
    given = line.metadata or {}
    kept = {key: value for key, value in given.items() if value is not None}
    return given | wire.metadata_from_wire(wire.metadata_to_wire(kept))
