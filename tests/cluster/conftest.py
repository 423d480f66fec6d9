from contextlib import ExitStack

import pytest

from coloseek_services.catalog import collections
from tests.cluster.replicas import Replicas
from tests.services import conftest as services

sandbox, two_models, bench = services.sandbox, services.two_models, services.bench


@pytest.fixture
def sharded(bench):
    """A workbench whose collection has three shards."""
    with bench.storage.catalog.write() as db:
        collections.change(db, bench.collection_id, shards=3)
    return bench


@pytest.fixture
def replicas(sharded):
    with ExitStack() as stack:
        yield Replicas(sharded, stack)
