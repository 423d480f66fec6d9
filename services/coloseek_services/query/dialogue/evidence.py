"""What a dialogue has said so far, as vectors with levels and as weights of the feature's parts."""

from collections.abc import Iterator, Sequence

import numpy as np

from coloseek.errors import about
from coloseek.v1.query_pb2 import Example
from coloseek_engine.arrays import Array, Floats
from coloseek_engine.channels.features.vectors import PARTS
from coloseek_engine.feedback.likeness import learn_weights
from coloseek_engine.imaging.reflection import Reflection
from coloseek_services.query.dialogue import limits
from coloseek_services.query.dialogue.history import History, stacked, vectors_of
from coloseek_services.query.dialogue.turn import Turn
from coloseek_services.query.examples import example_weights
from coloseek_services.query.formulas import build_formula
from coloseek_services.query.similarity import read_rows

_SEEDS, _SEED_LEVEL = 5, 0.4  # the query's best hits stand in for it until something is approved
_LEAST_LEVEL = 0.05


def weights_from(history: History) -> Floats:
    judged = history.judgements[-limits.JUDGEMENTS_USED :]
    firsts = stacked(history.vectors[it.first] for it in history.pairs)
    seconds = stacked(history.vectors[it.second] for it in history.pairs)
    return learn_weights(
        stacked(history.vectors[it.image_id] for it in judged),
        np.array([it.level / 2 for it in judged]),
        np.stack([firsts, seconds], axis=1),
        np.array([it.apart for it in history.pairs], bool),
    )


def named_weights(weights: Floats) -> dict[str, float]:
    return dict(zip(PARTS, weights.tolist(), strict=True))


def evidence(turn: Turn) -> tuple[Array, Floats]:
    """The vectors and levels of all that speaks for and against: the judgements first, then the query."""
    known = list(_judged(turn))
    known += _examples(turn)
    if not any(level > 0 for _, level in known):
        known += [(vector, _SEED_LEVEL) for vector in _seeds(turn)]
    return stacked(vector for vector, _ in known), np.array([level for _, level in known])


def _judged(turn: Turn) -> Iterator[tuple[Array, float]]:
    boxes_left = limits.BOXES_USED
    for judgement in reversed(turn.history.judgements[-limits.JUDGEMENTS_USED :]):
        vector = turn.history.vectors[judgement.image_id]
        if judgement.HasField("box") and boxes_left:
            boxes_left -= 1
            with about(f"the judgement of {judgement.image_id!r}"):
                (vector,) = _described(turn, [Example(image_id=judgement.image_id, box=judgement.box)])
        yield vector, judgement.level / 2


def _examples(turn: Turn) -> Iterator[tuple[Array, float]]:
    if turn.roles.leaves and not turn.roles.has_conditions and not turn.request.query.HasField("similar"):
        build_formula(turn.request.query, turn.reader, None, turn.corpus.deadline)  # no shard will check it
    for leaf in turn.roles.of_kind("similar").values():
        for examples, sign in (leaf.similar.examples, 1), (leaf.similar.unlike, -1):
            if examples or sign > 0:
                weights = example_weights(examples)
                for vector, weight in zip(_described(turn, examples), weights, strict=True):
                    if weight:
                        yield vector, sign * max(weight / max(weights), _LEAST_LEVEL)


def _described(turn: Turn, examples: Sequence[Example]) -> list[Array]:
    assert turn.corpus.model
    return [row(turn.corpus.model, Reflection())["vector"] for row in read_rows(examples, turn.reader)]


def _seeds(turn: Turn) -> list[Array]:
    if not turn.roles.starts:
        together = [it for pair in turn.history.pairs if not pair.apart for it in (pair.first, pair.second)]
        return [turn.history.vectors[it] for it in dict.fromkeys(together[-limits.JUDGEMENTS_USED :])]
    request = turn.plain()
    request.top, request.min_score, request.occurrences = _SEEDS, 0, False
    request.exclude_ids[:] = sorted(turn.history.rejected)
    return list(vectors_of(turn.corpus, (hit.image_id for hit in turn.corpus.search(request).hits)).values())
