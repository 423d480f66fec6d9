"""Batch files: one search per line."""

from functools import partial
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, model_validator

from coloseek.query.examples import Example, example, stored
from coloseek.query.leaves.like import like
from coloseek.query.searches import Search
from coloseek.query.text import parse
from coloseek.query.tree import Query
from coloseek_services.cli.inputs.jsonl import file_beside


class BatchExample(BaseModel, coerce_numbers_to_str=True):
    file: str | None = None
    image_id: str | None = None
    box: tuple[float, float, float, float] | None = None
    weight: float = 1.0
    page: int = 1

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.file is None) == (self.image_id is None):
            raise ValueError("give either file or image_id")
        return self

    def to_example(self, batch_file: Path) -> Example:
        if self.file is None:
            return stored(self.image_id or "", box=self.box, weight=self.weight)
        return example(file_beside(batch_file, self.file), box=self.box, weight=self.weight, page=self.page)


class BatchLine(BaseModel, coerce_numbers_to_str=True):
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
