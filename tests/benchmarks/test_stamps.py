import uuid

from benchmarks.stamps import make_scans, measure
from coloseek import Client


def test_a_25_mm_stamp_is_found_on_a4_scans(server):
    scans = make_scans(12)
    with Client(server, f"scans-{uuid.uuid4().hex}") as client:
        assert not client.add({scan.id: scan.data for scan in scans}).failures
        client.wait(settled=True)
        outcome = measure(client, scans, scans[:3])
    assert outcome.boxed_map >= 0.8
