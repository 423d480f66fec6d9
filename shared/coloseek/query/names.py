"""The builders that query text may call."""

from collections.abc import Callable
from dataclasses import dataclass

from coloseek.query import builders


@dataclass(frozen=True, slots=True)
class Builder:
    function: Callable[..., object]
    takes_files: bool = False  # whether quoted text among its positional arguments names a file


# In text, case and underscores do not matter: ATLEAST is at_least.
BUILDERS = {
    "like": Builder(builders.like, takes_files=True),
    "pattern": Builder(builders.pattern, takes_files=True),
    "example": Builder(builders.example, takes_files=True),
    "stored": Builder(builders.stored),
    "ATLEAST": Builder(builders.at_least),
    "MIRROR": Builder(builders.mirror),
}
