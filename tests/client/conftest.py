import uuid

import pytest

from coloseek import Client


@pytest.fixture
def client(server):
    """On a collection of the test's own."""
    with Client(server, uuid.uuid4().hex) as connected:
        yield connected
