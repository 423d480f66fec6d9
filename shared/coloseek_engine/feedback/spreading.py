"""Learning from the labels that users gave: spreading them to similar images, and the visual dictionary."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from coloseek.errors import InvalidInputError, NotFoundError
from coloseek.limits import MAX_LISTED_IDS, MAX_TOP, check_limit
from coloseek.types.feedback import DictionaryEntry
from coloseek.types.hits import SURE_SCORE, Hit
from coloseek.types.labels import Label, label_name, lineage, probabilities_of
from coloseek_engine.feedback.category import Estimate, fit_label
from coloseek_engine.feedback.dialogue import Corpus, stacked, vectors_of
from coloseek_engine.feedback.grouping import representatives
from coloseek_engine.feedback.lessons import Lesson
from coloseek_engine.feedback.overview import ActiveSet, whole
from coloseek_engine.search.mistakes import nearest_label
from coloseek_engine.search.requests import Request, id_hashes

MAX_TYPICAL = 32
_DEFAULT_TOP = 1_000
_FOR, _AGAINST = 150, 250  # the labelled images that one label is learned from
_OTHER_LEVEL = -0.5  # an image that has only other labels probably does not deserve this one
_EVERY = 2**32 - 1


@dataclass(frozen=True)
class Spreading:
    labels: tuple[str, ...] = ()  # every given one if empty
    active: ActiveSet = field(default_factory=ActiveSet)
    min_probability: float = SURE_SCORE
    top: int = 0  # images for each label; 0 is the default

    def __post_init__(self) -> None:
        if not 0 <= self.min_probability <= 1:
            raise InvalidInputError(f"min_probability is from 0 to 1, not {self.min_probability:g}")
        check_limit(self.top, MAX_LISTED_IDS, "images for one label")


class _Given:
    """The labels that were not spread, each also under the names above it. Images are in the order of their hashes."""

    def __init__(self, labelled: Mapping[str, Sequence[Label]]) -> None:
        self.labels = {key: probabilities_of(it for it in found if not it.spread) for key, found in labelled.items()}
        self.probabilities: dict[str, dict[str, float]] = {}  # by name and id
        for image_id, found in self.labels.items():
            for name, probability in found.items():
                # Not being a cat says nothing about being an animal.
                for upper in lineage(name) if probability >= SURE_SCORE else [name]:
                    stated = self.probabilities.setdefault(upper, {})
                    stated[image_id] = max(stated.get(image_id, 0), probability)

    def members(self, name: str) -> list[str]:
        return [image_id for image_id, it in self.probabilities.get(name, {}).items() if it >= SURE_SCORE]


def spread(corpus: Corpus, asked: Spreading, withdrawing: bool) -> dict[str, dict[str, float | None]]:
    """By label and id, the probabilities that the active images deserve, the highest first.

    If `withdrawing`, the active images that a label was spread to before and is not now follow, with None.
    """
    labelled = corpus.labelled(_EVERY, spread=True)
    before = defaultdict[str, list[str]](list)
    for image_id, labels in labelled.items():
        for name in {label.name for label in labels if label.spread}:
            before[name].append(image_id)
    given = _Given(labelled)
    names = sorted(set(map(label_name, asked.labels)))
    for name in names:
        if name not in given.probabilities and name not in before:
            hint = f"; did you mean {nearest!r}?" if (nearest := nearest_label(name, given.probabilities)) else ""
            raise NotFoundError(f"no image has the label {name!r} to spread{hint}")
    active = _with_zoom(corpus, asked.active)
    result: dict[str, dict[str, float | None]] = {}
    for name in names or sorted(set(before).union(*given.labels.values())):
        result[name] = found = dict[str, float | None](_suggestions(corpus, active, given, name, asked))
        if withdrawing:
            found |= {it: None for it in _among(corpus, active, before[name]) if it not in found}
    return result


def dictionary(corpus: Corpus, examples: int) -> Iterator[DictionaryEntry]:
    """Each given label, with up to that many images that together stand for it."""
    check_limit(examples, MAX_TYPICAL, "typical images of one label")
    given = _Given(corpus.labelled(_FOR))
    counts = {it.name: it.images - it.spread for it in corpus.label_counts()}
    for name in sorted(given.probabilities):
        if found := vectors_of(corpus, given.members(name)[:_FOR]):
            medoids, _ = representatives(stacked(found.values()), examples)
            yield DictionaryEntry(name, counts.get(name, 0), [list(found)[it] for it in medoids])


def _suggestions(
    corpus: Corpus, active: Request, given: _Given, name: str, asked: Spreading
) -> Iterator[tuple[str, float]]:
    if given.members(name):
        stated, top = given.probabilities[name], asked.top or _DEFAULT_TOP
        excluded = (*active.exclude_ids, *stated)[:MAX_LISTED_IDS]
        request = replace(active, top=top, min_score=asked.min_probability, exclude_ids=excluded)
        hits = _pages(corpus, request, Lesson(estimate=_estimate(corpus, given, name)))
        yield from ((hit.image_id, hit.score) for hit in hits if hit.image_id not in stated)


def _estimate(corpus: Corpus, given: _Given, name: str) -> Estimate:
    stated = given.probabilities[name]
    above = set(lineage(name))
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


def _pages(corpus: Corpus, request: Request, lesson: Lesson) -> Iterator[Hit]:
    """The request's `top` may be more than one search returns."""
    left, earlier = request.top, b""
    while left:
        answer = whole(corpus.search(replace(request, top=min(left, MAX_TOP), earlier=earlier), lesson))
        yield from answer.hits
        left = left - len(answer.hits) if answer.more else 0
        earlier = earlier + id_hashes(answer.ids).tobytes()


def _with_zoom(corpus: Corpus, active: ActiveSet) -> Request:
    """A search has one guide, so a zoom is turned into a list of its members."""
    request = active.request(corpus)
    if not active.zoom:
        return request
    ids = tuple(hit.image_id for hit in _pages(corpus, replace(request, top=MAX_LISTED_IDS + 1), active.zoomed(corpus)))
    check_limit(len(ids), MAX_LISTED_IDS, "images in a group that labels spread in")
    return Request(only=ids)


def _among(corpus: Corpus, active: Request, ids: list[str]) -> list[str]:
    """Those of the ids that are active."""
    if active == Request(top=active.top):
        return ids
    only = tuple(ids if active.only is None else set(ids).intersection(active.only))
    return [
        hit.image_id for hit in _pages(corpus, replace(active, only=only, top=len(only)), ActiveSet().zoomed(corpus))
    ]
