"""One turn of a dialogue: what the user has said so far, and the part that each leaf of the query plays in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from coloseek.errors import InvalidInputError, about
from coloseek.limits import MAX_SIDE, check_limit
from coloseek.query.tree import ExampleLeaf, Leaf, Query, walk
from coloseek.types.boxes import check_inside
from coloseek.types.feedback import Choice, Goal, Pair, check_level
from coloseek.types.hits import LeafMatch
from coloseek.types.labels import Label, LabelCount
from coloseek_engine.arrays import Array, Floats
from coloseek_engine.channels.features.vectors import DIMENSIONS
from coloseek_engine.feedback.lessons import Lesson, Mark
from coloseek_engine.feedback.likeness import PARTS, learn_weights
from coloseek_engine.feedback.steering import steered
from coloseek_engine.model import Model
from coloseek_engine.search.default_vector import default_vectors
from coloseek_engine.search.leaves import Sources
from coloseek_engine.search.requests import Answer, Request

MAX_JUDGEMENTS, MAX_CHOICES, MAX_PAIRS = 1_000, 100, 1_000
MAX_SCREEN = 64  # images in one choice, and groups in one overview
JUDGEMENTS_USED = 400  # the latest; the cost of fitting grows with the cube


class Corpus(Sources, Protocol):
    """A whole collection, however it is divided."""

    @property
    def model(self) -> Model | None: ...

    def search(self, request: Request, lesson: Lesson | None = None) -> Answer: ...

    def labels(self, ids: Iterable[str]) -> dict[str, Sequence[Label]]:
        """Of those that are searchable."""

    def labelled(self, per_label: int, *, spread: bool = False) -> dict[str, Sequence[Label]]:
        """Of each name, the `per_label` images of lowest hash, in that order, with the labels they were chosen for."""

    def label_counts(self) -> list[LabelCount]: ...


@dataclass(frozen=True)
class Feedback:
    """All that the user has said, oldest first."""

    goal: Goal | None = None
    judgements: tuple[Mark, ...] = ()
    choices: tuple[Choice, ...] = ()
    pairs: tuple[Pair, ...] = ()
    finish: bool = False

    def __post_init__(self) -> None:
        check_limit(len(self.judgements), MAX_JUDGEMENTS, "judgements")
        check_limit(len(self.choices), MAX_CHOICES, "choices")
        check_limit(len(self.pairs), MAX_PAIRS, "pairs")
        check_choices(self.choices)
        for mark in self.judgements:
            check_level(mark.image_id, mark.level)
            if mark.box:
                with about(f"the judgement of {mark.image_id!r:.80}"):
                    check_inside(mark.box, MAX_SIDE, MAX_SIDE)
        for pair in self.pairs:
            if pair.first == pair.second:
                raise InvalidInputError(f"a pair needs two images, not {pair.first!r:.80} twice")

    @property
    def shown(self) -> list[str]:
        return [image_id for choice in self.choices for image_id in choice.shown]

    @property
    def named(self) -> list[str]:
        paired = (image_id for pair in self.pairs for image_id in (pair.first, pair.second))
        return list(dict.fromkeys([*(it.image_id for it in self.judgements), *self.shown, *paired]))


class History:
    """Feedback, set against what is searchable now."""

    def __init__(self, feedback: Feedback, corpus: Corpus) -> None:
        self.vectors = vectors = vectors_of(corpus, feedback.named)
        self.missing = [image_id for image_id in feedback.named if image_id not in vectors]
        latest: dict[object, Mark] = {}
        for mark in feedback.judgements:
            latest.pop((mark.image_id, mark.box), None)
            latest[mark.image_id, mark.box] = mark
        self.judgements = [it for it in latest.values() if it.level and it.image_id in vectors]
        self.approved = {it.image_id for it in self.judgements if it.level > 0}
        self.rejected = {it.image_id for it in self.judgements} - self.approved  # nothing good was said of them
        self.relevant = sum(it.level > 0 for it in self.judgements)
        self.irrelevant = len(self.judgements) - self.relevant
        # The screens that compare two images or more, each with its pick first.
        screens = ([it.closest, *it.shown] for it in feedback.choices if it.closest in vectors)
        self.screens = [left for ids in screens if len(left := [it for it in dict.fromkeys(ids) if it in vectors]) > 1]
        pairs = {frozenset([it.first, it.second]): it for it in feedback.pairs}
        self.pairs = [pair for ids, pair in pairs.items() if ids <= vectors.keys()]

    def weights(self) -> Floats:
        """(parts,): how much each part of the feature counts, by the judgements and pairs. They average 1."""
        judged = self.judgements[-JUDGEMENTS_USED:]
        firsts = stacked(self.vectors[it.first] for it in self.pairs)
        seconds = stacked(self.vectors[it.second] for it in self.pairs)
        return learn_weights(
            stacked(self.vectors[it.image_id] for it in judged),
            np.array([it.level / 2 for it in judged]),
            np.stack([firsts, seconds], axis=1),
            np.array([it.apart for it in self.pairs], bool),
        )


class Roles:
    """Leaves go by their number in a hit."""

    def __init__(self, query: Query | None) -> None:
        visits = [] if query is None else list(walk(query))
        wanted = {number: it.leaf for number, it in enumerate(visits) if it.wanted}
        ranking = {number for number, it in enumerate(visits) if it.leaf.traits.ranks}
        self.leaves, self.ranks = len(visits), bool(ranking)
        self.looks = _playing("look", wanted)
        self.things = _playing("thing", {number: _boxed(leaf) for number, leaf in wanted.items()})
        # What is learned stands in for the looks, or else for the things. Beside other leaves that rank, for none.
        replaceable = self.looks or _playing("thing", wanted)
        self.replaced = tuple(replaceable) if ranking <= replaceable.keys() else ()
        self.has_conditions = len(ranking.union(self.replaced)) < self.leaves


@dataclass(frozen=True)
class Turn:
    corpus: Corpus
    request: Request  # excluding what the feedback rules out
    goal: Goal
    history: History
    roles: Roles
    finish: bool

    @classmethod
    def of(cls, corpus: Corpus, request: Request, feedback: Feedback) -> "Turn":
        roles = Roles(request.query)
        goal = _goal(feedback, roles)
        history = History(feedback, corpus)
        excluded = (*request.exclude_ids, *history.rejected, *feedback.shown)
        query = None if request.query is None else steered(request.query, history.judgements, corpus)
        return cls(corpus, replace(request, query=query, exclude_ids=excluded), goal, history, roles, feedback.finish)

    def guided(self, lesson: Lesson, request: Request) -> Answer:
        """The ranking by a guide. Its hits have no leaves until they are `explained`."""
        query = request.query if self.roles.has_conditions or lesson.sway else None
        replaced = () if lesson.sway else self.roles.replaced
        return self.corpus.search(replace(request, query=query), replace(lesson, replaced=replaced))

    def look_at(self, ids: Sequence[str], query: Query | None, occurrences: bool = False) -> Answer:
        """How a query fares on these images, whatever the filters say."""
        partial = self.request.allow_partial
        return self.corpus.search(Request(query, len(ids), (), tuple(ids), (), 0, occurrences, partial))

    def explained(self, answer: Answer) -> Answer:
        """Gives the hits of a guided search the boxes and leaves that the query has on them."""
        if self.request.query in self.roles.looks.values():
            leaves = (replace(hit, leaves=(LeafMatch(hit.score, hit.box),)) for hit in answer.hits)
            return replace(answer, hits=tuple(leaves))
        if not (self.roles.leaves and answer.hits):
            return answer
        seen = self.look_at(answer.ids, self.request.query, self.request.occurrences)
        found = {hit.image_id: hit for hit in seen.hits}
        hits = tuple(replace(found.get(hit.image_id, hit), score=hit.score) for hit in answer.hits)
        return replace(answer, hits=hits, rejections=seen.rejections, complete=answer.complete and seen.complete)


def vectors_of(corpus: Corpus, ids: Iterable[str]) -> dict[str, Array]:
    """The (d,) int8 default vectors, in the order of `ids`, without the images that are not searchable."""
    listed = list(ids)
    rows = corpus.features(listed) if listed else {}
    return {image_id: default_vectors(rows[image_id]) for image_id in listed if image_id in rows}


def stacked(vectors: Iterable[Array]) -> Array:
    """(n, d) int8, also if there are none."""
    return np.array(list(vectors) or np.empty((0, DIMENSIONS)), np.int8)


def named_weights(weights: Floats) -> dict[str, float]:
    return dict(zip(PARTS, weights.tolist(), strict=False))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def check_choices(choices: Sequence[Choice]) -> None:
    for choice in choices:
        check_limit(len(choice.shown), MAX_SCREEN, "images on one screen")
        if choice.closest and choice.closest not in choice.shown:
            raise InvalidInputError(f"the picked image {choice.closest!r:.80} is not among those shown with it")


def _goal(feedback: Feedback, roles: Roles) -> Goal:
    by_query: Goal = "object" if roles.things and not roles.looks else "category"
    goal = feedback.goal or ("target" if feedback.choices else "associative" if feedback.pairs else by_query)
    if feedback.choices and goal != "target":
        raise InvalidInputError(f"choices belong to target search, not to {goal} search")
    if feedback.pairs and goal != "associative":
        raise InvalidInputError(f"pairs belong to associative search, not to {goal} search")
    return goal


def _playing(role: str, leaves: dict[int, Leaf]) -> dict[int, ExampleLeaf]:
    return {number: it for number, it in leaves.items() if isinstance(it, ExampleLeaf) and it.traits.role == role}


def _boxed(leaf: Leaf) -> Leaf:
    """The leaf that gives this one its box: itself, or the first one inside it."""
    return next(it.leaf for it in walk(leaf, nested=True) if not it.leaf.parts)
