import numpy as np
import pytest

from coloseek.index.building import encode_image
from coloseek.model.training import train_model
from coloseek.model.views import dead_leaves
from coloseek.windows.extraction import extract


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
