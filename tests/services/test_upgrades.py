"""Changed recipes, and retraining by itself, with the jobs run by hand."""

from contextlib import contextmanager

import pytest

from coloseek.errors import DataLossError, UnavailableError, UpgradingError
from coloseek.v1 import query_service_pb2 as calls
from coloseek_engine.channels.thumbnail.channel import THUMBNAIL
from coloseek_engine.model import Model
from coloseek_engine.recipe import Ingredient, Recipe
from coloseek_services.catalog import collections, models
from coloseek_services.runtime.worker import kind_name
from coloseek_services.scheduler import plan
from coloseek_services.scheduler.dispatcher import QUEUE_NAMES
from coloseek_services.store.backup import back_up
from coloseek_services.store.loading import load_model
from coloseek_services.store.transfer import move
from coloseek_services.training import job as training

THREE = {"a": 1, "b": 2, "c": 3}


@contextmanager
def other_code(bench, step):
    """A process that is so many versions ahead."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(THUMBNAIL, "version", THUMBNAIL.version + step)
        load_model.cache_clear()
        bench.restart()
        yield
    load_model.cache_clear()
    bench.restart()


@pytest.fixture
def outdated(make_bench):
    bench = make_bench(shards=2)
    with other_code(bench, -1):
        bench.add(THREE)
        bench.settle()
        bench.add({"waiting": 4})
        bench.run(bench.due()[0])
    return bench


def status(bench):
    return bench.service.GetCollection(calls.GetCollectionRequest(), None).collection.status


def run_one(bench, kind):
    bench.run(next(job for job in bench.due() if kind_name(job) == kind))


def finds_all(bench):
    return [bench.search(number)[0] for number in (1, 2, 3, 4)] == [*THREE, "waiting"]


def test_of_two_recipes_at_most_one_replaces_the_other():
    first, second, *rest = Recipe.current().ingredients
    older, newer = first._replace(version=first.version - 1), second._replace(version=second.version + 1)
    standings = {
        (second, first, *rest): (True, False),
        (older, second, *rest): (False, True),
        (second, *rest): (False, True),
        (older, second, *rest, Ingredient("retired", 1)): (False, True),
        (first, newer, *rest): (False, False),
        (older, newer, *rest): (False, False),
        (first, second, *rest, Ingredient("unknown", 1)): (False, False),
    }
    assert {it: (Recipe(it).is_current, Recipe(it).is_outdated) for it in standings} == standings


def test_an_upgrade_takes_writes_and_refuses_searches_with_its_progress(outdated):
    assert (status(outdated).upgrading, outdated.verify().upgrading, outdated.verify().damage) == (True, True, [])
    with pytest.raises(UpgradingError, match="0 of 3"):
        outdated.search(1)
    outdated.delete("b")
    outdated.add({"a": 5})
    for kind in ("extract", "train"):
        run_one(outdated, kind)
    while status(outdated).pending:
        run_one(outdated, "index")
    assert {it.id: it.state for it in outdated.images().values()} == dict.fromkeys(["a", "c", "waiting"], "searchable")
    with pytest.raises(UpgradingError, match="2 of 3"):
        outdated.search(1)
    assert [QUEUE_NAMES[job.kind] for job in outdated.due() if kind_name(job) == "reindex"] == ["extract"]
    outdated.settle()
    assert [outdated.search(number)[0] for number in (5, 3, 4)] == ["a", "c", "waiting"]
    assert (status(outdated).upgrading, status(outdated).images) == (False, 3)


def test_an_outdated_collection_that_was_emptied_answers(outdated):
    outdated.delete(*THREE, "waiting")
    assert (outdated.search(1), outdated.due()) == ([], [])
    outdated.add({"a": 1})
    outdated.settle()
    assert outdated.search(1) == ["a"]


def test_an_earlier_worker_undoes_no_step_of_an_upgrade(outdated):
    run_one(outdated, "train")
    outdated.rebuild()
    while jobs := outdated.due():
        before = outdated.state().indexes
        with other_code(outdated, -1):
            assert outdated.due() == []
            for job in jobs:
                outdated.run(job)
        assert outdated.state().indexes == before
        outdated.run(jobs[0])
    with other_code(outdated, -1), pytest.raises(UnavailableError, match="later version"):
        outdated.search(1)
    assert finds_all(outdated)


@pytest.mark.parametrize("way", ["move", "backup"])
def test_a_copy_of_outdated_data_is_upgraded(outdated, make_bench, tmp_path, way):
    if way == "backup":
        back_up(outdated.storage, tmp_path / "copy")
    copy = make_bench(tmp_path / "copy", shards=0)
    if way == "move":
        move(outdated.storage, outdated.collection_id, copy.storage, "default", 3, lambda done, total: None)
    with pytest.raises(UpgradingError, match="0 of 3"):
        copy.search(1)
    copy.settle()
    assert finds_all(copy)


def test_a_resharding_that_earlier_code_began_is_finished(outdated):
    with other_code(outdated, -1):
        outdated.reshard(3)
        run_one(outdated, "reshard")
    outdated.settle()
    assert (outdated.state().collection.shards, finds_all(outdated)) == (3, True)


def test_retraining_by_itself_loses_no_image_whose_working_copy_is_gone(make_bench):
    bench = make_bench()
    bench.add(THREE)
    bench.settle()
    bench.files("copies")[0].unlink()
    bench.add({"waiting": 4, "e": 5, "f": 6})
    with pytest.raises(DataLossError, match="damaged working copies"):
        bench.settle()
    assert finds_all(bench)
    bench.add(THREE)
    bench.settle()
    assert (finds_all(bench), status(bench).model_images, status(bench).rebuilding) == (True, 6, False)


def test_writes_to_one_collection_do_not_retrain_another(make_bench):
    bench = make_bench()
    bench.add(THREE)
    bench.settle()
    first = status(bench).model
    with bench.storage.catalog.write() as db:
        collections.create(db, "other")
    bench.add(THREE, collection="other")
    bench.add({"d": 4})
    bench.settle()
    assert status(bench).model == first


@pytest.mark.parametrize("drift", [0, 30])
def test_a_full_model_is_replaced_only_if_a_later_sample_differs(make_bench, two_models, monkeypatch, drift):
    bench, arrays = make_bench(), two_models[0].arrays
    means = iter([arrays["color/mean"], arrays["color/mean"] + drift])
    monkeypatch.setattr(training, "FULL_SAMPLE", 3)
    monkeypatch.setattr(training, "train_model", lambda pictures, recipe: Model(arrays | {"color/mean": next(means)}))
    bench.add(THREE)
    bench.settle()
    first = status(bench).model
    bench.add({str(number): number for number in range(10, 44)})
    bench.settle()
    assert (status(bench).model != first, next(means, None), bench.search(12)[0]) == (bool(drift), None, "12")


def test_a_collection_that_becomes_large_gets_grown_lists(make_bench, two_models, monkeypatch):
    bench = make_bench()
    monkeypatch.setattr(training, "FULL_SAMPLE", 3)
    monkeypatch.setattr(training, "train_model", lambda pictures, recipe: two_models[0])
    for module in (training, plan):
        monkeypatch.setattr(module, "LARGE_COLLECTION", 6)
    for images, is_grown in ((THREE, False), ({str(number): number for number in range(10, 14)}, True)):
        bench.add(images)
        bench.settle()
        with bench.storage.catalog.read() as db:
            model = load_model(bench.storage, models.serving(db, "default").file)
        assert ("shape/grown_starts" in model.arrays) == is_grown
    assert bench.search(12)[0] == "12"
