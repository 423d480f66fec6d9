"""What the client sends again, and what it does not."""

import pytest

from coloseek import Client, errors
from tests.imaging.gallery import jpeg


@pytest.fixture
def distant(client, relay):
    client.create_collection(client.collection)
    with Client(relay.address, client.collection) as connected:
        connected.describe()
        yield connected


def test_a_write_is_sent_again_and_applied_once(distant, relay):
    relay.lose = {"AddImages", "DeleteImages", "GetImages"}
    [added] = distant.add({"a": jpeg(0)}).items
    assert not added.existed
    assert distant.get(["a"])["a"].version == added.version
    assert distant.delete(["a"]).items[0].existed
    assert relay.calls["AddImages"] == relay.calls["DeleteImages"] == relay.calls["GetImages"] == 2


@pytest.mark.parametrize(
    ("method", "call"),
    [
        ("CreateCollection", lambda client: client.create_collection(client.collection + "-2")),
        ("DropCollection", lambda client: client.drop_collection(client.collection)),
        ("RetryImages", Client.retry),
        ("Rebuild", Client.rebuild),
    ],
)
def test_what_would_act_twice_is_not_sent_again(distant, relay, method, call):
    distant.add({"a": jpeg(0)}, wait=True)
    relay.lose = {method}
    with pytest.raises(errors.UnavailableError):
        call(distant)
    assert relay.calls[method] == 1


def test_a_refusal_and_a_missed_deadline_are_final(distant, relay):
    with pytest.raises(errors.NotFoundError):
        distant.using("absent").get(["a"])
    assert relay.calls["GetImages"] == 1
    relay.hold = {"ListCollections"}
    with Client(relay.address, timeout=0.5) as hasty, pytest.raises(errors.DeadlineExceededError):
        hasty.list_collections()
    assert relay.calls["ListCollections"] <= 1


def test_only_an_overload_that_passes_is_waited_out(distant, relay):
    relay.refusals = [errors.ServerBusyError("busy"), errors.BacklogFullError("behind")]
    assert distant.get(["a"]) == {}
    relay.refusals = [errors.OverloadedError("the disk is full")]
    with pytest.raises(errors.OverloadedError, match="disk"):
        distant.get(["a"])
