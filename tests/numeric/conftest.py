import numpy as np
import pytest

from coloseek_engine.building import encode_image
from coloseek_engine.channels.windows.extraction import extract
from coloseek_engine.channels.windows.training import train_model
from coloseek_engine.imaging.synthetic import dead_leaves


@pytest.fixture(scope="session")
def scenes():
    rng = np.random.default_rng(7)
    return [dead_leaves(rng) for _ in range(120)]


@pytest.fixture(scope="session")
def model(scenes):
    return train_model(scenes[:30])


@pytest.fixture(scope="session")
def rows(model, scenes):
    return [encode_image(model, extract(pixels)) for pixels in scenes]
