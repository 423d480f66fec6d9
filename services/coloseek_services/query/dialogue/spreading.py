"""Spreading labels to similar images."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from coloseek.errors import InvalidInputError, NotFoundError
from coloseek.limits import MAX_LISTED_IDS, MAX_TOP, check_limit
from coloseek.types.labels import label_name, lineage
from coloseek.types.values import SURE_SCORE
from coloseek.v1 import feedback_pb2 as messages
from coloseek.v1.query_pb2 import Ids
from coloseek.v1.query_service_pb2 import SearchRequest
from coloseek_engine.deadline import Deadline
from coloseek_engine.feedback.category import Estimate, fit_label
from coloseek_services.query.calls import writes
from coloseek_services.query.calls.searches import Searcher
from coloseek_services.query.cluster.corpus import Corpus
from coloseek_services.query.dialogue.active import guided_request, read_zoom, search_all
from coloseek_services.query.dialogue.given import Given, read_given
from coloseek_services.query.dialogue.history import stacked, vectors_of
from coloseek_services.scheduler.context import Context

_DEFAULT_TOP = 1_000
_FOR, _AGAINST = 150, 250  # the labelled images that one label is learned from
_OTHER_LEVEL = -0.5  # an image that has only other labels probably does not deserve this one
_EVERY = 2**32 - 1


def suggest(
    searcher: Searcher, request: messages.SuggestLabelsRequest, deadline: Deadline
) -> messages.SuggestLabelsResponse:
    with searcher.turn(request.collection, deadline) as (corpus, _):
        found, _stale = _spread(corpus, request.spreading, with_stale=False)
    return messages.SuggestLabelsResponse(suggestions=_as_messages(found))


def spread(
    context: Context, searcher: Searcher, request: messages.SpreadLabelsRequest, deadline: Deadline
) -> messages.SpreadLabelsResponse:
    with searcher.turn(request.collection, deadline) as (corpus, _):
        found, stale = _spread(corpus, request.spreading, with_stale=True)
    for name, probabilities in found.items():
        writes.spread_label(context, request.collection, name, dict.fromkeys(stale[name]) | probabilities)
    return messages.SpreadLabelsResponse(suggestions=_as_messages(found))


def _spread(
    corpus: Corpus, asked: messages.Spreading, with_stale: bool
) -> tuple[dict[str, dict[str, float]], dict[str, list[str]]]:
    """For each label its new probabilities by id, and the active images that it was spread to before."""
    least, top = asked.min_probability if asked.HasField("min_probability") else SURE_SCORE, asked.top or _DEFAULT_TOP
    if not 0 <= least <= 1:
        raise InvalidInputError(f"min_probability is from 0 to 1, not {least:g}")
    check_limit(top, MAX_LISTED_IDS, "images for one label")
    labelled, before = corpus.labelled(_EVERY, spread=True), defaultdict[str, list[str]](list)
    for image_id, labels in labelled.items():
        for name in {label.name for label in labels if label.spread}:
            before[name].append(image_id)
    given, names = read_given(labelled), sorted(set(map(label_name, asked.labels)))
    if unknown := [name for name in names if name not in given.probabilities and name not in before]:
        raise NotFoundError(f"no image has the label {unknown[0]!r} to spread")
    names, active = names or sorted(given.names | before.keys()), _without_zoom(corpus, asked.active)
    found = {name: _suggestions(corpus, active, given, name, least, top) for name in names}
    return found, {name: _active_among(corpus, active, before[name]) for name in names if with_stale}


def _suggestions(
    corpus: Corpus, active: messages.ActiveSet, given: Given, name: str, least: float, top: int
) -> dict[str, float]:
    if not given.members(name):
        return {}
    stated = given.probabilities[name]
    request = guided_request(active, _estimate(corpus, given, name), top)
    request.min_score = least
    request.exclude_ids.extend(list(stated)[: MAX_LISTED_IDS - len(request.exclude_ids)])
    return {image_id: score for image_id, score in _ranked(corpus, request) if image_id not in stated}


def _estimate(corpus: Corpus, given: Given, name: str) -> Estimate:
    stated, above = given.probabilities[name], set(lineage(name))
    levels = {image_id: max(2 * stated[image_id] - 1, 0.1) for image_id in given.members(name)[:_FOR]}
    against = {image_id: 2 * it - 1 for image_id, it in stated.items() if it < SURE_SCORE}
    for image_id, labels in given.labels.items():
        if len(against) >= _AGAINST:
            break
        if image_id not in stated and any(it not in above and labels[it] >= SURE_SCORE for it in labels):
            against[image_id] = _OTHER_LEVEL
    levels |= list(against.items())[:_AGAINST]
    vectors = vectors_of(corpus, levels)
    return fit_label(stacked(vectors.values()), np.array([levels[image_id] for image_id in vectors]))


def _ranked(corpus: Corpus, request: SearchRequest) -> Iterator[tuple[str, float]]:
    """The request's `top` may be more than one search returns."""
    left = request.top
    while left:
        request.top = min(left, MAX_TOP)
        reply = search_all(corpus, request)
        yield from ((hit.image_id, hit.score) for hit in reply.hits)
        request.page_token = reply.next_page_token
        left = left - len(reply.hits) if reply.next_page_token else 0


def _without_zoom(corpus: Corpus, active: messages.ActiveSet) -> messages.ActiveSet:
    """A search has one guide, so a zoom is turned into a list of its members."""
    if not active.zoom:
        return active
    members = _ranked(corpus, guided_request(active, read_zoom(corpus, active), MAX_LISTED_IDS + 1))
    ids = [image_id for image_id, _ in members]
    check_limit(len(ids), MAX_LISTED_IDS, "images in a group that labels spread in")
    return messages.ActiveSet(only=Ids(ids=ids))


def _active_among(corpus: Corpus, active: messages.ActiveSet, ids: list[str]) -> list[str]:
    if not active.ByteSize():
        return ids
    listed, found = sorted(set(ids).intersection(active.only.ids)) if active.HasField("only") else ids, []
    for start in range(0, len(listed), MAX_TOP):
        request = guided_request(active, read_zoom(corpus, active), MAX_TOP)
        request.only.ids[:] = listed[start : start + MAX_TOP]
        found += [hit.image_id for hit in search_all(corpus, request).hits]
    return found


def _as_messages(found: Mapping[str, Mapping[str, float]]) -> Iterator[messages.Suggestion]:
    for name, probabilities in found.items():
        for image_id, probability in probabilities.items():
            yield messages.Suggestion(image_id=image_id, label=name, probability=probability)
