import uuid

import pytest

from coloseek import Client
from tests.client.relay import relaying


@pytest.fixture
def client(server):
    """On a collection of the test's own."""
    with Client(server, uuid.uuid4().hex) as connected:
        yield connected


@pytest.fixture
def relay(server):
    with relaying(server) as running:
        yield running
