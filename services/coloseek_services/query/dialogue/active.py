"""The active set: the images that filters, a query and zooming have left."""

from dataclasses import dataclass

import numpy as np

from coloseek.errors import DeadlineExceededError, InvalidInputError, NotFoundError
from coloseek.limits import MAX_LISTED_IDS, check_limit
from coloseek.v1.feedback_pb2 import ActiveSet
from coloseek.v1.query_service_pb2 import SearchRequest, SearchResponse
from coloseek_engine.feedback.category import Estimate
from coloseek_engine.feedback.grouping import Zoom, population
from coloseek_services.query.cluster.corpus import Corpus
from coloseek_services.query.dialogue import limits
from coloseek_services.query.dialogue.history import check_choices, stacked, vectors_of
from coloseek_services.query.dialogue.lessons import guide_to_wire
from coloseek_services.query.filtering import read_filters


@dataclass(frozen=True)
class Sample:
    ids: list[str]
    population: int  # estimated, if it is more than the ids


def sample(corpus: Corpus, active: ActiveSet, count: int) -> Sample:
    """The same images whenever it is asked, and from every shard alike."""
    hits = search_all(corpus, guided_request(active, read_zoom(corpus, active), count + 1)).hits
    size = population(count, hits[count].score) if len(hits) > count else len(hits)
    return Sample([hit.image_id for hit in hits[:count]], size)


def guided_request(active: ActiveSet, guide: Estimate | Zoom, top: int) -> SearchRequest:
    """A search of the active set, apart from its zoom."""
    check_limit(max(len(active.only.ids), len(active.exclude_ids)), MAX_LISTED_IDS, "listed ids")
    read_filters(active.where)
    return SearchRequest(
        query=active.query if active.HasField("query") else None,
        where=active.where,
        only=active.only if active.HasField("only") else None,
        exclude_ids=active.exclude_ids,
        top=top,
        lesson=guide_to_wire(guide),
    )


def search_all(corpus: Corpus, request: SearchRequest) -> SearchResponse:
    reply = corpus.search(request)
    if not reply.complete:
        raise DeadlineExceededError("no time was left to go through the active set")
    return reply


def read_zoom(corpus: Corpus, active: ActiveSet) -> Zoom:
    """If the image of another group has been deleted, its neighbors share that group."""
    check_limit(len(active.zoom), limits.MAX_ZOOM, "steps of zooming")
    check_choices(active.zoom)
    vectors = vectors_of(corpus, {image_id for step in active.zoom for image_id in step.shown})
    steps, picks = [], []
    for number, step in enumerate(active.zoom, 1):
        if not step.closest:
            raise InvalidInputError(f"step {number} of the zoom picks no group")
        if step.closest not in vectors:
            raise NotFoundError(
                f"the group of {step.closest!r:.80} has lost that image; zoom out to before step {number}"
            )
        steps.append([image_id for image_id in step.shown if image_id in vectors])
        picks.append(steps[-1].index(step.closest))
    shown = stacked(vectors[image_id] for ids in steps for image_id in ids)
    return Zoom(shown, np.array([len(ids) for ids in steps], np.float32), np.array(picks, np.float32))
