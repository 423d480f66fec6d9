from contextlib import ExitStack

import pytest

from coloseek_services.query.cluster import peers
from tests.cluster.replicas import Replicas
from tests.services import conftest as services

sandbox, two_models, make_bench = services.sandbox, services.two_models, services.make_bench


@pytest.fixture
def catalog():
    """The settings for it; SQLite by default."""
    return {}


@pytest.fixture
def sharded(make_bench, catalog):
    return make_bench(shards=3, **catalog)


@pytest.fixture
def replicas(sharded, monkeypatch):
    monkeypatch.setattr(peers, "_PAUSE_SECONDS", 0.1)  # so that they find each other sooner
    with ExitStack() as stack:
        yield Replicas(sharded, stack)
