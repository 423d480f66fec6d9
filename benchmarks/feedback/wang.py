"""Users of Wang's 1,000 photos, where photo N is in category N // 100 and its id is N."""

from collections.abc import Callable
from itertools import count, pairwise

import numpy as np

from coloseek import Choice, Client, ImageUpdate, Label, similar, stored
from coloseek.types.hits import SURE_SCORE
from coloseek_engine.arrays import Floats

IMAGES, _CATEGORY = 1_000, 100
_SCREENS, _SCREEN = 5, 20
_TARGET_SCREEN, _ERRORS = 9, 0.2
_LABELLED = 5

# The level that a user gives to an image that is, or is not, of the category.
JUDGES: dict[str, Callable[[bool], int]] = {
    "no feedback": lambda right: 0,
    "marks only what is right": lambda right: 2 if right else 0,
    "marks only what is wrong": lambda right: 0 if right else -2,
    "marks both": lambda right: 2 if right else -2,
}


def report_similar(client: Client, first: int) -> None:
    starts = range(first, IMAGES, 10)
    answers = [client.search(similar(stored(str(it))), 2 * _CATEGORY, exclude=[str(it)]).hits for it in starts]
    kinds = np.array([[int(hit.image_id) // _CATEGORY for hit in hits] for hits in answers]).T
    right = kinds == np.array(starts) // _CATEGORY
    sure = np.array([[hit.score >= SURE_SCORE for hit in hits] for hits in answers]).T
    print(f"precision at {_SCREEN}: {right[:_SCREEN].mean():.3f}")
    recall = right[sure].sum() / len(starts) / (_CATEGORY - 1)
    print(f"from 0.5: precision {right[sure].mean():.3f}, recall {recall:.3f}")


def seek_category(client: Client, start: int, judge: Callable[[bool], int]) -> float:
    """The start is an example, and counts as found only when it is shown."""
    right: dict[str, bool] = {}
    for _ in range(_SCREENS):
        judgements = {image_id: judge(verdict) for image_id, verdict in right.items()}
        hits = client.search(similar(stored(str(start))), _SCREEN, judgements=judgements, exclude=right).hits
        right |= {hit.image_id: int(hit.image_id) // _CATEGORY == start // _CATEGORY for hit in hits}
    return sum(right.values()) / _CATEGORY


def seek_target(client: Client, target: int, distances: Floats) -> int:
    """The screen that shows the target counts. A user who errs picks any image but the closest."""
    chance = np.random.default_rng(target)
    choices: list[Choice] = []
    for screens in count(1):
        shown = [hit.image_id for hit in client.search(goal="target", choices=choices, top=_TARGET_SCREEN).hits]
        if str(target) in shown:
            return screens
        closest, *others = sorted(shown, key=lambda image_id: distances[int(image_id)])
        choices.append(Choice(shown, others[chance.integers(len(others))] if chance.random() < _ERRORS else closest))
    raise AssertionError


def report_spreading(client: Client, first: int) -> None:
    given = {str(number): str(number // _CATEGORY) for number in range(first, IMAGES, _CATEGORY // _LABELLED)}
    client.update(ImageUpdate(image_id, labels=[Label(name)]) for image_id, name in given.items())
    try:
        found = client.spread_labels(min_probability=0.1)
    finally:
        client.update(ImageUpdate(image_id, remove_labels=[name]) for image_id, name in given.items())
    chances = np.array([it.probability for it in found])
    right = np.array([int(it.image_id) // _CATEGORY == int(it.label) for it in found])
    sure = right[chances >= 0.5]
    print(f"from 0.5: precision {sure.mean():.3f}, recall {sure.sum() / (IMAGES - len(given)):.3f}")
    for low, high in pairwise([0.1, 0.3, 0.5, 0.7, 0.9, 1]):
        inside = right[(low <= chances) & (chances < high)]
        print(f"probability {low} to {high}: {inside.sum()} of {len(inside)} are right")
