"""Answering MapImages."""

from coloseek.limits import check_limit
from coloseek.v1.feedback_pb2 import MapImagesRequest, MapImagesResponse
from coloseek_engine.deadline import Deadline
from coloseek_engine.feedback.layout import lay_out, neighbor_links
from coloseek_engine.feedback.likeness import distances
from coloseek_services.query.calls.searches import Searcher
from coloseek_services.query.dialogue import limits
from coloseek_services.query.dialogue.active import sample
from coloseek_services.query.dialogue.evidence import named_weights, weights_from
from coloseek_services.query.dialogue.given import probabilities_of
from coloseek_services.query.dialogue.history import read_history, stacked, vectors_of

_DEFAULT_COUNT, _DEFAULT_NEIGHBORS = 100, 2


def map_images(searcher: Searcher, request: MapImagesRequest, deadline: Deadline) -> MapImagesResponse:
    neighbors = request.neighbors if request.HasField("neighbors") else _DEFAULT_NEIGHBORS
    check_limit(request.count, limits.MAX_MAP, "images on one map")
    check_limit(neighbors, limits.MAX_NEIGHBORS, "links from one image")
    with searcher.turn(request.collection, deadline) as (corpus, _):
        history = read_history(request.feedback, corpus)
        weights = weights_from(history)
        found = vectors_of(corpus, sample(corpus, request.active, request.count or _DEFAULT_COUNT).ids)
        reply = MapImagesResponse(weights=named_weights(weights))
        if not found:
            return reply
        vectors, labels = stacked(found.values()), corpus.labels(found)
        apart = distances(vectors, vectors, weights)
        apart = (apart + apart.T) / 2
        positions = {image_id: position for position, image_id in enumerate(found)}
        dragged = [
            (positions[it.first], positions[it.second], it.apart)
            for it in history.pairs
            if it.first in positions and it.second in positions
        ]
        for image_id, (x, y) in zip(found, lay_out(apart, dragged).tolist(), strict=True):
            reply.points.add(image_id=image_id, x=x, y=y, labels=probabilities_of(labels.get(image_id, [])))
        for first, second in neighbor_links(apart, neighbors).tolist():
            reply.links.add(first=first, second=second, similarity=max(1 - apart[first, second] ** 2 / 2, 0))
        return reply
