"""A request's feedback, checked, and set against what is searchable now."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from coloseek.errors import InvalidInputError, about
from coloseek.limits import MAX_SIDE, check_limit
from coloseek.types.boxes import check_inside
from coloseek.v1.feedback_pb2 import Choice, Feedback, Judgement, Pair, Statistics
from coloseek.wire import box_from_wire
from coloseek.wire.feedback import check_level
from coloseek_engine.arrays import Array
from coloseek_engine.channels.features.vectors import DIMENSIONS
from coloseek_services.query.calls import validation
from coloseek_services.query.cluster.corpus import Corpus
from coloseek_services.query.dialogue import limits


@dataclass(frozen=True)
class History:
    judgements: list[Judgement]  # none of level 0
    choices: list[Choice]  # only those that compare two images or more
    pairs: list[Pair]
    vectors: dict[str, Array]
    missing: list[str]
    shown: set[str]

    @property
    def rejected(self) -> set[str]:
        """The images of which nothing good was said."""
        return {it.image_id for it in self.judgements} - {it.image_id for it in self.judgements if it.level > 0}

    def statistics(self, excluded: Iterable[str]) -> Statistics:
        relevant = sum(it.level > 0 for it in self.judgements)
        return Statistics(
            relevant=relevant,
            irrelevant=len(self.judgements) - relevant,
            choices=len(self.choices),
            pairs=len(self.pairs),
            seen=len({*self.vectors, *self.missing, *excluded}),
        )


def read_history(feedback: Feedback, corpus: Corpus) -> History:
    _check(feedback)
    shown = [image_id for choice in feedback.choices for image_id in choice.shown]
    paired = [image_id for pair in feedback.pairs for image_id in (pair.first, pair.second)]
    named = dict.fromkeys([*(it.image_id for it in feedback.judgements), *shown, *paired])
    for image_id in named:
        validation.check_id(image_id)
    vectors, latest = vectors_of(corpus, named), dict[tuple[str, bytes], Judgement]()
    for judgement in feedback.judgements:
        key = judgement.image_id, judgement.box.SerializeToString()
        latest.pop(key, None)
        latest[key] = judgement
    choices = [
        Choice(shown=[it for it in dict.fromkeys(choice.shown) if it in vectors], closest=choice.closest)
        for choice in feedback.choices
    ]
    pairs = {frozenset([it.first, it.second]): it for it in feedback.pairs}
    return History(
        [it for it in latest.values() if it.level and it.image_id in vectors],
        [it for it in choices if it.closest in vectors and len(it.shown) > 1],
        [pair for ids, pair in pairs.items() if ids <= vectors.keys()],
        vectors,
        [image_id for image_id in named if image_id not in vectors],
        set(shown),
    )


def vectors_of(corpus: Corpus, ids: Iterable[str]) -> dict[str, Array]:
    """In the order of `ids`, without those that are not searchable."""
    listed = list(ids)
    rows = corpus.features(listed) if listed else {}
    return {image_id: rows[image_id]["vector"] for image_id in listed if image_id in rows}


def stacked(vectors: Iterable[Array]) -> Array:
    """(n, d), also if there are none."""
    return np.array(list(vectors), np.int8).reshape(-1, DIMENSIONS)


def check_choices(choices: Sequence[Choice]) -> None:
    for choice in choices:
        check_limit(len(choice.shown), limits.MAX_SCREEN, "images on one screen")
        if choice.closest and choice.closest not in choice.shown:
            raise InvalidInputError(f"the picked image {choice.closest!r:.80} is not among those shown with it")


def _check(feedback: Feedback) -> None:
    check_limit(len(feedback.judgements), limits.MAX_JUDGEMENTS, "judgements")
    check_limit(len(feedback.choices), limits.MAX_CHOICES, "choices")
    check_limit(len(feedback.pairs), limits.MAX_PAIRS, "pairs")
    check_choices(feedback.choices)
    for judgement in feedback.judgements:
        check_level(judgement.image_id, judgement.level)
        if judgement.HasField("box"):
            with about(f"the judgement of {judgement.image_id!r:.80}"):
                check_inside(box_from_wire(judgement.box), MAX_SIDE, MAX_SIDE)
    for pair in feedback.pairs:
        if pair.first == pair.second:
            raise InvalidInputError(f"a pair needs two images, not {pair.first!r:.80} twice")
