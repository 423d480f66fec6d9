"""`column IN (values)` with all the values in one parameter, since both databases limit how many a statement has."""

import json
from collections.abc import Collection
from typing import Any

from sqlalchemy import Boolean, ColumnElement, Dialect, TypeDecorator, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import NullType


def among(column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
    """The values are the statement's parameter of this name: any collection of numbers or of texts."""
    return _Among(column, bindparam(name, type_=_Values())).as_comparison(1, 2)


class _Values(TypeDecorator[Collection[Any]]):
    impl, cache_ok = NullType, True

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        # PostgreSQL refuses even to look for a text with NUL in it, and none is ever stored.
        values = [it for it in value if not (isinstance(it, str) and "\0" in it)]
        return json.dumps(values) if dialect.name == "sqlite" else values


class _Among(FunctionElement[bool]):
    type, inherit_cache = Boolean(), True


@compiles(_Among, "sqlite")
def _for_sqlite(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(part, **options) for part in element.clauses)
    return f"{column} IN (SELECT value FROM json_each({values}))"


@compiles(_Among, "postgresql")
def _for_postgresql(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(part, **options) for part in element.clauses)
    kind = "TEXT" if next(iter(element.clauses)).type.python_type is str else "BIGINT"
    return f"{column} = ANY({values}::{kind}[])"
