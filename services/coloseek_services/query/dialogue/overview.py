"""Answering Overview."""

import numpy as np

from coloseek.limits import check_limit
from coloseek.v1.feedback_pb2 import OverviewRequest, OverviewResponse
from coloseek_engine.deadline import Deadline
from coloseek_engine.feedback.grouping import representatives
from coloseek_engine.feedback.likeness import cosines
from coloseek_services.query.calls.searches import Searcher
from coloseek_services.query.dialogue import limits
from coloseek_services.query.dialogue.active import sample
from coloseek_services.query.dialogue.history import stacked, vectors_of

_DEFAULT_GROUPS = 12
_SAMPLE = 1_000
_SHOWN = 8  # of each group, beside the image that stands for it


def overview(searcher: Searcher, request: OverviewRequest, deadline: Deadline) -> OverviewResponse:
    check_limit(request.groups, limits.MAX_SCREEN, "groups in one overview")
    with searcher.turn(request.collection, deadline) as (corpus, _):
        active = sample(corpus, request.active, _SAMPLE)
        found = vectors_of(corpus, active.ids)
        reply = OverviewResponse(images=active.population, exact=active.population == len(active.ids))
        if not found:
            return reply
        ids, vectors = list(found), stacked(found.values())
        medoids, groups = representatives(vectors, request.groups or _DEFAULT_GROUPS)
        alike = cosines(vectors, vectors[medoids])
        shown = _SHOWN if len(medoids) > 1 else _SAMPLE  # zooming cannot tell copies apart
        for number, medoid in enumerate(medoids.tolist()):
            members = np.flatnonzero(groups == number)
            typical = members[np.argsort(-alike[members, number], kind="stable")]
            reply.groups.add(
                image_id=ids[medoid],
                size=round(len(members) * active.population / len(ids)),
                sample_ids=[ids[it] for it in typical[typical != medoid][:shown]],
            )
        return reply
