"""The matcher for `like`."""

from collections.abc import Sequence

import numpy as np

from coloseek.arrays import Array, Floats
from coloseek.index.segment import RowMask
from coloseek.model.model import Model
from coloseek.search.like.evidence import gather_evidence
from coloseek.search.like.example import Example, prepare
from coloseek.search.like.proposal import promise
from coloseek.search.like.verdict import log_odds
from coloseek.search.matcher import Candidates, Matches, best_rows
from coloseek.search.snapshot import Snapshot


class LikeMatcher:
    """Several examples are views of one thing: an image needs to show only one of them."""

    def __init__(self, model: Model, examples: Sequence[Example]) -> None:
        heaviest = max(example.weight for example in examples)
        counted = [example for example in examples if example.weight > 0]
        self.examples = [prepare(model, example.pixels) for example in counted]
        self.weights = np.array([example.weight / heaviest for example in counted])

    def propose(self, snapshot: Snapshot, allowed: RowMask, limit: int) -> Candidates:
        if np.count_nonzero(allowed) <= limit:
            return np.flatnonzero(allowed)
        promises = np.array([promise(example, snapshot, allowed, limit) for example in self.examples])
        return best_rows(self.weights @ promises, allowed, limit)

    def score(self, snapshot: Snapshot, candidates: Candidates) -> Matches:
        odds, boxes = (
            np.empty((len(candidates), len(self.examples))),
            np.empty((len(candidates), len(self.examples), 4), np.float32),
        )
        for number, candidate in enumerate(candidates):
            segment, row = snapshot.locate(candidate)
            for view, example in enumerate(self.examples):
                poses, evidence = gather_evidence(example, segment, row)
                verdicts = log_odds(evidence)
                best = verdicts.argmax()
                odds[number, view], boxes[number, view] = (
                    verdicts[best],
                    pose_box(poses[best], example.pattern.size, segment.sizes[row]),
                )
        odds += np.log(self.weights)
        best = odds.argmax(axis=1)
        each = np.arange(len(candidates))
        return Matches(1 / (1 + np.exp(-odds[each, best])), boxes[each, best])


def pose_box(pose: Array, size: complex, image: Array) -> Floats:
    """The box of an example under a pose, in shares of the image."""
    shift, zoom, skew = pose.tolist()
    across, down = (zoom + skew) * size.real / 2, (zoom - skew) * 1j * size.imag / 2
    x, y = abs(across.real) + abs(down.real), abs(across.imag) + abs(down.imag)
    width, height = image.tolist()
    return np.clip(
        [(shift.real - x) / width, (shift.imag - y) / height, (shift.real + x) / width, (shift.imag + y) / height], 0, 1
    )
