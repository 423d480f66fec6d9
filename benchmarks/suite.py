"""A suite is a folder with `images/` and `queries.jsonl`, whose lines are batch queries with their ground truth."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coloseek.types.boxes import Box


@dataclass(frozen=True)
class Example:
    file: Path
    box: Box | None = None


@dataclass(frozen=True)
class Query:
    id: str
    task: str
    examples: tuple[Example, ...]
    relevant: Mapping[str, tuple[Box, ...]]  # image id -> true boxes; none where the source has none
    exclude: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Suite:
    folder: Path
    images: Mapping[str, Path]  # by image id, in sorted order
    queries: tuple[Query, ...]


def read_suite(folder: Path) -> Suite:
    root = folder / "images"
    images = {path.relative_to(root).as_posix(): path for path in sorted(root.rglob("*")) if path.is_file()}
    return Suite(folder, images, tuple(_query(line, folder) for line in read_lines(folder / "queries.jsonl")))


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def _query(line: dict[str, Any], folder: Path) -> Query:
    return Query(
        id=line["id"],
        task=line["task"],
        examples=tuple(
            Example(folder / example["file"], Box(*example["box"]) if example.get("box") else None)
            for example in line["examples"]
        ),
        relevant={image_id: tuple(Box(*box) for box in boxes) for image_id, boxes in line["relevant"].items()},
        exclude=frozenset(line.get("exclude", ())),
    )
