"""Labelled queries: batch lines that also say which images should be found."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import field_validator

from coloseek.errors import InvalidInputError
from coloseek.types.boxes import Box
from coloseek_engine.evaluation.scoring import MEAN
from coloseek_services.cli.inputs.batch import BatchLine
from coloseek_services.cli.inputs.jsonl import read_lines

_NO_TASK = "other"


class LabelledLine(BatchLine):
    relevant: dict[str, list[tuple[float, float, float, float]]]
    task: str | None = None

    @field_validator("relevant", mode="before")
    @classmethod
    def _ids_alone(cls, given: Any) -> Any:
        if isinstance(given, list) and all(type(image_id) in (str, int) for image_id in given):
            return {str(image_id): [] for image_id in given}
        if not isinstance(given, dict):
            raise ValueError("give a list of image ids, or an object from each id to its boxes")
        return given


@dataclass(frozen=True)
class LabelledQuery:
    id: str
    task: str
    relevant: dict[str, list[Box]]
    exclude: list[str]
    line: BatchLine
    place: str  # for errors


def read_labelled(path: Path) -> list[LabelledQuery]:
    queries: dict[str, LabelledQuery] = {}
    for number, line in read_lines(path, LabelledLine).items():
        place = f"{path}, line {number}"
        try:
            query = _checked(line, place)
        except InvalidInputError as error:
            raise InvalidInputError(f"{place}: {error}") from None
        if query.id in queries:
            raise InvalidInputError(f"{place}: the id {query.id} is used twice")
        queries[query.id] = query
    if not queries:
        raise InvalidInputError(f"{path} holds no queries")
    return list(queries.values())


def _checked(line: LabelledLine, place: str) -> LabelledQuery:
    exclude = line.exclude or []
    relevant = {
        image_id: [Box(*box) for box in boxes] for image_id, boxes in line.relevant.items() if image_id not in exclude
    }
    if not relevant:
        raise InvalidInputError("relevant: name at least one image that is not excluded")
    if not all(box.width > 0 and box.height > 0 for boxes in relevant.values() for box in boxes):
        raise InvalidInputError("relevant: a box is x, y, and a width and a height above 0")
    if line.id == "" or "" in relevant:
        raise InvalidInputError("an id cannot be empty")
    if line.task == MEAN:
        raise InvalidInputError(f"task: {MEAN} is the name of the last row; choose another")
    return LabelledQuery(str(line.id), line.task or _NO_TASK, relevant, exclude, line, place)
