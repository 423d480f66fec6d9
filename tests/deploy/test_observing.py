"""Logs, request ids and gauges, in one process."""

import json
import logging
import threading

import grpc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coloseek import Client
from coloseek.v1 import query_service_pb2, query_service_pb2_grpc
from coloseek_services.runtime import logs
from coloseek_services.runtime.metrics import Readings, gauge
from tests.deploy.manifests import ROOT
from tests.queries.scenes import scene
from tests.services.processes import fetch, metric, serving


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.text(), st.text())
def test_any_text_stays_one_json_line_and_any_offered_id_becomes_fit_for_a_header(message, offered):
    chosen = logs.begin_request(offered)
    record = logging.LogRecord("name", logging.WARNING, "", 0, "got %s", (message,), None)
    [line] = logs.JsonFormatter("query").format(record).splitlines()
    assert json.loads(line).items() >= {"message": f"got {message}", "request_id": chosen, "service": "query"}.items()
    assert chosen.isascii() and chosen.isprintable() and 0 < len(chosen) <= 128


def test_a_reply_and_a_refusal_both_name_their_request(server):
    with grpc.insecure_channel(server) as channel:
        stub, offer = query_service_pb2_grpc.QueryServiceStub(channel), [("x-request-id", "from-the-host")]
        _, call = stub.ListCollections.with_call(query_service_pb2.ListCollectionsRequest(), metadata=offer)
        assert dict(call.trailing_metadata())["x-request-id"] == "from-the-host"
        with pytest.raises(grpc.RpcError) as refusal:
            stub.Search(query_service_pb2.SearchRequest(collection="no-such"))
    assert dict(refusal.value.trailing_metadata()).keys() >= {"x-request-id", "grpc-status-details-bin"}


def test_a_hung_or_failing_source_hides_no_other_and_is_not_asked_twice():
    release, asked = threading.Event(), []

    def hung():
        asked.append(1)
        release.wait()
        return [gauge("late", "", 1)]

    def values():
        return {(it.name, *it.labels.values()): it.value for family in readings.collect() for it in family.samples}

    readings = Readings(patience=0.2)
    readings.watch("hung", hung)
    readings.watch("failing", lambda: [1 / 0])
    readings.watch("well", lambda: [gauge("answer", "", 42)])
    while ("answer",) not in (found := values()):  # which a busy machine may delay
        pass
    up = "coloseek_source_up"
    assert found == {("answer",): 42, (up, "hung"): 0, (up, "failing"): 0, (up, "well"): 1}
    assert (up, "hung") in values() and asked == [1]
    release.set()


def test_the_gauges_agree_with_the_status_and_every_metric_is_documented(tmp_path):
    with serving(tmp_path) as running, Client(running.address) as client:
        client.add({"a": scene("a"), "b": scene("b"), "cut": scene("c")[:2000]}, wait=True)
        status, exported = client.describe().status, fetch(f"http://{running.metrics}/metrics")
        assert metric(running.metrics, "coloseek_stored_images", state="live") == status.images == 2
        assert metric(running.metrics, "coloseek_stored_images", state="failed") == status.failed == 1
        assert metric(running.metrics, "coloseek_oldest_pending_seconds") == 0
        assert 0 < metric(running.metrics, "coloseek_index_bytes") <= status.index_bytes
        assert metric(running.metrics, "coloseek_model_fit_ratio_sum") > 0.5
        client.declare_vector("clip", 3)
        client.set_vectors("clip", {"a": [1, 2, 3]})
        client.search('nearest("clip", stored("a")) AND NOT mostly("red")')
        assert metric(running.metrics, "coloseek_leaves_total", kind="nearest") == 1
        assert metric(running.metrics, "coloseek_vector_bytes") == 12
    names = {line.split()[2] for line in exported.splitlines() if line.startswith("# TYPE coloseek_")}
    manual = (ROOT / "docs/monitoring.md").read_text()
    assert not {name for name in names if f"`{name}`" not in manual}
