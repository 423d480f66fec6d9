"""The network channel. Its settings are what `weights.pin` gave."""

from collections.abc import Sequence

import numpy as np

from coloseek_engine.arrays import Arrays
from coloseek_engine.channel import Channel
from coloseek_engine.channels.network.inference import run_network
from coloseek_engine.imaging.picture import Picture

_STORED_PATCHES, _EXAMPLE_PATCHES = 208, 144


class NetworkChannel(Channel[Arrays, Arrays]):
    """A row is all that `describe` gave, so a new model can be had without running the network again."""

    name = "network"
    version = 1
    is_optional = True

    def describe(self, picture: Picture, settings: str) -> Arrays:
        vector, _ = run_network(settings, picture.pixels, _STORED_PATCHES)
        return {"vector": vector.astype(np.float16)}

    def build(self, fitted: Arrays, rows: Sequence[Arrays]) -> Arrays:
        return super().build(fitted, rows)


def describe_example(settings: str, picture: Picture) -> Arrays:
    """What a search needs of an example. It needs no model, so one replica can work it out for all."""
    vector, patches = run_network(settings, picture.pixels, _EXAMPLE_PATCHES)
    return {"vector": vector.astype(np.float16), "patches": patches.astype(np.float16)}


NETWORK = NetworkChannel()
