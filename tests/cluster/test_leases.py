"""Replicas that lose PostgreSQL, at moments that the tests choose. None returns what has been deleted."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from coloseek.errors import NotFoundError, UnavailableError
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.query_pb2 import Example, Like, Query
from coloseek_engine.deadline import NEVER
from coloseek_services.catalog import collections, leases
from coloseek_services.query.snapshots.lease import Lease
from coloseek_services.query.snapshots.lookups import Lookups
from tests.cluster.test_following import IMAGES, TAGGED, tag
from tests.services.backends import new_database
from tests.services.processes import eventually

LONG = 3600  # seconds: a test that waited for such a lease to end would hang


@pytest.fixture
def catalog(postgres, tmp_path):
    return {"catalog": new_database(postgres), "files": str(tmp_path / "files")}


@pytest.fixture
def filled(sharded):
    sharded.add(IMAGES)
    sharded.settle()
    return sharded


def leased(replicas, seconds):
    replica = replicas.whole(offline_seconds=seconds)
    eventually(replica.searcher.snapshots.lease.holds)
    return replica


def test_a_delete_is_not_acknowledged_until_each_replica_has_read_it_or_left(filled, replicas):
    replica = leased(replicas, LONG)
    with ThreadPoolExecutor() as pool, replica.catalog.away("cut"):
        deleting = [pool.submit(filled.delete, "2", request_id="again") for _ in range(2)]
        eventually(lambda: "2" not in filled.images())
        assert not threading.Event().wait(0.5) and not any(it.done() for it in deleting)
        replica.catalog.cut = False
    with replica.catalog.away("cut"):
        assert set(replica.found(2)) == IMAGES.keys() - {"2"}
    filled.service.DropCollection(calls.DropCollectionRequest(collection="default"), None)
    with replica.catalog.away("cut"), pytest.raises(UnavailableError):
        replica.found(2, allow_stale=True)
    replica.stop()
    leases.await_replicas(filled.storage.catalog)


def test_a_replica_that_missed_a_delete_answers_only_those_who_allow_it(filled, replicas):
    pair = replicas.two_groups(2, offline_seconds=1)
    holder, other = (
        pair if pair[0].searcher.peers.group.holds(filled.collection_id, collections.shard_of("2", 3)) else pair[::-1]
    )
    with holder.catalog.away("cut"):
        filled.delete("2")
        for called in (holder, other):
            with pytest.raises(UnavailableError, match="may have missed a delete"):
                called.found(2)
            assert called.found(2, allow_stale=True)[0] == "2"
    assert "2" not in holder.found(2) + other.found(2)


def test_a_new_lease_counts_only_after_another_reading(sharded):
    lease = Lease(sharded.storage.catalog, Lookups(sharded.storage), LONG)
    with lease.reading():
        sharded.delete("2")  # sees no lease to wait for, and comes too late for this reading
    assert not lease.holds()
    with lease.reading():
        pass
    assert lease.holds()


@pytest.mark.parametrize("how", ["cut", "frozen"])
def test_without_the_catalog_searches_go_on_by_alias_by_id_and_with_filters(filled, replicas, how):
    with filled.storage.catalog.write() as db:
        collections.point_alias(db, "shop", filled.collection_id)
    replica = leased(replicas, LONG)
    tag(filled, "4")
    by_id = Query(like=Like(examples=[Example(image_id="5")]))
    with replica.catalog.away(how):
        assert replica.found(2, collection="shop")[0] == "2"
        assert replica.found(2, where=TAGGED) == ["4"]
        assert replica.searcher.search(calls.SearchRequest(query=by_id), NEVER).hits[0].image_id == "5"
        hit, absent = replica.searcher.score(calls.ScoreRequest(query=by_id, ids=["5", "x"]), NEVER).results
        assert hit.hit.score > 0.5 and absent.failure.reason == NotFoundError.reason
        with pytest.raises(UnavailableError):
            replica.search(2, collection="unknown")
        assert eventually(replica.searcher.snapshots.lag)
    filled.delete("2")
    eventually(lambda: not replica.searcher.snapshots.lag())
    assert "2" not in replica.found(2)
