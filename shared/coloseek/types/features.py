"""What a Client learns about a collection's features."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class StoredFeature:
    name: str  # a word such as "appearance", or space, feature and measure, such as "hsv/correlogram/cosine"
    ready: bool  # false while it is being filled in
    added: bool  # false for those that every collection has


@dataclass(frozen=True, slots=True)
class Features:
    stored: list[StoredFeature]
    spaces: list[str]  # these three are the parts of a feature's name
    summaries: list[str]
    measures: list[str]


@dataclass(frozen=True, slots=True)
class Advice:
    feature: str  # the best that the collection stores, which `similar` takes
    reasons: list[str]
    missing: str | None  # a better one, for `add_feature`
