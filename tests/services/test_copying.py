"""Moving a collection into a cluster, and resharding it. The stateful test adds crashes and races to the latter."""

import pytest

from coloseek.errors import AlreadyExistsError, DataLossError, NotFoundError, UnavailableError
from coloseek.v1 import image_pb2, job_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek_services.catalog import collections, segments
from coloseek_services.catalog.collections import shard_of
from coloseek_services.query.calls import writes
from coloseek_services.store import transfer
from tests.services.processes import run

IMAGES = {f"id-{number}": number for number in range(12)}


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(transfer, "STEP", 5)


def fill(bench):
    """With a label, an alias, a dead row, a failed image and a failed replacement."""
    bench.add(IMAGES, {"shop": "north"})
    bench.settle()
    label = calls.ImageUpdate(id="id-1", set_labels=[image_pb2.Label(name="animal/cat", probability=0.5)])
    writes.update(bench.context, calls.UpdateImagesRequest(updates=[label]))
    bench.delete("id-0")
    bench.add({"broken": b"no image", "id-2": b"no image"})
    bench.settle()
    with bench.storage.catalog.write() as db:
        collections.point_alias(db, "shop", collections.find(db, "default").id)
    return bench


def contents(bench):
    """All that a caller can tell about the images, but for their versions."""
    listed = bench.service.GetImages(calls.GetImagesRequest(ids=bench.images(), include_working_copy=True), None).images
    for image in listed:
        image.ClearField("version")
    return list(listed), [bench.scores(number) for number in (1, 7)]


def names(bench):
    with bench.storage.catalog.read() as db:
        return [collection.name for collection in collections.list_all(db)], collections.aliases_of(
            db, bench.collection_id
        )


def shards_of_rows(bench):
    with bench.storage.catalog.read() as db:
        entries = bench.state().indexes[0].segments
        return {row[2]: entry.shard for entry in entries for row in segments.placed_writes(db, entry.id)}


def move(source, target, show=lambda done, total: None):
    return transfer.move(source.storage, source.collection_id, target.storage, "default", 3, show)


def give_up(done, total):
    raise KeyboardInterrupt


@pytest.fixture
def ends(make_bench, remote, tmp_path):
    return fill(make_bench(tmp_path / "embedded")), make_bench(tmp_path / "cluster", shards=0, **remote)


def test_a_move_keeps_everything_and_goes_on_where_it_was_stopped(ends):
    source, target = ends
    with pytest.raises(KeyboardInterrupt):
        move(source, target, give_up)
    with pytest.raises(NotFoundError):
        target.images()
    steps = []
    assert move(source, target, lambda done, total: steps.append(done))
    assert steps == [5, 8]
    assert {job.kind for job in target.due()} <= {job_pb2.JOB_KIND_MERGE}, "nothing is extracted or trained again"
    assert contents(target) == contents(source)
    assert names(target) == (["default"], ["shop"])
    assert shards_of_rows(target) == {key: shard_of(key, 3) for key in IMAGES if key != "id-0"}
    target.delete("id-3")
    assert not move(source, target)
    assert "id-3" not in target.images()


def test_a_move_starts_afresh_if_the_original_has_changed_and_takes_pending_images(ends):
    source, target = ends
    with pytest.raises(KeyboardInterrupt):
        move(source, target, give_up)
    source.delete("id-1")
    source.add({"late": 20, "id-3": 21})
    move(source, target)
    for bench in ends:
        bench.settle()
    assert (contents(target), names(target)[0]) == (contents(source), ["default"])


def test_a_move_overwrites_nothing_and_names_a_damaged_image(ends):
    source, target = ends
    source.files("copies")[0].write_bytes(b"")
    with pytest.raises(DataLossError, match="add 'id-1' again"):
        move(source, target)
    target.add({"own": 1}, create_collection=True)
    with pytest.raises(AlreadyExistsError, match="--as"):
        move(source, target)


def test_the_move_command(ends, remote):
    source, target = ends
    done = run("move", source.context.settings.data, "--shards", 2, **remote)
    assert (done.stdout, done.stderr) == ("Moved default: 11 images and 0 pending.\n", "")
    assert (contents(target), target.state().collection.shards) == (contents(source), 2)


def test_resharding_keeps_everything_and_takes_over_the_names(bench):
    fill(bench)
    reply = bench.delete("id-4", request_id="once")
    before, old = contents(bench), bench.state().collection
    bench.reshard(3)
    bench.settle()
    new = bench.state().collection
    assert contents(bench) == before
    assert shards_of_rows(bench) == {key: shard_of(key, 3) for key in IMAGES if key not in ("id-0", "id-4")}
    assert new.generation > old.generation and new.last_version >= old.last_version
    assert bench.delete("id-4", request_id="once") == reply
    with pytest.raises(UnavailableError), bench.storage.catalog.write() as db:
        collections.lock_for_caller(db, old.id)
    bench.clean()
    assert names(bench) == (["default"], ["shop"])


def test_a_resharding_that_is_through_before_the_first_model_ends(make_bench):
    bench = make_bench()
    bench.add(IMAGES)
    while extractions := [job for job in bench.due() if job.kind == job_pb2.JOB_KIND_EXTRACT]:
        bench.run(extractions[0])
    bench.reshard(2)
    for _ in range(4):
        bench.run(job_pb2.Job(kind=job_pb2.JOB_KIND_RESHARD, collection_id=bench.collection_id))
    assert not bench.state().indexes
    bench.settle()
    assert shards_of_rows(bench) == {key: shard_of(key, 2) for key in IMAGES}


def test_writes_that_never_pause_are_held_until_the_switch(make_bench):
    bench, accepted = fill(make_bench()), []
    bench.reshard(2)
    step = job_pb2.Job(kind=job_pb2.JOB_KIND_RESHARD, collection_id=bench.collection_id)
    with pytest.raises(UnavailableError, match="takes no writes"):
        for number in range(20, 40):
            bench.add({str(number): number})
            accepted.append(str(number))
            bench.run(step)
    bench.settle()
    bench.add({"after": 50})
    assert bench.state().collection.shards == 2
    assert accepted and all(bench.images()[key].searchable for key in accepted)


def test_asking_for_the_present_number_of_shards_calls_it_off(make_bench):
    bench = fill(make_bench())
    bench.reshard(2)
    bench.run(bench.due()[0])
    bench.reshard(1)
    assert (bench.due(), names(bench)[0]) == ([], ["default"])
