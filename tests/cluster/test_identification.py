"""Each shard seeks its own images in a photo, and they compete as if one replica held them all."""

import io
from functools import partial

import numpy as np
import pytest
from PIL import Image

from benchmarks.endurance.pictures import shapes
from coloseek.errors import PreconditionError, UnavailableError
from coloseek.v1.identify_pb2 import IdentifyRequest
from coloseek.v1.query_pb2 import Example
from coloseek_engine.deadline import NEVER, Deadline
from coloseek_services.catalog.collections import shard_of
from coloseek_services.query.calls.identification import identify
from tests.imaging.shelves import shelf

SHOWN = [str(number) for number in range(6)]
SHELF = shelf(*(np.array(Image.open(io.BytesIO(shapes(int(key))))) for key in SHOWN))


def ask(searcher, deadline=NEVER, **fields):
    request = IdentifyRequest(photo=Example(data=SHELF), **fields)
    return searcher.run(request, deadline, partial(identify, request))


def ids(reply):
    return sorted(hit.image_id for hit in reply.hits)


def test_shards_answer_as_one_and_say_what_is_missing(sharded, replicas):
    sharded.add({str(number): number for number in range(30)} | {f"{key} again": int(key) for key in SHOWN}, {"a": 1})
    sharded.settle()
    called, other = replicas.two_groups(2)
    for searcher in (sharded.searcher, called.searcher):
        reply = ask(searcher)
        assert ids(reply) == SHOWN and reply.complete
        assert all(it.runner_up.image_id == f"{it.image_id} again" for it in reply.hits)
        assert reply == ask(sharded.searcher)
        assert [len(hit.occurrences) for hit in ask(searcher, group_by="a").hits] == [6]
    assert not ask(sharded.searcher, Deadline(0)).complete
    with pytest.raises(PreconditionError):
        ask(sharded.searcher, min_generation=10**6)

    gone = [shard for shard in range(3) if other.searcher.peers.group.holds(sharded.collection_id, shard)]
    other.stop()
    with pytest.raises(UnavailableError, match="missing"):
        ask(called.searcher)
    reply = ask(called.searcher, allow_partial=True)
    assert reply.missing_shards == gone and {key for key in SHOWN if shard_of(key, 3) not in gone} <= set(ids(reply))
