"""The visual dictionary: each label with the images that stand for it."""

from coloseek.limits import check_limit
from coloseek.v1 import feedback_pb2 as messages
from coloseek_engine.deadline import Deadline
from coloseek_engine.feedback.grouping import representatives
from coloseek_services.query.calls.searches import Searcher
from coloseek_services.query.dialogue import limits
from coloseek_services.query.dialogue.given import read_given
from coloseek_services.query.dialogue.history import stacked, vectors_of

_DEFAULT_TYPICAL = 4
_SAMPLE = 150  # of a label's images


def dictionary(
    searcher: Searcher, request: messages.GetDictionaryRequest, deadline: Deadline
) -> messages.GetDictionaryResponse:
    check_limit(request.examples, limits.MAX_TYPICAL, "typical images of one label")
    reply = messages.GetDictionaryResponse()
    with searcher.turn(request.collection, deadline) as (corpus, _):
        given = read_given(corpus.labelled(_SAMPLE))
        counts = {it.name: it.images - it.spread for it in corpus.label_counts()}
        for name in sorted(given.probabilities):
            if found := vectors_of(corpus, given.members(name)[:_SAMPLE]):
                medoids, _groups = representatives(stacked(found.values()), request.examples or _DEFAULT_TYPICAL)
                ids = list(found)
                reply.entries.add(label=name, images=counts.get(name, 0), typical_ids=[ids[it] for it in medoids])
    return reply
