"""AND, OR, ATLEAST, NOT and MIRROR over matchers. Every leaf is scored on every candidate."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.matcher import Matcher, Matches


@dataclass(frozen=True, eq=False)
class Leaf:
    matcher: Matcher
    mirrored: bool = False  # whether its examples are mirror images


@dataclass(frozen=True)
class AtLeast:
    """The `count`-th highest score: OR has a count of 1, and AND as many as there are parts."""

    count: int
    parts: Sequence["Formula"]


@dataclass(frozen=True)
class Not:
    part: "Formula"


@dataclass(frozen=True)
class Mirror:
    """An OR of two formulas of one shape, which reports the leaves of the better one only."""

    parts: tuple["Formula", "Formula"]


Formula = Leaf | AtLeast | Not | Mirror


@dataclass(frozen=True)
class Verdict:
    """For each candidate, its score and those of the l leaves that the query names."""

    scores: Array  # (n,)
    leaf_scores: Array  # (l, n)
    boxes: Floats  # (l, n, 4), as in Matches
    mirrored: Array  # (l, n)
    wanted: Array  # (l,): false for a leaf under an odd number of NOTs


def judge(formula: Formula, matches: Mapping[Leaf, Matches]) -> Verdict:
    match formula:
        case Leaf(_, mirrored):
            found = matches[formula]
            flags = np.full((1, len(found.scores)), mirrored)
            return Verdict(found.scores, found.scores[None], found.boxes[None], flags, np.array([True]))
        case Not(part):
            inner = judge(part, matches)
            return Verdict(1 - inner.scores, inner.leaf_scores, inner.boxes, inner.mirrored, ~inner.wanted)
        case AtLeast(count, parts):
            each = [judge(part, matches) for part in parts]
            return Verdict(
                _nth_highest([one.scores for one in each], count),
                np.concatenate([one.leaf_scores for one in each]),
                np.concatenate([one.boxes for one in each]),
                np.concatenate([one.mirrored for one in each]),
                np.concatenate([one.wanted for one in each]),
            )
        case Mirror(parts):
            plain, other = (judge(part, matches) for part in parts)
            better = other.scores > plain.scores
            return Verdict(
                np.maximum(plain.scores, other.scores),
                np.where(better, other.leaf_scores, plain.leaf_scores),
                np.where(better[:, None], other.boxes, plain.boxes),
                np.where(better, other.mirrored, plain.mirrored),
                plain.wanted,
            )


def named_leaves(formula: Formula) -> list[list[Leaf]]:
    """For each leaf that the query names, the forms that it takes under MIRROR."""
    match formula:
        case Leaf():
            return [[formula]]
        case Not(part):
            return named_leaves(part)
        case AtLeast(_, parts):
            return [forms for part in parts for forms in named_leaves(part)]
        case Mirror((plain, other)):
            return [ours + theirs for ours, theirs in zip(named_leaves(plain), named_leaves(other), strict=True)]


def all_leaves(formula: Formula) -> list[Leaf]:
    return [leaf for forms in named_leaves(formula) for leaf in forms]


def wanted_leaves(formula: Formula, wanted: bool = True) -> Iterator[Leaf]:
    """Those that raise the score by being found. Only they propose."""
    match formula:
        case Leaf():
            yield from [formula] if wanted else []
        case Not(part):
            yield from wanted_leaves(part, not wanted)
        case _:
            for part in formula.parts:
                yield from wanted_leaves(part, wanted)


def with_leaves(formula: Formula, changes: Mapping[Leaf, Leaf]) -> Formula:
    match formula:
        case Leaf():
            return changes.get(formula, formula)
        case Not(part):
            return Not(with_leaves(part, changes))
        case _:
            return replace(formula, parts=tuple(with_leaves(part, changes) for part in formula.parts))  # type: ignore[arg-type]


def best_case(formula: Formula, extreme: Callable[[Leaf, bool], Array | float], wanted: bool = True) -> Array:
    """The highest score, given the most that each wanted leaf scores and the least that each other one does.

    Those may be one number for all images, or one for each.
    """
    match formula:
        case Leaf():
            return np.asarray(extreme(formula, wanted))
        case Not(part):
            return 1 - best_case(part, extreme, not wanted)
        case _:
            count = formula.count if isinstance(formula, AtLeast) else 1
            return _nth_highest([best_case(part, extreme, wanted) for part in formula.parts], count)


def _nth_highest(scores: list[Array], count: int) -> Array:
    if count in (1, len(scores)):
        return reduce(np.maximum if count == 1 else np.minimum, scores)
    return np.sort(np.broadcast_arrays(*scores), axis=0)[-count]
