"""Files that list images with their labels."""

from collections import defaultdict
from pathlib import Path
from typing import ClassVar

from pydantic import BaseModel

from coloseek.errors import InvalidInputError, about
from coloseek.types.labels import Label
from coloseek_services.cli.inputs.jsonl import OpenObject, read_lines


class _Entry(BaseModel, extra="forbid"):
    name: str
    probability: float = 1.0
    box: tuple[float, float, float, float] | None = None


class _Line(OpenObject):
    advice: ClassVar = {"box bbox probability": 'it belongs in one of the "labels"'}
    id: str
    labels: list[_Entry | str]


def read_label_list(path: Path) -> dict[str, list[Label]]:
    """By id, which may be on several lines."""
    found = defaultdict[str, list[Label]](list)
    for number, line in read_lines(path, _Line).items():
        with about(f"{path}, line {number}"):
            found[line.id] += [Label(it) if isinstance(it, str) else Label(**dict(it)) for it in line.labels]
    if not any(found.values()):
        raise InvalidInputError(f"{path} holds no labels")
    return found
