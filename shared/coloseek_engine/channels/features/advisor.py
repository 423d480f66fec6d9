"""From what is sought to the feature that finds it (Worring and Gevers §3.3, §4.2, §5.1).

The paper's questions say which changes a feature must withstand, and measurements say which feature does.
"""

import csv
import functools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from coloseek.types.feature_specs import VIEWS, is_stored, parse_spec
from coloseek.types.needs import KINDS, Needs
from coloseek.types.taxonomy import INVARIANCES, TAXONOMY

_CLEAR_GAIN = 0.05  # less may be chance

_WORDS = {
    "viewpoint": "another viewpoint",
    "shading": "shading",
    "highlights": "highlights",
    "brightness": "dimmer or brighter light",
    "light_color": "colored light",
    "occlusion": "occlusion",
    "clutter": "clutter",
}
_GOAL_REASONS = {
    "object": "An object may be seen from another side, in other light and among other things; `like` also says where.",
    "target": "A particular picture is known by where its colors and textures are.",
    "category": "Pictures of one kind share colors and textures more than their layout.",
    "associative": "Browsing needs neighbors that look alike in color and texture.",
}
_VIEW_REASONS = {
    "appearance": "The default vector joins color, texture and some layout.",
    "composition": "This is the default vector with most weight on layout.",
    "color": "This is the color part of the default vector.",
    "texture": "This is the texture part of the default vector, which light changes less than it does color.",
    "layout": "This is the layout part of the default vector.",
}

CONDITIONS = (*INVARIANCES, "occlusion", "clutter")
TABLE = Path(__file__).with_name("measured.csv")
Figures = dict[str, float]  # the mean reciprocal rank under each condition


@dataclass(frozen=True)
class Advice:
    spec: str  # a view of the default vector, or SPACE/FEATURE/MEASURE
    reasons: tuple[str, ...]
    missing: str | None = None  # a better feature, which the collection does not store


def advise(needs: Needs, added: Sequence[str] = ()) -> Advice:
    """The best feature that a collection stores, if it has the default set and the `added` ones."""
    usual = "composition" if needs.goal == "target" else "appearance"
    if not needs.conditions:
        return Advice(usual, (_GOAL_REASONS[needs.goal or "category"], _VIEW_REASONS[usual]))
    merits = {name: needs.merit(figures) for name, figures in measured(needs.domain).items() if needs.admits(name)}
    chosen = _clearly_best(merits, usual, [name for name in merits if is_stored(name, added)])
    best = _clearly_best(merits, chosen, list(merits))
    reasons = list(_reasons(needs, chosen, merits[chosen]))
    if chosen != usual:
        reasons.append(f"The usual choice, {usual}, reached {merits[usual]:.2f}.")
    if best != chosen:
        reasons.append(f"{best} reached {merits[best]:.2f}, but must first be added to the collection.")
    return Advice(chosen, tuple(reasons), best if best != chosen else None)


def _clearly_best(merits: dict[str, float], holder: str, rivals: Sequence[str]) -> str:
    best = max(rivals, key=merits.__getitem__)
    return best if merits[best] > merits[holder] + _CLEAR_GAIN else holder


def _reasons(needs: Needs, feature: str, merit: float) -> Iterator[str]:
    if needs.goal:
        yield _GOAL_REASONS[needs.goal]
    if needs.goal in KINDS:
        yield "An invariant color space would find the same thing again, but tells kinds apart less well."
    elif needs.dark_or_white:
        yield "Dark and white areas matter, which rules out the spaces that discard intensity."
    if feature in VIEWS:
        yield _VIEW_REASONS[feature]
    else:
        spec = parse_spec(feature)
        if kept := [name for name in needs.conditions if name in TAXONOMY[spec.space].invariant_to]:
            yield f"The space {spec.space} is invariant to {_listed(kept)}."
        if spec.measure == "intersection":
            yield "Intersection counts only what an image lacks of the example, not what else is in it."
    yield (
        f"Under {_listed(needs.conditions)}, in a {needs.domain} domain, {feature} found pictures again with a mean "
        f"reciprocal rank of {merit:.2f}."
    )


def _listed(conditions: Collection[str]) -> str:
    *others, last = (_WORDS[name] for name in conditions)
    return f"{', '.join(others)} and {last}" if others else last


@functools.cache
def measured(domain: str) -> dict[str, Figures]:
    """By feature: how well it finds a picture again after each kind of change.

    `python -m benchmarks.features robustness --write` measures every combination and keeps the useful ones in TABLE.
    """
    rows = csv.DictReader(TABLE.read_text().splitlines())
    return {row["feature"]: {name: float(row[name]) for name in CONDITIONS} for row in rows if row["domain"] == domain}
