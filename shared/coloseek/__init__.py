"""ColoSeek: point at something in a picture and get every image that shows it, with a box around it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coloseek.async_client import AsyncClient as AsyncClient
    from coloseek.client import Client as Client
    from coloseek.connection import Tls as Tls
    from coloseek.errors import ColoSeekError as ColoSeekError
    from coloseek.imaging.boxes import Box as Box
    from coloseek.pattern_training import PatternTraining as PatternTraining
    from coloseek.query.builders import at_least as at_least
    from coloseek.query.builders import example as example
    from coloseek.query.builders import like as like
    from coloseek.query.builders import mirror as mirror
    from coloseek.query.builders import pattern as pattern
    from coloseek.query.builders import stored as stored
    from coloseek.query.filters import Prefix as Prefix
    from coloseek.query.filters import Range as Range
    from coloseek.query.text import parse as parse
    from coloseek.query.tree import Query as Query
    from coloseek.values import ImageUpdate as ImageUpdate
    from coloseek.values import NewImage as NewImage
    from coloseek.values import Search as Search

# Loaded on first use, so that the numeric layers and `coloseek --help` do not pay for gRPC.
_HOMES = {
    "AsyncClient": "async_client",
    "Box": "imaging.boxes",
    "Client": "client",
    "ColoSeekError": "errors",
    "ImageUpdate": "values",
    "NewImage": "values",
    "PatternTraining": "pattern_training",
    "Prefix": "query.filters",
    "Query": "query.tree",
    "Range": "query.filters",
    "Search": "values",
    "Tls": "connection",
    "at_least": "query.builders",
    "example": "query.builders",
    "like": "query.builders",
    "mirror": "query.builders",
    "parse": "query.text",
    "pattern": "query.builders",
    "stored": "query.builders",
}
__all__ = [
    "AsyncClient",
    "Box",
    "Client",
    "ColoSeekError",
    "ImageUpdate",
    "NewImage",
    "PatternTraining",
    "Prefix",
    "Query",
    "Range",
    "Search",
    "Tls",
    "at_least",
    "example",
    "like",
    "mirror",
    "parse",
    "pattern",
    "stored",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'coloseek' has no attribute {name!r}")
        return getattr(import_module(f"coloseek.{_HOMES[name]}"), name)
