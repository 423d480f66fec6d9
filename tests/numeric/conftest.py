import numpy as np
import pytest

from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.synthetic import dead_leaves
from coloseek_engine.model import train_model
from coloseek_engine.recipe import describe
from coloseek_engine.segment import encode_image


@pytest.fixture(scope="session")
def scenes():
    rng = np.random.default_rng(7)
    return [dead_leaves(rng) for _ in range(120)]


@pytest.fixture(scope="session")
def model(scenes):
    return train_model(map(Picture, scenes[:30]))


@pytest.fixture(scope="session")
def rows(model, scenes):
    return [encode_image(model, describe(Picture(pixels))) for pixels in scenes]
