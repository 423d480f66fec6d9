"""What a caller needs of a feature. From this the advisor chooses one (Worring and Gevers §5.1)."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from coloseek.errors import InvalidInputError
from coloseek.types.checks import plain_word, require_one_of
from coloseek.types.feature_specs import VIEWS, parse_spec
from coloseek.types.feedback import Goal
from coloseek.types.taxonomy import INVARIANCES, TAXONOMY

Domain = Literal["broad", "narrow"]

GOALS = get_args(Goal)
DOMAINS = get_args(Domain)
KINDS = ("category", "associative")  # the goals that seek other pictures of a kind, not the same thing again
_OF_OBJECTS = {
    "broad": ("viewpoint", "shading", "brightness", "clutter"),
    "narrow": ("viewpoint", "shading", "brightness"),
}
_IMPLIED_WEIGHT = 1 / 16  # of a change that the goal implies, beside one that is asked for


@dataclass(frozen=True)
class Needs:
    """The five questions of §5.1. With no goal, the answers to the others alone say what is to be withstood."""

    goal: str | None = None
    domain: str = "broad"
    invariant_to: Collection[str] = ()
    occlusion: bool = False  # whether what is sought may be partly hidden, or among other things
    dark_or_white: bool = False  # whether black, gray and white areas matter

    def __post_init__(self) -> None:
        words = self.invariant_to.split(",") if isinstance(self.invariant_to, str) else self.invariant_to
        if not (isinstance(words, list | tuple | set | frozenset) and all(isinstance(word, str) for word in words)):
            raise InvalidInputError(f"invariant_to is a word or a list of words, not {self.invariant_to!r:.60}")
        if not (isinstance(self.occlusion, bool) and isinstance(self.dark_or_white, bool)):
            raise InvalidInputError("occlusion and dark_or_white are true or false")
        goal = require_one_of("the goal", plain_word(str(self.goal)), GOALS) if self.goal else None
        domain = require_one_of("the domain", plain_word(str(self.domain or "broad")), DOMAINS)
        spelled = (plain_word(word).replace(" ", "_").replace("colour", "color") for word in words if word.strip())
        wanted = {require_one_of("an invariance", word, INVARIANCES) for word in spelled}
        vars(self).update(goal=goal, domain=domain, invariant_to=tuple(it for it in INVARIANCES if it in wanted))

    @property
    def conditions(self) -> dict[str, float]:
        """The changes that a feature must withstand, and how much each counts."""
        implied = _OF_OBJECTS[self.domain] if self.goal == "object" else ()
        stated = (*self.invariant_to, *(("occlusion", "clutter") if self.occlusion else ()))
        weights = dict.fromkeys(implied, _IMPLIED_WEIGHT) | dict.fromkeys(stated, 1.0)
        return {
            name: weights[name] / sum(weights.values())
            for name in (*INVARIANCES, "occlusion", "clutter")
            if name in weights
        }

    def admits(self, feature: str) -> bool:
        if self.goal in KINDS:
            return feature in ("appearance", "texture")
        return feature in VIEWS or not (self.dark_or_white and TAXONOMY[parse_spec(feature).space].invariant_to)

    def merit(self, figures: Mapping[str, float]) -> float:
        """The geometric mean, which one weakness spoils."""
        return math.prod(math.pow(figures[name], weight) for name, weight in self.conditions.items())


USUAL_NEEDS = Needs()
