"""Files of one JSON object per line, however an editor saved them."""

import io
import json
import re
from collections.abc import Mapping
from datetime import datetime
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ValidationError, model_validator

from coloseek.errors import InvalidInputError

Line = TypeVar("Line", bound=BaseModel)


class OpenObject(BaseModel, coerce_numbers_to_str=True):
    """It may have keys of the caller's own, but none that looks like a mistyped or misplaced option."""

    advice: ClassVar[Mapping[str, str]] = {}  # by the keys, parted by spaces, that are meant as options

    @model_validator(mode="before")
    @classmethod
    def _has_no_stray_option(cls, given: Any) -> Any:
        options = {name: f'did you mean "{name}"?' for name in cls.model_fields}
        options |= {key: text for keys, text in cls.advice.items() for key in keys.split()}
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields and (meant := next((it for it in options if _looks_like(key, it)), None)):
                raise ValueError(f'"{key}" would have no effect: {options[meant]}')
        return given


def _looks_like(key: str, option: str) -> bool:
    """The same but for case, separators, a plural, the order of its letters, or one letter in a long word."""
    key, option = (re.sub(r"[\W_]", "", it.lower()) for it in (key, option))
    if key.removesuffix("s") == option.removesuffix("s") or sorted(key) == sorted(option):
        return key != "ids"
    is_comparable = len(option) > 3 and abs(len(key) - len(option)) <= 1 and key != "height"
    return is_comparable and SequenceMatcher(None, key, option).ratio() >= 0.8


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
