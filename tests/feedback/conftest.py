import uuid

import pytest

from coloseek import Client
from tests.feedback.fabrics import fill


@pytest.fixture(scope="session")
def fabrics(server):
    """A client of a collection that no test changes."""
    with Client(server, uuid.uuid4().hex) as connected:
        fill(connected, 6)
        yield connected


@pytest.fixture
def few(server):
    """A smaller one of the test's own."""
    with Client(server, uuid.uuid4().hex) as connected:
        fill(connected, 3)
        yield connected
