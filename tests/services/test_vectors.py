"""Vectors cannot be made again, so they outlast all that happens to the index."""

import pytest

from benchmarks.endurance.pictures import shapes
from coloseek import ImageUpdate, NewImage, nearest
from coloseek_engine.deadline import NEVER
from coloseek_services.store import transfer
from coloseek_services.store.backup import back_up
from tests.cluster.replicas import request
from tests.services.workbench import Direct

GIVEN = {str(number): [1.0, float(number)] for number in range(4)}


def fill(bench):
    client = Direct(bench)
    client.declare_vector("clip", 2)
    client.add(NewImage(key, shapes(int(key)), vectors={"clip": it}) for key, it in GIVEN.items())
    bench.settle()
    return client


def held(bench):
    """By id, after checking that a search finds just these, in their order."""
    images = Direct(bench).get(bench.images(), vectors=True)
    vectors = {key: it.vectors["clip"] for key, it in images.items() if it.vectors}
    hits = bench.searcher.search(request(nearest("clip", [1, 0])), NEVER).hits
    assert [it.image_id for it in hits] == sorted(vectors, key=vectors.get)
    return vectors


def restored(client, new_id):
    [gone] = client.list_images("removed")
    return NewImage(new_id, shapes(0), imported={}, restore={new_id: gone.version})


def test_new_pixels_replace_vectors_unless_they_fail_or_are_imported(make_bench):
    client = fill(bench := make_bench())
    client.add([NewImage("0", shapes(5)), NewImage("1", shapes(6), vectors={"clip": [1, 9]})])
    client.add([NewImage("2", b"no image", vectors={"clip": [1, 8]}), NewImage("3", shapes(7), imported={})])
    bench.settle()
    assert held(bench) == {"1": [1, 9], "2": GIVEN["2"], "3": GIVEN["3"]}


def test_they_follow_a_new_id_and_wait_for_a_file_that_is_gone(make_bench):
    client = fill(bench := make_bench(shards=3))
    client.update([ImageUpdate("1", new_id="2"), ImageUpdate("2", new_id="1")])
    client.delete(["0"], keep_annotations=True)
    client.delete(["3"])
    client.add([restored(client, "back"), NewImage("3", shapes(3), imported={})])
    bench.settle()
    assert held(bench) == {"back": GIVEN["0"], "1": GIVEN["2"], "2": GIVEN["1"]}
    client.delete(["back"], keep_annotations=True)
    client.drop_vector("clip")
    client.declare_vector("clip", 2)
    client.add([restored(client, "again")])
    bench.settle()
    assert held(bench) == {}


@pytest.mark.parametrize("is_dropped", [False, True])
def test_resharding_takes_along_what_changes_meanwhile(make_bench, is_dropped):
    client = fill(bench := make_bench())
    bench.reshard(2)
    bench.run(bench.due()[0])
    if is_dropped:
        client.drop_vector("clip")
        client.declare_vector("clip", 2)
    client.set_vectors("clip", {"0": [1, 7], "1": None})
    bench.settle()
    assert bench.state().collection.shards == 2
    assert held(bench) == {"0": [1, 7]} | ({} if is_dropped else {"2": GIVEN["2"], "3": GIVEN["3"]})


def test_they_survive_a_rebuild_a_move_into_a_cluster_and_its_backup(make_bench, remote, tmp_path):
    client = fill(source := make_bench(tmp_path / "embedded"))
    source.rebuild()
    source.settle()
    assert held(source) == GIVEN
    client.delete(["0"], keep_annotations=True)
    cluster = make_bench(tmp_path / "cluster", shards=0, **remote)
    transfer.move(source.storage, source.collection_id, cluster.storage, "default", 2, lambda *_: None)
    Direct(cluster).add([restored(Direct(cluster), "0")])
    cluster.settle()
    assert held(cluster) == GIVEN
    back_up(cluster.storage, tmp_path / "backup")
    assert held(make_bench(tmp_path / "backup", shards=0)) == GIVEN
    Direct(cluster).drop_vector("clip")
    assert not Direct(cluster).get(["1"], vectors=True)["1"].vectors
