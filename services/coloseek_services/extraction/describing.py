"""What runs in a decoder process: from a user's file to a working copy and its windows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from coloseek.errors import UnavailableError
from coloseek_engine.arrays import Arrays, pack
from coloseek_engine.channels.network.inference import load_network
from coloseek_engine.imaging.decode import make_working_copy, read_working_copy
from coloseek_engine.imaging.page import set_memory_gate
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.recipe import Recipe, describe
from coloseek_services.runtime.sandbox import Child, CrashError, Sandbox, ask_for_memory, give_way


@dataclass(frozen=True, slots=True)
class Described:
    width: int
    height: int
    working_copy: bytes
    windows: bytes


def describe_file(data: bytes, page: int, detail: int | None, recipe: Recipe) -> Described:
    copy = make_working_copy(data, detail, page)
    windows = pack(describe(copy.picture, recipe))
    return Described(copy.original_width, copy.original_height, copy.data, windows)


def describe_copy(data: bytes, recipe: Recipe, known: Arrays) -> bytes:
    return pack(describe(read_working_copy(data), recipe, known))


@contextmanager
def describer(sandbox: Sandbox, network: str) -> Iterator[Child]:
    """A child that has loaded the network, if one is named, so that a failure to do so is not blamed on an image."""
    with sandbox.child() as child:
        try:
            if network:
                child.call(_prepare_network, network, patient=True)
        except CrashError as crash:
            raise UnavailableError(f"the process that loads the network {crash}") from None
        yield child


def _prepare_network(settings: str) -> None:
    load_network(settings)


def prepare() -> None:
    """Loads the kernels, so that a failure to do so is not blamed on the first image."""
    describe(Picture(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)))
    set_memory_gate(ask_for_memory)
    give_way()
