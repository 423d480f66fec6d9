"""The active set, which filters, a query, feedback and zooming have left, and its overview and map."""

from dataclasses import dataclass, field, replace

import numpy as np

from coloseek.errors import DeadlineExceededError, InvalidInputError, NotFoundError
from coloseek.limits import MAX_TOP, check_limit
from coloseek.query.searches import Condition
from coloseek.query.tree import Query
from coloseek.types.feedback import Choice, Group, ImageMap, MapLink, MapPoint, Overview
from coloseek.types.hits import SURE_SCORE
from coloseek.types.labels import probabilities_of
from coloseek_engine.feedback.dialogue import (
    MAX_SCREEN,
    Corpus,
    Feedback,
    History,
    Turn,
    check_choices,
    named_weights,
    stacked,
    vectors_of,
)
from coloseek_engine.feedback.grouping import Zoom, population, representatives
from coloseek_engine.feedback.layout import lay_out, neighbor_links
from coloseek_engine.feedback.lessons import Lesson
from coloseek_engine.feedback.likeness import cosines, distances
from coloseek_engine.feedback.objects import object_round
from coloseek_engine.feedback.rounds import category_lesson
from coloseek_engine.search.requests import Answer, Request, checked_request

MAX_ZOOM, MAX_MAP, MAX_NEIGHBORS = 32, 500, 16
_SAMPLE = 1_000
_SHOWN = 8  # of each group, beside the image that stands for it
_LEAST_RANKED = 30  # of a ranking's first `_SAMPLE` hits, the best quarter is active, but no fewer than these


@dataclass(frozen=True)
class ActiveSet:
    query: Query | None = None
    where: tuple[Condition, ...] = ()
    only: tuple[str, ...] | None = None
    exclude_ids: tuple[str, ...] = ()
    zoom: tuple[Choice, ...] = ()
    feedback: Feedback = field(default_factory=Feedback)

    def request(self, corpus: Corpus) -> Request:
        """A search that a guide can rank all of the set by, apart from its zoom."""
        request = checked_request(Request(self.query, _SAMPLE, self.where, self.only, self.exclude_ids))
        goal = None if self.feedback.goal == "target" else self.feedback.goal
        turn = Turn.of(corpus, request, replace(self.feedback, goal=goal, choices=()))
        roles, history = turn.roles, turn.history
        if corpus.model and (roles.ranks or (history.approved and not roles.leaves)):
            is_plain = not (history.judgements or history.pairs or roles.has_conditions)
            ranking = corpus.search(request) if is_plain else turn.guided(category_lesson(turn)[0], turn.request)
            return Request(only=whole(ranking).ids[: max(_LEAST_RANKED, len(ranking.hits) // 4)])
        if corpus.model and turn.goal == "object" and roles.things and history.judgements:
            sure, _ = object_round(replace(turn, request=replace(turn.request, top=MAX_TOP, min_score=SURE_SCORE)))
            return Request(only=whole(sure).ids)
        return turn.request

    def zoomed(self, corpus: Corpus) -> Lesson:
        """If the image of another group has been deleted, its neighbors share that group."""
        check_limit(len(self.zoom), MAX_ZOOM, "steps of zooming")
        check_choices(self.zoom)
        vectors = vectors_of(corpus, {image_id for step in self.zoom for image_id in step.shown})
        steps, picks = [], []
        for number, step in enumerate(self.zoom, 1):
            if not step.closest:
                raise InvalidInputError(f"step {number} of the zoom picks no group")
            if step.closest not in vectors:
                raise NotFoundError(
                    f"the group of {step.closest!r:.80} has lost that image; zoom out to before step {number}"
                )
            steps.append([image_id for image_id in step.shown if image_id in vectors])
            picks.append(steps[-1].index(step.closest))
        shown = stacked(vectors[image_id] for ids in steps for image_id in ids)
        return Lesson(zoom=Zoom(shown, np.array([len(ids) for ids in steps], np.float32), np.array(picks, np.float32)))

    def sample(self, corpus: Corpus, count: int) -> tuple[tuple[str, ...], int]:
        """Up to `count` ids, the same every time, and the size of the set, which is an estimate if it is larger."""
        answer = whole(corpus.search(replace(self.request(corpus), top=count + 1), self.zoomed(corpus)))
        hits = answer.hits
        return answer.ids[:count], population(count, hits[count].score) if len(hits) > count else len(hits)


def whole(answer: Answer) -> Answer:
    if not answer.complete:
        raise DeadlineExceededError("no time was left to go through the active set")
    return answer


def overview(corpus: Corpus, active: ActiveSet, groups: int) -> Overview:
    """The active set in at most that many groups of similar images, the largest first."""
    check_limit(groups, MAX_SCREEN, "groups in one overview")
    sample, size = active.sample(corpus, _SAMPLE)
    result = Overview([], size, size == len(sample))
    if found := vectors_of(corpus, sample):
        ids, vectors = list(found), stacked(found.values())
        medoids, nearest = representatives(vectors, groups)
        alike = cosines(vectors, vectors[medoids])
        shown = _SHOWN if len(medoids) > 1 else _SAMPLE  # zooming cannot tell copies apart
        for number, medoid in enumerate(medoids.tolist()):
            members = np.flatnonzero(nearest == number)
            typical = members[np.argsort(-alike[members, number], kind="stable")]
            others = [ids[it] for it in typical[typical != medoid][:shown]]
            result.groups.append(Group(ids[medoid], round(len(members) * size / len(ids)), others))
    return result


def map_images(corpus: Corpus, active: ActiveSet, feedback: Feedback, count: int, neighbors: int) -> ImageMap:
    """Up to `count` active images in the unit square. The feedback weights their distances."""
    check_limit(count, MAX_MAP, "images on one map")
    check_limit(neighbors, MAX_NEIGHBORS, "links from one image")
    history = History(feedback, corpus)
    weights = history.weights()
    if not (found := vectors_of(corpus, active.sample(corpus, count)[0])):
        return ImageMap([], [], named_weights(weights))
    ids = list(found)
    vectors = stacked(found.values())
    labels = corpus.labels(found)
    apart = distances(vectors, vectors, weights)
    apart = (apart + apart.T) / 2
    pairs = (it for it in history.pairs if it.first in found and it.second in found)
    places = lay_out(apart, [(ids.index(it.first), ids.index(it.second), it.apart) for it in pairs]).tolist()
    points = [MapPoint(it, x, y, probabilities_of(labels.get(it, []))) for it, (x, y) in zip(ids, places, strict=True)]
    linked = neighbor_links(apart, neighbors).tolist()
    links = [MapLink(ids[one], ids[other], max(1 - apart[one, other] ** 2 / 2, 0)) for one, other in linked]
    return ImageMap(points, links, named_weights(weights))
