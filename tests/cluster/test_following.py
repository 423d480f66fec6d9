"""One replica whose storage is across a network, and is sometimes away."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from coloseek import nearest
from coloseek.errors import DataLossError, PreconditionError, UnavailableError
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.query_pb2 import Condition
from coloseek.wire.values import metadata_to_wire, value_to_wire
from coloseek_engine.deadline import NEVER
from tests.cluster.replicas import request
from tests.services.processes import eventually
from tests.services.workbench import Direct

IMAGES = {str(number): number for number in range(9)}
TAGGED = [Condition(key="tag", equals=value_to_wire("tag", "new"))]


@pytest.fixture
def replica(sharded, replicas):
    sharded.add(IMAGES)
    sharded.settle()
    return replicas.whole()


def tag(bench, image_id):
    update = calls.ImageUpdate(id=image_id, set_metadata=metadata_to_wire({"tag": "new"}))
    bench.service.UpdateImages(calls.UpdateImagesRequest(updates=[update]), None)


def test_a_replica_is_not_ready_until_its_files_have_come(sharded, replicas):
    sharded.add(IMAGES)
    sharded.settle()
    replica = replicas.one()
    with ThreadPoolExecutor() as pool, replica.files.away("frozen"):
        warming = pool.submit(replica.service.prepare)
        with pytest.raises(UnavailableError, match="not yet loaded"):
            replica.search(0, seconds=0.5)
        assert not warming.done()
    with replica.files.away("cut"):
        assert sorted(replica.found(0)) == sorted(IMAGES)


def test_a_damaged_collection_is_an_error_and_does_not_keep_a_replica_cold(sharded, replicas):
    sharded.add(IMAGES)
    sharded.settle()
    sharded.files("segment")[0].write_bytes(b"damaged")
    with pytest.raises(DataLossError, match="cut short"):
        replicas.whole().search(0)


def test_old_segments_stand_in_for_a_rebuild_with_the_newest_deletes_and_edits(sharded, replica):
    before = replica.search(0)
    with replica.files.away("frozen"):
        sharded.rebuild()
        sharded.settle()
        tag(sharded, "4")
        generation = sharded.delete("3").generation
        during = replica.search(0, min_generation=generation)
        assert (during.model, list(during.hits)) == (before.model, [it for it in before.hits if it.image_id != "3"])
        assert replica.found(0, where=TAGGED) == ["4"]
    eventually(lambda: replica.search(0).model > before.model)
    assert replica.search(0).hits == sharded.searcher.search(request(0), NEVER).hits


def test_stand_ins_have_the_newest_vectors(sharded, replica):
    client, query = Direct(sharded), nearest("clip", [1, 0])
    client.declare_vector("clip", 2)
    client.set_vectors("clip", {key: [1, number] for key, number in list(IMAGES.items())[:4]})
    assert replica.found(query) == ["0", "1", "2", "3"]
    with replica.files.away("frozen"):
        sharded.rebuild()
        sharded.settle()
        client.set_vectors("clip", {"0": [1, 9], "2": None, "7": [1, 0]})
        assert replica.found(query) == ["7", "1", "3", "0"]


def test_a_search_waits_for_new_images(sharded, replica):
    with ThreadPoolExecutor() as pool, replica.files.away("frozen"):
        sharded.add({"new": 20})
        sharded.settle()
        generation = sharded.state().collection.generation
        searching = pool.submit(replica.found, 20, min_generation=generation)
        assert not threading.Event().wait(0.2) and not searching.done()
    assert searching.result()[0] == "new"


def test_without_its_files_a_replica_serves_the_last_images_but_no_deleted_one(sharded, replica):
    before = replica.search(0).generation
    with replica.files.away("cut"):
        sharded.add({"new": 20})
        sharded.settle()
        generation = sharded.delete("3").generation
        reply = replica.search(0)
        assert ({hit.image_id for hit in reply.hits}, reply.generation) == (IMAGES.keys() - {"3"}, before)
        assert eventually(replica.searcher.snapshots.lag)
        with pytest.raises(UnavailableError, match="still at generation"):
            replica.search(0, min_generation=generation)
    eventually(lambda: not replica.searcher.snapshots.lag())
    assert replica.found(20)[0] == "new"
    with pytest.raises(PreconditionError):
        replica.search(0, min_generation=generation + 100)
