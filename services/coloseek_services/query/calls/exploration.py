"""Answering Overview, MapImages, SuggestLabels, SpreadLabels and GetDictionary."""

from collections.abc import Iterator, Mapping

from coloseek.v1 import feedback_pb2 as messages
from coloseek.wire.records import from_wire, to_wire
from coloseek_engine.feedback import overview as engine
from coloseek_engine.feedback import spreading
from coloseek_engine.feedback.dialogue import Feedback
from coloseek_services.query.calls import writes
from coloseek_services.query.cluster.corpus import Corpus
from coloseek_services.scheduler.context import Context

_DEFAULT_GROUPS, _DEFAULT_COUNT, _DEFAULT_NEIGHBORS, _DEFAULT_TYPICAL = 12, 100, 2, 4


def overview(corpus: Corpus, request: messages.OverviewRequest) -> messages.OverviewResponse:
    found = engine.overview(corpus, from_wire(request.active, engine.ActiveSet), request.groups or _DEFAULT_GROUPS)
    groups = (messages.Group(image_id=it.image_id, size=it.size, sample_ids=it.sample_ids) for it in found.groups)
    return to_wire(found, messages.OverviewResponse, groups=groups)


def map_images(corpus: Corpus, request: messages.MapImagesRequest) -> messages.MapImagesResponse:
    active = from_wire(request.active, engine.ActiveSet)
    feedback = from_wire(request.feedback, Feedback)
    neighbors = request.neighbors if request.HasField("neighbors") else _DEFAULT_NEIGHBORS
    found = engine.map_images(corpus, active, feedback, request.count or _DEFAULT_COUNT, neighbors)
    at = {point.image_id: position for position, point in enumerate(found.points)}
    links = (to_wire(it, messages.MapLink, first=at[it.first], second=at[it.second]) for it in found.links)
    return to_wire(found, messages.MapImagesResponse, links=links)


def suggest(corpus: Corpus, request: messages.SuggestLabelsRequest) -> messages.SuggestLabelsResponse:
    found = spreading.spread(corpus, from_wire(request.spreading, spreading.Spreading), withdrawing=False)
    return messages.SuggestLabelsResponse(suggestions=_suggestions(found))


def spread(context: Context, corpus: Corpus, request: messages.SpreadLabelsRequest) -> messages.SpreadLabelsResponse:
    found = spreading.spread(corpus, from_wire(request.spreading, spreading.Spreading), withdrawing=True)
    corpus.replica.admission.step_aside()
    for name, probabilities in found.items():
        writes.spread_label(context, request.collection, name, probabilities)
    return messages.SpreadLabelsResponse(suggestions=_suggestions(found))


def dictionary(corpus: Corpus, request: messages.GetDictionaryRequest) -> messages.GetDictionaryResponse:
    entries = spreading.dictionary(corpus, request.examples or _DEFAULT_TYPICAL)
    return messages.GetDictionaryResponse(entries=[to_wire(it, messages.DictionaryEntry) for it in entries])


def _suggestions(found: Mapping[str, Mapping[str, float | None]]) -> Iterator[messages.Suggestion]:
    for name, probabilities in found.items():
        for image_id, probability in probabilities.items():
            if probability is not None:
                yield messages.Suggestion(image_id=image_id, label=name, probability=probability)
