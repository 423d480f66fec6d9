"""Ways for a host to join ColoSeek's ranking with its own. A ranking is image ids, best first."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Protocol

from coloseek.types.hits import SURE_SCORE


class Scored(Protocol):
    @property
    def image_id(self) -> str: ...

    @property
    def score(self) -> float: ...


def reciprocal_rank_fusion(*rankings: Iterable[str], k: float = 60) -> list[str]:
    """Each ranking gives an image 1 / (k + rank). Ties keep the order of first mention."""
    totals: defaultdict[str, float] = defaultdict(float)
    for ranking in rankings:
        for rank, image_id in enumerate(dict.fromkeys(ranking), start=1):
            totals[image_id] += 1 / (k + rank)
    return sorted(totals, key=lambda image_id: -totals[image_id])


def sure_first(hits: Sequence[Scored], ranking: Iterable[str]) -> list[str]:
    """The hits that are sure, best first, and then the rest of `ranking` in its own order."""
    sure = sorted((hit for hit in hits if hit.score >= SURE_SCORE), key=lambda hit: -hit.score)
    return list(dict.fromkeys([*(hit.image_id for hit in sure), *ranking]))
