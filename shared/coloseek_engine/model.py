"""A collection's model: what each channel of its recipe has learned from a sample of its pictures."""

from collections.abc import Iterable, Iterator
from typing import Any, cast

import numpy as np

from coloseek_engine.arrays import Arrays, frozen, group, nest
from coloseek_engine.channel import Channel, Fitted, Sample, SecondView
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.synthetic import dead_leaves, second_view
from coloseek_engine.recipe import Recipe, describe

FULL_SAMPLE = 200  # pictures; more teach no more
# From this many images on, a model has more lists, which a larger sample places. Still more would leave so few windows
# of a list in one segment that finding them would cost more than reading them.
LARGE_COLLECTION, LIST_SAMPLE = 16_000, 2_400
_LEAST_SAMPLE = 24  # synthetic scenes fill a smaller sample, so that the model knows what chance looks like
_VIEWED_EVERY = 3


class Model:
    """`model[channel]` is that channel's part."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = {name: frozen(array) for name, array in arrays.items()}
        self.recipe = Recipe.from_arrays(arrays)
        self._parts = {it.name: it.channel.open_model(group(it.name, self.arrays)) for it in self.recipe.ingredients}

    def __getitem__(self, channel: Channel[Fitted, Any]) -> Fitted:
        return cast(Fitted, self._parts[channel.name])

    def differs_from(self, other: "Model") -> bool:
        """Whether the two were trained on different kinds of picture. They must have one recipe."""
        return any(it.channel.has_drifted(other[it.channel], self[it.channel]) for it in self.recipe.ingredients)


def train_model(
    sample: Iterable[Picture | tuple[Picture, Arrays]], recipe: Recipe | None = None, seed: int = 0
) -> Model:
    """Learn from working copies, each alone or with what `describe` gave for it. They are read one at a time.

    Any number of them is enough; the same pictures and seed give the same model.
    """
    recipe = recipe or Recipe.current()
    rng = np.random.default_rng(seed)
    own: dict[str, list[Arrays]] = {it.name: [] for it in recipe.ingredients}
    stand_ins: dict[str, list[Arrays]] = {name: [] for name in own}
    learning = Recipe(tuple(it for it in recipe.ingredients if type(it.channel).study is not Channel.study))
    for number, (picture, known, is_own) in enumerate(_topped_up(sample, rng)):
        described = describe(picture, learning, known)
        view = _second_view(picture, rng) if number < _LEAST_SAMPLE or number % _VIEWED_EVERY == 0 else None
        for it in learning.ingredients:
            (own if is_own else stand_ins)[it.name].append(it.channel.study(group(it.name, described), picture, view))
    arrays = recipe.to_arrays()
    for it in recipe.ingredients:
        arrays |= nest(
            it.name, it.channel.fit(Sample(own.pop(it.name), stand_ins.pop(it.name), seed, rng), it.settings)
        )
    return Model(arrays)


def grow_model(model: Model, sample: Iterable[tuple[Picture, Arrays]], seed: int = 0) -> Model:
    """The model with lists in proportion to a larger sample, whose entries are as for `train_model`."""
    listing = Recipe(tuple(it for it in model.recipe.ingredients if it.channel.has_lists))
    rows: dict[str, list[Arrays]] = {it.name: [] for it in listing.ingredients}
    for picture, known in sample:
        described = describe(picture, listing, known)
        for it in listing.ingredients:
            rows[it.name].append(it.channel.encode(model[it.channel], group(it.name, described)))
    arrays = dict(model.arrays)
    rng = np.random.default_rng(seed)
    for it in listing.ingredients:
        if own := rows.pop(it.name):
            arrays |= nest(it.name, it.channel.grow(model[it.channel], own, rng))
    return Model(arrays)


def _topped_up(
    sample: Iterable[Picture | tuple[Picture, Arrays]], rng: np.random.Generator
) -> Iterator[tuple[Picture, Arrays, bool]]:
    rich = 0
    for entry in sample:
        picture, known = (entry, {}) if isinstance(entry, Picture) else entry
        rich += min(picture.size) >= 64 and picture.pixels[::8, ::8].std(axis=(0, 1)).max() > 8
        yield picture, known, True
    for _ in range(rich, _LEAST_SAMPLE):
        yield Picture(dead_leaves(rng)), {}, False


def _second_view(picture: Picture, rng: np.random.Generator) -> SecondView:
    turn = rng.normal(0, 0.15)
    pixels, matrix = second_view(picture.pixels, turn, rng)
    return SecondView(Picture(pixels), matrix, turn)
