"""Batch files: one query per line."""

from pathlib import Path

from pydantic import BaseModel, Field

from coloseek.query.builders import example, like
from coloseek.query.tree import Query
from coloseek_services.cli.jsonl import file_beside


class BatchExample(BaseModel):
    file: str
    box: tuple[float, float, float, float] | None = None
    weight: float = 1.0
    page: int = 1


class BatchLine(BaseModel, coerce_numbers_to_str=True):
    id: str | int  # comes back as it was written
    examples: list[BatchExample] = Field(min_length=1)
    exclude: list[str] | None = None

    def to_query(self, batch_file: Path) -> Query:
        return like(
            *(
                example(file_beside(batch_file, one.file), box=one.box, weight=one.weight, page=one.page)
                for one in self.examples
            )
        )
