"""Replicas that each hold some of three shards answer as one that holds them all."""

import logging
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import grpc
import numpy as np
import pytest

from benchmarks.endurance.pictures import shapes
from coloseek import has_color, has_label, like, nearest, palette, similar, stored
from coloseek.errors import InvalidInputError, UnavailableError
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.duplicates_pb2 import FindDuplicatesRequest
from coloseek.v1.facet_pb2 import GetFacetsRequest
from coloseek.v1.feedback_pb2 import Choice, Feedback, Judgement, MapImagesRequest, OverviewRequest
from coloseek.v1.image_pb2 import Label
from coloseek.v1.query_pb2 import Condition, Example, Ids, Like, Query, Similar
from coloseek.v1.shard_service_pb2 import AskRequest
from coloseek.v1.shard_service_pb2_grpc import ShardServiceStub
from coloseek.wire.values import label_from_wire, value_to_wire
from coloseek_engine.deadline import NEVER, Deadline
from coloseek_engine.search.requests import Request
from coloseek_services.catalog.collections import shard_of
from coloseek_services.query.calls.browsing import facets, list_passing
from coloseek_services.query.calls.duplicates import find_duplicates
from coloseek_services.query.calls.exploration import map_images, overview
from coloseek_services.query.cluster.peers import Peers
from coloseek_services.runtime import logs
from coloseek_services.runtime.settings import Settings
from deploy.servers import free_ports
from tests.client.test_access import self_signed
from tests.cluster.replicas import request
from tests.services.processes import eventually
from tests.services.workbench import Direct

IDS = [str(number) for number in range(15)]
TOKEN, SHOP_TOKEN = "the-token-of-the-peers", "the-token-of-the-shop"


@pytest.fixture(autouse=True)
def images(sharded):
    sharded.add({key: int(key) % 12 for key in IDS[:8]}, {"half": 1})
    sharded.add({key: int(key) % 12 for key in IDS[8:]}, {"half": 2, "late": True})  # the last three are copies
    sharded.settle()


def by_id(image_id):
    return Query(like=Like(examples=[Example(image_id=image_id)]))


def where(key, value):
    return [Condition(key=key, equals=value_to_wire(key, value))]


def freeze(replica):
    """Takes its turns away, so that it still answers the rounds but no search."""
    holding, thaw = threading.Barrier(3), threading.Event()

    def hold():
        with replica.searcher.admission.working(NEVER):
            holding.wait()
            thaw.wait()

    for _ in range(2):
        threading.Thread(target=hold, daemon=True).start()
    holding.wait()
    return thaw


def test_facets_and_filtered_pages_are_those_of_one_replica(sharded, replicas):
    late = where("late", True)
    for replica in replicas.whole(), *replicas.two_groups(2):
        with replica.searcher.turn("", NEVER) as corpus:
            found = facets(corpus, GetFacetsRequest(where=late, keys=["half"]))
            assert (found.images, [(it.value.integer, it.images) for it in found.facets[0].values]) == (7, [(2, 7)])
            request = calls.ListImagesRequest(where=late, page_size=3, page_token="11")
            page = list_passing(sharded.storage, corpus, request)
            assert ([it.id for it in page.images], page.next_page_token) == (["12", "13", "14"], "14")


def test_searches_batches_and_scores_are_those_of_one_replica(sharded, replicas):
    searches = [
        request(1),
        request(2, 4, occurrences=True, with_metadata=True, expand=True),
        request(3, where=where("half", 2), exclude_ids=["9"]),
        request(3, where=[*where("late", False), *where("misspelt", 1)]),
        request(4, only=Ids(ids=["4", "5", "6"]), min_score=0.5),
        calls.SearchRequest(query=by_id("7")),
        calls.SearchRequest(query=by_id("absent")),
        request(5, page_token="damaged"),
    ]
    batch = calls.BatchSearchRequest(searches=searches)
    scores = calls.ScoreRequest(query=by_id("7"), ids=["7", "absent", *IDS])
    expected = sharded.searcher.batch_search(batch, NEVER)
    assert [len(it.response.hits) for it in expected.results] == [15, 4, 6, 0, 1, 10, 0, 0]
    assert expected.results[3].response.unknown_keys == ["misspelt"]
    expanded = expected.results[1].response
    assert [hit.metadata["half"].integer for hit in expanded.hits] == [
        1 + (int(it.image_id) > 7) for it in expanded.hits
    ]
    assert {"2", "14"} <= {it.image_id for it in expanded.expanded_query.like.examples}
    for replica in replicas.two_groups(2):
        assert replica.searcher.batch_search(batch, NEVER) == expected
        assert replica.searcher.score(scores, NEVER) == sharded.searcher.score(scores, NEVER)


def test_every_kind_of_query_and_feedback_is_answered_as_by_one_replica(sharded, replicas):
    judged = [Judgement(image_id="2", level=2), Judgement(image_id="5", level=1), Judgement(image_id="3", level=-2)]
    searches = [
        request(similar(shapes(1)) & ~has_color("red", min_share=0.2)),
        request(palette({"gray": 0.5, "green": 0.5}), 5),
        calls.SearchRequest(query=Query(similar=Similar(examples=[Example(image_id=key) for key in "234"]))),
        request(similar(shapes(1)), feedback=Feedback(judgements=judged)),
        request(2, feedback=Feedback(judgements=judged)),
        request(palette("gray", "green") & ~has_label("absent"), feedback=Feedback(judgements=judged)),
        request(has_color("red", min_share=0.05), feedback=Feedback(judgements=judged)),
        request(similar(shapes(1)), 4, feedback=Feedback(choices=[Choice(shown=["2", "3", "4"], closest="3")])),
    ]
    called = replicas.two_groups(2)[0]
    for one in searches:
        expected, found = sharded.searcher.search(one, NEVER), called.searcher.search(one, NEVER)
        assert [hit.image_id for hit in found.hits] == [hit.image_id for hit in expected.hits] != []
        assert [hit.score for hit in found.hits] == pytest.approx([hit.score for hit in expected.hits], abs=1e-5)
        assert (found.notes, found.unknown_labels) == (expected.notes, expected.unknown_labels)
    for view, asked in ((overview, OverviewRequest(groups=4)), (map_images, MapImagesRequest(count=8))):
        assert view(called.searcher.corpus(""), asked) == view(sharded.searcher.corpus(""), asked)


def test_pages_from_different_replicas_hold_each_image_once(replicas):
    pair, found, token = replicas.two_groups(2), [], ""
    for page in range(4):
        reply = pair[page % 2].search(1, 4, page_token=token)
        found, token = found + [hit.image_id for hit in reply.hits], reply.next_page_token
    assert (found, token) == (pair[0].found(1), "") and found[:2] == ["1", "13"] and len(found) == 15


def test_features_and_labels_come_from_all_shards(sharded, replicas):
    labels = [Label(name="given", probability=1), Label(name="guessed", probability=0.75, spread=True)]
    updates = [calls.ImageUpdate(id=key, set_labels=labels) for key in IDS[:12]]
    sharded.service.UpdateImages(calls.UpdateImagesRequest(updates=updates), None)
    labels = list(map(label_from_wire, labels))
    whole, divided = sharded.searcher.corpus(""), replicas.two_groups(2)[0].searcher.corpus("")
    features = divided.features([*IDS, "absent"])
    np.testing.assert_equal(features, whole.features(IDS))
    assert len({row["vector"].tobytes() for row in features.values()}) == 12
    assert divided.labels(IDS) == dict.fromkeys(IDS[:12], labels) | {key: [] for key in IDS[12:]}
    assert divided.labelled(5) == whole.labelled(5) and list(whole.labelled(5).values()) == [labels[:1]] * 5
    counts = {it.name: (it.images, it.spread) for it in divided.label_counts()}
    assert counts == {"given": (12, 0), "guessed": (12, 12)}
    assert divided.labelled(20, spread=True) == dict.fromkeys(IDS[:12], labels)


def test_an_acknowledged_delete_holds_in_every_shard(sharded, replicas):
    replica = replicas.two_groups(2)[0]
    for deleted in range(6):
        generation = sharded.delete(IDS[deleted]).generation
        reply = replica.search(0)
        assert ({hit.image_id for hit in reply.hits}, reply.generation) == (set(IDS[deleted + 1 :]), generation)


def test_one_replica_of_a_group_may_die_or_hang(replicas):
    called, hanging, _, dying, _, _ = replicas.two_groups(6, workers=1)
    expected, thaw = called.found(1), freeze(hanging)
    dying.stop()
    assert all(called.found(1) == expected for _ in range(6))
    thaw.set()


@pytest.mark.parametrize("how", ["dead", "hanging"])
def test_a_missing_shard_is_an_error_unless_a_partial_answer_is_allowed(sharded, replicas, how):
    called, other = replicas.two_groups(2, workers=1)
    gone = [shard for shard in range(3) if other.searcher.peers.group.holds(sharded.collection_id, shard)]
    thaw, seconds = (freeze(other), 1) if how == "hanging" else (other.stop() or threading.Event(), 600)
    with pytest.raises(UnavailableError, match=f"{', '.join(map(str, gone))} (is|are) missing"):
        called.search(1, seconds=seconds)
    reply = called.search(1, seconds=seconds, allow_partial=True)
    reachable = {key for key in IDS if shard_of(key, 3) not in gone}
    assert reply.missing_shards == gone and reply.hits
    assert {hit.image_id for hit in reply.hits} == reachable or not reply.complete
    scores = called.searcher.score(calls.ScoreRequest(query=by_id("1"), ids=reachable), NEVER)
    assert all(result.HasField("hit") for result in scores.results)
    thaw.set()
    if how == "dead":
        eventually(lambda: called.searcher.peers.coverage() == 0.5)


def test_replicas_follow_the_addresses_of_one_name(replicas, monkeypatch):
    (port,), addresses, resolve, asked = free_ports(1), [], socket.getaddrinfo, threading.Event()

    def look_up(_, port, **options):
        asked.set()
        if not addresses:
            raise socket.gaierror("no answer")
        return [entry for address in list(addresses) for entry in resolve(address, port, **options)]

    def started(host, number):
        addresses.append(host)
        replica = replicas.one(host=host, port=port, peers=f"query:{port}", groups=2, replica=number)
        replica.service.prepare()
        return replica

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    called, first = started("127.0.0.1", 0), started("127.0.0.2", 1)
    peers = called.searcher.peers
    eventually(lambda: peers.coverage() == 1)
    first.stop()
    addresses.remove("127.0.0.2")
    started("127.0.0.3", 1)
    eventually(lambda: [peer.address for peer in peers.holding(0, 1)] == [f"127.0.0.3:{port}"])
    addresses.clear()
    for _ in range(3):
        asked.clear()
        asked.wait()
    assert len(called.found(1)) == 15


@pytest.mark.parametrize("late", [0, 1])
def test_a_search_during_a_swap_uses_one_model(sharded, replicas, late):
    pair = replicas.two_groups(2)
    with ThreadPoolExecutor() as pool, pair[late].files.away("frozen"):
        sharded.rebuild()
        sharded.settle()
        expected = sharded.searcher.search(request(1), NEVER)
        eventually(lambda: pair[1 - late].searcher.corpus("").generation.model_id == expected.model)
        searching = pool.submit(pair[0].search, 1)
        assert not threading.Event().wait(0.3) and not searching.done()
    assert searching.result() == expected


def test_replicas_that_ask_each_other_do_not_wait_for_each_others_turns(replicas):
    pair = replicas.two_groups(2, workers=1)
    all_in = threading.Barrier(4)

    def search(replica):
        with replica.searcher.turn("", NEVER) as corpus:
            all_in.wait()  # every turn of both is taken
            return len(corpus.search(Request(like(shapes(1)), 100)).hits)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(search, pair * 2)) == [15] * 4


def test_peers_use_their_token_mutual_tls_and_the_callers_request_id(replicas, tmp_path, caplog):
    cert, key = self_signed(tmp_path, "localhost")
    (tmp_path / "tokens").write_text(f"read {TOKEN}\nadmin {SHOP_TOKEN} shop")
    guarded = {"tokens_file": tmp_path / "tokens", "tls_cert": cert, "tls_key": key, "tls_client_ca": cert}
    called, other = replicas.two_groups(2, "localhost", peer_token=TOKEN, **guarded)
    logs.begin_request("from-the-host")
    with caplog.at_level(logging.INFO, "coloseek_services.requests"):
        assert len(called.found(1)) == 15
        eventually(lambda: "Ask: OK" in caplog.messages)
    assert [it.fields["request_id"] for it in caplog.records if it.message == "Ask: OK"] == ["from-the-host"]

    credentials = grpc.ssl_channel_credentials(cert.read_bytes(), key.read_bytes(), cert.read_bytes())
    with grpc.secure_channel(other.address.replace("127.0.0.1", "localhost"), credentials) as channel:
        for headers, code in (([], "UNAUTHENTICATED"), ([("authorization", f"Bearer {SHOP_TOKEN}")], "PERMISSION")):
            with pytest.raises(grpc.RpcError, match=code):
                ShardServiceStub(channel).Ask(AskRequest(), metadata=headers)
    for token in (None, SHOP_TOKEN):
        with pytest.raises(InvalidInputError, match="COLOSEEK_PEER_TOKEN"):
            Peers(Settings(peers="localhost:1", peer_token=token, **guarded))


@pytest.mark.parametrize("peers", [None, "query", "query:", ":50051", "query:70000", "http://query:50051", "a..b:1"])
def test_groups_need_a_sound_list_of_peers(peers):
    with pytest.raises(InvalidInputError, match="COLOSEEK_PEERS"):
        Peers(Settings(groups=2, peers=peers))


def test_copies_in_different_shards_are_grouped(sharded, replicas):
    def ask(searcher, deadline=NEVER, **fields):
        message = FindDuplicatesRequest(**fields)
        return searcher.run(message, deadline, partial(find_duplicates, message))

    expected, pairs = ask(sharded.searcher), [["0", "12"], ["1", "13"], ["2", "14"]]
    assert sorted([it.image_id for it in group.copies] for group in expected.groups) == pairs
    assert any(shard_of(first, 3) != shard_of(second, 3) for first, second in pairs)
    for replica in replicas.two_groups(2):
        assert ask(replica.searcher) == expected
    late = ask(sharded.searcher, Deadline(is_wanted=lambda: False))
    assert (late.complete, late.checked, late.total) == (False, 0, 15)
    assert ask(sharded.searcher, page_token=late.next_page_token) == expected


def test_a_stored_vector_and_feedback_reach_every_shard(sharded, replicas):
    sharded.add({str(number): number for number in range(6)})
    sharded.settle()
    Direct(sharded).declare_vector("clip", 2)
    Direct(sharded).set_vectors("clip", {str(number): [1, number] for number in range(6)})
    first, _ = replicas.two_groups(2)
    for number in range(6):
        assert first.found(nearest("clip", stored(str(number))))[0] == str(number)
    asked = request(nearest("clip", [1, 0]), feedback={"judgements": [{"image_id": "4", "level": 2}]})
    assert first.searcher.search(asked, NEVER).hits == sharded.searcher.search(asked, NEVER).hits
