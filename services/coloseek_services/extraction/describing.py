"""What runs in a decoder process: from a user's file to a working copy and its windows, or its row of the index."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coloseek.errors import UnavailableError
from coloseek_engine.arrays import Arrays, group, nest, pack, unpack
from coloseek_engine.channels.color_windows.channel import COLOR_WINDOWS, familiarity
from coloseek_engine.channels.network.inference import load_network
from coloseek_engine.imaging.decode import make_working_copy, read_working_copy
from coloseek_engine.imaging.page import set_memory_gate
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.model import Model
from coloseek_engine.recipe import Recipe, describe
from coloseek_engine.segment import encode_image
from coloseek_services.runtime.sandbox import Child, CrashError, Sandbox, ask_for_memory, give_way

_FIT_EVERY = 8
_kept: dict[str, Model] = {}  # the one model that this process encodes with, by its file's name


@dataclass(frozen=True, slots=True)
class Described:
    width: int
    height: int
    working_copy: bytes
    windows: bytes  # the description, or else the image's row under the name of its model's file
    fit: float | None = None  # measured for some of the rows


class StoredModel(NamedTuple):
    file: str
    content: memoryview


def describe_file(data: bytes, page: int, detail: int | None, recipe: Recipe, model_file: str = "") -> Described:
    """With the model that `describer` was given it encodes too, which leaves a twentieth of the bytes to store."""
    copy, fit = make_working_copy(data, detail, page), None
    arrays = describe(copy.picture, recipe)
    if model_file:
        model = _kept[model_file]
        if len(data) % _FIT_EVERY == 0:
            fit = familiarity(model[COLOR_WINDOWS], group(COLOR_WINDOWS.name, arrays))
        arrays = nest(model_file, encode_image(model, arrays))
    return Described(copy.original_width, copy.original_height, copy.data, pack(arrays), fit)


def encode_copy(data: bytes, known: Arrays, model_file: str) -> Arrays:
    model = _kept[model_file]
    return encode_image(model, describe(read_working_copy(data), model.recipe, known))


@contextmanager
def describer(sandbox: Sandbox, network: str, model: StoredModel | None = None) -> Iterator[Child]:
    """A child that has loaded the network and the model, if any, so that a failure to do so is blamed on no image."""
    with sandbox.child() as child:
        try:
            if network:
                child.call(_prepare_network, network, patient=True)
            if model and child.holding != model.file:
                child.holding = ""
                child.call(_keep_model, model.file, bytes(model.content), patient=True)
                child.holding = model.file
        except CrashError as crash:
            raise UnavailableError(f"the process that loads the network or the model {crash}") from None
        yield child


def _keep_model(file: str, content: bytes) -> None:
    _kept.clear()
    _kept[file] = Model(unpack(content))


def _prepare_network(settings: str) -> None:
    load_network(settings)


def prepare() -> None:
    """Loads the kernels, so that a failure to do so is not blamed on the first image."""
    describe(Picture(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)))
    set_memory_gate(ask_for_memory)
    give_way()
