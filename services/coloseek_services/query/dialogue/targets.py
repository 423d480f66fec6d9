"""A round of target search."""

import numpy as np

from coloseek.limits import DEFAULT_TOP, check_limit
from coloseek.v1.query_service_pb2 import SearchResponse
from coloseek_engine.feedback.category import Estimate
from coloseek_engine.feedback.target import Posterior, next_screen, probabilities, remaining_candidates
from coloseek_services.query.dialogue import limits
from coloseek_services.query.dialogue.evidence import evidence, named_weights
from coloseek_services.query.dialogue.history import stacked, vectors_of
from coloseek_services.query.dialogue.turn import MORE, Turn, counted

_SAMPLE = 256


def target_round(turn: Turn) -> SearchResponse:
    """The hits are the next screen, or at the finish the most probable images. Their scores are probabilities."""
    top = turn.request.top or DEFAULT_TOP
    check_limit(top, limits.MAX_SCREEN, "images on one screen")
    posterior = _posterior(turn)
    request = turn.guided(posterior)
    request.top, request.min_score = _SAMPLE + 1, 0
    reply = turn.page(request)
    sample = {hit.image_id: hit for hit in reply.hits[:_SAMPLE]}
    next_score = reply.hits[_SAMPLE].score if len(reply.hits) > _SAMPLE else None
    vectors, learned = vectors_of(turn.corpus, sample), reply.learned
    learned.weights.update(named_weights(posterior.weights))
    learned.summary, ids, screen = "No image is left to show.", list(vectors), []
    if ids:
        own, standing_for = probabilities(posterior.log_weights(stacked(vectors.values())), next_score)
        if turn.finish:
            chosen = np.argsort(-own, kind="stable")[:top]
        else:
            chosen = next_screen(stacked(vectors.values()), own, standing_for, top)
        for position in chosen.tolist():
            screen.append(sample[ids[position]])
            screen[-1].score = own[position]
        learned.best_id, learned.best_probability = ids[own.argmax()], own.max()
        learned.candidates = remaining_candidates(own, standing_for)
        learned.summary = (
            f"After {counted(len(turn.history.choices), 'choice')}, the doubt is that among"
            f" {counted(round(learned.candidates), 'image')}. The likeliest has a chance of {own.max():.1%}."
        )
    del reply.hits[:]
    reply.hits.extend(sorted(screen, key=lambda hit: (-hit.score, hit.image_id)))
    reply.next_page_token = MORE if len(ids) > len(screen) else ""
    turn.explain(reply)
    return reply


def _posterior(turn: Turn) -> Posterior:
    screens: list[list[str]] = []
    for choice in reversed(turn.history.choices):
        if sum(map(len, screens)) + len(choice.shown) <= limits.SHOWN_USED:
            screens.append([choice.closest, *(it for it in choice.shown if it != choice.closest)])
    prior = Estimate.fit(*evidence(turn))
    shown = stacked(turn.history.vectors[image_id] for screen in screens for image_id in screen)
    sizes = np.array([len(screen) for screen in screens], np.float32)
    return Posterior(shown, sizes, prior.centers, prior.coefficients, prior.weights)
