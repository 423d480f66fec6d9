import uuid

import numpy as np
import pytest

from coloseek import Client, NewImage
from tests.queries.landscapes import LABELS, LANDSCAPES, landscape
from tests.queries.scenes import SCENES, scene


@pytest.fixture
def client(server):
    """On an empty collection of the test's own."""
    with Client(server, uuid.uuid4().hex) as connected:
        yield connected


@pytest.fixture(scope="session")
def scenes(server):
    """A client of a collection that no test changes."""
    with Client(server, uuid.uuid4().hex) as connected:
        images = (NewImage(name, scene(name), {"number": n, "name": name}) for n, name in enumerate(SCENES))
        assert not connected.add(images, wait=True).failures
        connected.wait(settled=True)
        yield connected


@pytest.fixture(scope="session")
def landscapes(server):
    """Likewise, in two shards."""
    with Client(server, uuid.uuid4().hex) as connected:
        connected.create_collection(connected.collection, shards=2)
        images = (NewImage(name, landscape(name), {"name": name}, labels=LABELS.get(name, ())) for name in LANDSCAPES)
        assert not connected.add(images, wait=True).failures
        connected.declare_vector("mood", 4)
        moods = np.random.default_rng(0).standard_normal((len(LANDSCAPES), 4))
        connected.set_vectors("mood", dict(zip(LANDSCAPES, moods, strict=True)))
        connected.wait(settled=True)
        yield connected
