"""Rounds of category search, and of associative search, which also learns what counts as alike."""

from coloseek.errors import InvalidInputError
from coloseek.v1.feedback_pb2 import Learned
from coloseek.v1.query_service_pb2 import SearchResponse
from coloseek_engine.arrays import Floats
from coloseek_engine.feedback.category import Estimate, agreement
from coloseek_engine.feedback.likeness import EVEN
from coloseek_services.query.dialogue.evidence import evidence, named_weights, weights_from
from coloseek_services.query.dialogue.turn import Turn, counted

_ENOUGH = 5  # judgements of each kind, for their agreement to mean something


def category_round(turn: Turn) -> SearchResponse:
    return _round(turn, EVEN)


def associative_round(turn: Turn) -> SearchResponse:
    weights = weights_from(turn.history)
    reply = _round(turn, weights)
    if (weights != 1).any():
        ranked = sorted(reply.learned.weights.items(), key=lambda pair: -pair[1])
        reply.learned.summary += f" Weights: {', '.join(f'{name} {weight:.1f}' for name, weight in ranked)}."
    return reply


def _round(turn: Turn, weights: Floats) -> SearchResponse:
    history, learned = turn.history, Learned(weights=named_weights(weights))
    if not (history.judgements or history.pairs or history.missing or turn.roles.leaves):
        raise InvalidInputError("the search needs a query or a judgement to start from")
    if turn.roles.leaves and not history.judgements and (weights == 1).all():
        reply, learned.summary = turn.page(turn.plain()), "Nothing is judged yet, so the query alone ranks."
    else:
        vectors, levels = evidence(turn)
        reply = turn.page(turn.guided(Estimate.fit(vectors, levels, weights)))
        turn.explain(reply)
        relevant = sum(it.level > 0 for it in history.judgements)
        irrelevant = len(history.judgements) - relevant
        learned.summary = f"Learned from {relevant:,} relevant and {counted(irrelevant, 'irrelevant image')}"
        learned.summary += f" and {counted(len(history.pairs), 'pair')}." if history.pairs else "."
        if min(relevant, irrelevant) >= _ENOUGH:
            learned.agreement = agreement(vectors, levels, weights)
            learned.summary += f" It tells {learned.agreement:.0%} of them right from the others."
    reply.learned.CopyFrom(learned)
    return reply
