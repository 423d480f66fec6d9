"""Queries and filters as text. The grammar's one `name(arguments)` rule calls the Python builders."""

from collections.abc import Callable
from pathlib import Path

from coloseek.query.searches import Condition
from coloseek.query.tree import Query
from coloseek.types.files import ImageFile


def parse(text: str, files: Callable[[str], ImageFile] | None = Path) -> Query:
    """The query that a text such as `like("cup.jpg") AND NOT like(stored("sku-17"))` stands for.

    Its files are read here and now. `files` gives the path or the bytes for each name; pass None for text that a
    stranger wrote, which then can name only stored images.
    """
    from coloseek.query.interpreting import read_query  # lark is loaded only by those who use text

    return read_query(text, files)


def parse_where(text: str) -> list[Condition]:
    """The conditions in a text such as `brand = "acme" AND year >= 2020`."""
    from coloseek.query.interpreting import read_conditions

    return read_conditions(text)
