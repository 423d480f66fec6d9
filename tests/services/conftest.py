import uuid
from contextlib import ExitStack, closing
from itertools import cycle

import pytest

from benchmarks.endurance.pictures import shapes
from coloseek import Client
from coloseek_engine.imaging.decode import read_working_copy
from coloseek_engine.model import Model, train_model
from coloseek_services.extraction.describing import prepare
from coloseek_services.runtime.budget import Budget
from coloseek_services.runtime.sandbox import Sandbox
from coloseek_services.training import job
from tests.services.backends import new_database, new_prefix
from tests.services.workbench import Workbench


@pytest.fixture
def client(server):
    with Client(server, uuid.uuid4().hex) as connected:
        yield connected


@pytest.fixture(scope="session")
def sandbox():
    with closing(Sandbox(2, 120, prepare, Budget(2**30))) as started:
        yield started


@pytest.fixture(scope="session")
def two_models():
    return [train_model([read_working_copy(shapes(seed))], seed=seed) for seed in range(2)]


@pytest.fixture
def remote(postgres, s3_server, monkeypatch):
    """The settings for a new database and a new place in the bucket."""
    return {"catalog": new_database(postgres), "files": new_prefix(s3_server, monkeypatch)}


@pytest.fixture(params=["local", "remote"])
def places(request):
    return request.getfixturevalue("remote") if request.param == "remote" else {}


@pytest.fixture
def make_bench(tmp_path, sandbox, two_models, monkeypatch):
    """Training reads its sample, but to save time yields two ready models in turn, whose codes do not mix."""
    turns = cycle(two_models)
    monkeypatch.setattr(
        job, "train_model", lambda pictures, recipe: list(pictures) and Model(next(turns).arrays | recipe.to_arrays())
    )
    with ExitStack() as opened:

        def make(folder=tmp_path, **settings):
            folder.mkdir(exist_ok=True)
            workbench = Workbench(folder, sandbox, **settings)
            opened.callback(workbench.storage.catalog.close)
            return workbench

        yield make


@pytest.fixture
def bench(make_bench, places):
    return make_bench(**places)
