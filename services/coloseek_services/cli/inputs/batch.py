"""Batch files: one search per line. Those for `eval` also say which images should be found."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from coloseek.errors import InvalidInputError
from coloseek.query.examples import Example, example, stored
from coloseek.query.leaves.like import like
from coloseek.query.searches import Search
from coloseek.query.text import parse
from coloseek.query.tree import Query
from coloseek.types.boxes import Box
from coloseek_engine.evaluation.scoring import MEAN
from coloseek_services.cli.inputs.jsonl import OpenObject, file_beside, read_lines

_NO_TASK = "other"


_BOX_WORDS = "bbox boxes bounding_box crop rect rectangle region roi xywh"


class BatchExample(OpenObject):
    advice: ClassVar = {
        _BOX_WORDS + " x y w h": 'write "box": [X, Y, WIDTH, HEIGHT]',
        "where filter only exclude query": 'it belongs beside "examples", as "where", "only", "exclude" or "query"',
        "by negative unlike": 'write a "query" in place of "examples"',
    }
    file: str | None = None
    image_id: str | None = None
    box: tuple[float, float, float, float] | None = None
    weight: float = 1.0
    page: int = 1
    mask: str | None = None
    polygon: list[tuple[float, float]] | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.file is None) == (self.image_id is None):
            raise ValueError("give either file or image_id")
        return self

    def to_example(self, batch_file: Path) -> Example:
        mask = None if self.mask is None else file_beside(batch_file, self.mask)
        if self.file is None:
            return stored(self.image_id or "", box=self.box, mask=mask, polygon=self.polygon, weight=self.weight)
        file = file_beside(batch_file, self.file)
        return example(file, box=self.box, mask=mask, polygon=self.polygon, weight=self.weight, page=self.page)


class BatchLine(OpenObject):
    advice: ClassVar = {
        _BOX_WORDS + " box": 'each of the "examples" takes its own "box": [X, Y, WIDTH, HEIGHT]',
        "file image_id page weight": 'it belongs in one of the "examples"',
        "filter condition": 'did you mean "where"?',
        "exclude_ids excluded without": 'did you mean "exclude"?',
        "only_ids include": 'did you mean "only"?',
        "top top_k k limit min_score threshold occurrences goal allow_partial": "it is a command-line option",
        "by similar negatives unlike": 'write a "query" in place of "examples"',
        "judge judgements page_token": "it goes with one search, not with a batch",
    }
    id: str | int  # comes back as it was written
    query: str | None = None
    examples: list[BatchExample] | None = Field(None, min_length=1)
    where: str | None = None
    only: list[str] | None = None
    exclude: list[str] | None = None

    @model_validator(mode="after")
    def _has_one_query(self) -> Self:
        if (self.query is None) == (self.examples is None):
            raise ValueError("give either query or examples")
        return self

    def to_query(self, batch_file: Path) -> Query:
        if self.query is not None:
            return parse(self.query, partial(file_beside, batch_file))
        return like(*(one.to_example(batch_file) for one in self.examples or ()))

    def to_search(self, batch_file: Path, top: int) -> Search:
        return Search(self.to_query(batch_file), top, where=self.where, only=self.only, exclude=self.exclude or ())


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
    if not all(box.width > 0 and box.height > 0 for boxes in relevant.values() for box in boxes):
        raise InvalidInputError("relevant: a box is x, y, and a width and a height above 0")
    if line.id == "" or "" in relevant:
        raise InvalidInputError("an id cannot be empty")
    if line.task == MEAN:
        raise InvalidInputError(f"task: {MEAN} is the name of the last row; choose another")
    return LabelledQuery(str(line.id), line.task or _NO_TASK, relevant, exclude, line, place)
