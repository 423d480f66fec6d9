"""A recipe: a collection's channels, with their versions and settings. And describing a picture by one."""

import json
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, NamedTuple, Self

import numpy as np

from coloseek_engine.arrays import Arrays, group, nest
from coloseek_engine.channel import Channel
from coloseek_engine.imaging.picture import Picture

_REGISTRY = (
    "pattern.channel:PATTERN",
    "shape.channel:SHAPE",
    "color_windows.channel:COLOR_WINDOWS",
    "thumbnail.channel:THUMBNAIL",
    "features.channel:FEATURES",
    "colormap.channel:COLORMAP",
    "network.channel:NETWORK",
)
CHANNELS: dict[str, Channel[Any, Any]] = {
    channel.name: channel for channel in (resolve_name(f"coloseek_engine.channels.{entry}") for entry in _REGISTRY)
}


class Ingredient(NamedTuple):
    name: str
    version: int
    settings: str = ""

    @property
    def channel(self) -> Channel[Any, Any]:
        return CHANNELS[self.name]


@dataclass(frozen=True)
class Recipe:
    ingredients: tuple[Ingredient, ...]

    @classmethod
    def current(cls, **settings: str) -> Self:
        """This code's channels, with settings by their names."""
        chosen = [channel for name, channel in CHANNELS.items() if name in settings or not channel.is_optional]
        return cls(tuple(Ingredient(it.name, it.version, settings.get(it.name, "")) for it in chosen))

    @property
    def is_current(self) -> bool:
        """Whether this code can read what it made, and add to that."""
        return set(self.ingredients) == set(self.current(**self.settings).ingredients)

    @property
    def is_outdated(self) -> bool:
        """Whether this code is to replace what it made. One that is neither this nor current is left to later code."""
        steps = [CHANNELS[it.name].version - it.version for it in self.ingredients if it.name in CHANNELS]
        if any(steps):
            return min(steps) >= 0
        return len(steps) == len(self.ingredients) and not self.is_current

    @property
    def settings(self) -> dict[str, str]:
        return {it.name: it.settings for it in self.ingredients}

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        return cls(tuple(Ingredient(*entry) for entry in json.loads(text)))

    def to_json(self) -> str:
        return json.dumps(self.ingredients)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The recipe that made a description, a model or a segment. One from before recipes has no ingredients."""
        return cls.from_json(arrays["recipe"].tobytes() if "recipe" in arrays else "[]")

    def to_arrays(self) -> Arrays:
        return {"recipe": np.frombuffer(self.to_json().encode(), np.uint8)}


def describe(picture: Picture, recipe: Recipe | None = None, known: Arrays | None = None) -> Arrays:
    """All that the index needs of a working copy: its "size" as (width, height), and each channel's arrays.

    `known` is an earlier description of the picture, or a part of one. What the same ingredient made there is kept.
    """
    recipe, known = recipe or Recipe.current(), known or {}
    arrays = recipe.to_arrays() | {"size": np.array(picture.size, np.uint16)}
    made = Recipe.from_arrays(known)
    for it in recipe.ingredients:
        own = group(it.name, known) if it in made.ingredients else it.channel.describe(picture, it.settings)
        arrays |= nest(it.name, own)
    return arrays
