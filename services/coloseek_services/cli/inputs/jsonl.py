"""Files of one JSON object per line, however an editor saved them."""

import io
import json
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from coloseek.errors import InvalidInputError

Line = TypeVar("Line", bound=BaseModel)


def read_lines(path: Path, shape: type[Line]) -> dict[int, Line]:
    """The lines by number. All are checked before any is used, and the first fault is named."""
    data = path.read_bytes()
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"{path} is not UTF-8 text (at byte {error.start}); save it as UTF-8") from None
    lines = {}
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        try:
            if line.strip():
                lines[number] = shape.model_validate_json(line.rstrip())
        except ValidationError as error:
            fault = error.errors()[0]
            where = "".join(f"{part}: " for part in fault["loc"][:3])
            cause = fault["msg"].replace("at line 1 column", "at column").removeprefix("Value error, ")
            raise InvalidInputError(f"{path}, line {number}: {where}{cause}") from None
    return lines


def file_beside(listing: Path, name: str) -> Path:
    """A file named in a list is relative to that list, and may have been written with Windows' backslashes."""
    literal = listing.parent / name
    return listing.parent / name.replace("\\", "/") if "\\" in name and not literal.exists() else literal


def metadata_value(value: Any) -> Any:
    """JSON has no type for times, so {"time": "2024-05-01T12:00:00Z"} stands for one."""
    if isinstance(value, dict) and list(value) == ["time"]:
        return datetime.fromisoformat(str(value["time"]))
    return value
