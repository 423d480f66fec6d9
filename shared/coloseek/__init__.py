"""ColoSeek: point at something in a picture and get every image that shows it, with a box around it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coloseek.client.asynchronous import AsyncClient
    from coloseek.client.blocking import Client
    from coloseek.client.connection import Tls
    from coloseek.errors import ColoSeekError
    from coloseek.query.builders import at_least, example, like, mirror, pattern, stored
    from coloseek.query.colors import has_color, mostly, palette, sketch, some
    from coloseek.query.filters import Prefix, Range
    from coloseek.query.similarity import similar
    from coloseek.query.spatial import above, below, inside, left_of, near, right_of, within
    from coloseek.query.text import parse
    from coloseek.query.tree import Query
    from coloseek.types.boxes import Box
    from coloseek.types.feedback import Choice, Judgement, Pair
    from coloseek.types.labels import Label, has_label
    from coloseek.types.pattern_training import PatternTraining
    from coloseek.types.values import ImageUpdate, NewImage, Search

# Loaded on first use, so that the numeric layers and `coloseek --help` do not pay for gRPC.
_HOMES = {
    "client.asynchronous": ["AsyncClient"],
    "client.blocking": ["Client"],
    "client.connection": ["Tls"],
    "errors": ["ColoSeekError"],
    "types.feedback": ["Choice", "Judgement", "Pair"],
    "types.boxes": ["Box"],
    "types.labels": ["Label", "has_label"],
    "types.pattern_training": ["PatternTraining"],
    "query.builders": ["at_least", "example", "like", "mirror", "pattern", "stored"],
    "query.colors": ["has_color", "mostly", "palette", "sketch", "some"],
    "query.filters": ["Prefix", "Range"],
    "query.similarity": ["similar"],
    "query.spatial": ["above", "below", "inside", "left_of", "near", "right_of", "within"],
    "query.text": ["parse"],
    "query.tree": ["Query"],
    "types.values": ["ImageUpdate", "NewImage", "Search"],
}
__all__ = [
    "AsyncClient",
    "Box",
    "Choice",
    "Client",
    "ColoSeekError",
    "ImageUpdate",
    "Judgement",
    "Label",
    "NewImage",
    "Pair",
    "PatternTraining",
    "Prefix",
    "Query",
    "Range",
    "Search",
    "Tls",
    "above",
    "at_least",
    "below",
    "example",
    "has_color",
    "has_label",
    "inside",
    "left_of",
    "like",
    "mirror",
    "mostly",
    "near",
    "palette",
    "parse",
    "pattern",
    "right_of",
    "similar",
    "sketch",
    "some",
    "stored",
    "within",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"coloseek.{home}"), name)
        raise AttributeError(f"module 'coloseek' has no attribute {name!r}")
