"""The names of color spaces, features and measures, and texts such as "hsv/correlogram/cosine" that combine them.

The client imports this, so it loads no numeric library.
"""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from coloseek.errors import InvalidInputError, LimitExceededError
from coloseek.types.checks import require_one_of
from coloseek.types.taxonomy import TAXONOMY

MAX_ADDED = 8
# Weightings of the default vector's parts.
VIEWS = ("appearance", "composition", "color", "texture", "layout")

# Every collection stores these beside the default vector, so that each invariance has a feature.
DEFAULT_SPECS = ("hue/clustered-histogram/manhattan", "ratio-m/histogram/manhattan")

_GENERAL = ("euclidean", "manhattan", "chebyshev", "cosine", "cross-correlation")
_OF_SHARES = (*_GENERAL, "intersection")
_OF_COLOR_SHARES = (*_OF_SHARES, "quadratic", "average-color")
MEASURE_NAMES = _OF_COLOR_SHARES
# The measures that mean something for each feature.
MEASURES_OF = {
    "histogram": _OF_COLOR_SHARES,
    "clustered-histogram": _OF_COLOR_SHARES,
    "cumulative-histogram": _GENERAL,
    "pattern-card": _OF_SHARES,
    "moments": _GENERAL,
    "dominant-colors": _OF_COLOR_SHARES,
    "correlogram": _OF_SHARES,
    "spatial-chromatic": _GENERAL,
    "grid": _OF_SHARES,
    "quadtree": _OF_SHARES,
    "wavelet": _GENERAL,
    "regions": _OF_SHARES,
}


class Spec(NamedTuple):
    space: str
    feature: str
    measure: str

    def __str__(self) -> str:
        return "/".join(self)

    @property
    def column(self) -> str:
        """What is stored. Every measure can be used on it."""
        return f"{self.space}/{self.feature}"


def parse_spec(text: str) -> Spec:
    words = [_word(word) for word in text.split("/")]
    if len(words) != 3:
        raise InvalidInputError(
            f'a feature is written SPACE/FEATURE/MEASURE, such as "hsv/correlogram/cosine", not {text[:80]!r}'
        )
    spec = Spec(*words)
    require_one_of("the color space", spec.space, TAXONOMY)
    require_one_of("the feature", spec.feature, MEASURES_OF)
    require_one_of(f"the measure for {spec.feature}", spec.measure, MEASURES_OF[spec.feature])
    return spec


def checked_specs(texts: Iterable[str]) -> tuple[str, ...]:
    """The features to add to a collection, in their usual spelling, sorted, each once."""
    specs = {str(parse_spec(text)) for text in ([texts] if isinstance(texts, str) else texts)}
    if len(specs) > MAX_ADDED:
        raise LimitExceededError(f"a collection has at most {MAX_ADDED} added features, not {len(specs)}")
    return tuple(sorted(specs))


@functools.lru_cache(64)
def stored_specs(added: tuple[str, ...]) -> tuple[Spec, ...]:
    return tuple(map(parse_spec, DEFAULT_SPECS + added))


def is_stored(feature: str, added: Iterable[str]) -> bool:
    """Whether a collection with those added features can compare by this one."""
    return feature in VIEWS or parse_spec(feature).column in {spec.column for spec in stored_specs(tuple(added))}


def checked_feature(text: str) -> str:
    """What a query may compare by: a view of the default vector, or a spec."""
    if "/" in text:
        return str(parse_spec(text))
    return require_one_of("a feature that is not SPACE/FEATURE/MEASURE", _word(text), VIEWS)


def _word(text: str) -> str:
    return "-".join(text.lower().replace("colour", "color").replace("grey", "gray").replace("_", " ").split())
