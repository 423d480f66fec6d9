"""ColoSeek: point at something in a picture and get every image that shows it, with a box around it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from coloseek.errors import ColoSeekError as ColoSeekError
from coloseek.query.examples import example as example
from coloseek.query.examples import stored as stored
from coloseek.query.registry import *  # noqa: F403 (the builders of all leaves)
from coloseek.query.searches import Prefix as Prefix
from coloseek.query.searches import Range as Range
from coloseek.query.searches import Search as Search
from coloseek.query.searches import Under as Under
from coloseek.query.text import parse as parse
from coloseek.query.tree import Query as Query
from coloseek.query.tree import at_least as at_least
from coloseek.query.tree import mirror as mirror
from coloseek.types.boxes import Box as Box
from coloseek.types.feedback import Choice as Choice
from coloseek.types.feedback import Judgement as Judgement
from coloseek.types.feedback import Pair as Pair
from coloseek.types.images import ImageUpdate as ImageUpdate
from coloseek.types.images import NewImage as NewImage
from coloseek.types.labels import Label as Label
from coloseek.types.pattern_training import PatternTraining as PatternTraining
from coloseek.types.vectors import VectorSpace as VectorSpace

if TYPE_CHECKING:
    from coloseek.client.asynchronous import AsyncClient as AsyncClient
    from coloseek.client.blocking import Client as Client
    from coloseek.client.connection import Tls as Tls
else:
    # Loaded on first use, so that the engine and `coloseek --help` do not pay for gRPC.
    _LATE = {"AsyncClient": "asynchronous", "Client": "blocking", "Tls": "connection"}
    __all__ = [name for name, it in globals().items() if getattr(it, "__module__", "").startswith("coloseek.")]
    __all__ += _LATE

    def __getattr__(name: str) -> Any:
        if name not in _LATE:
            raise AttributeError(f"module 'coloseek' has no attribute {name!r}")
        return getattr(import_module(f"coloseek.client.{_LATE[name]}"), name)
