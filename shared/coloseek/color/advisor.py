"""From what is sought to the feature that finds it (Worring and Gevers §3.3, §4.2, §5.1).

The client imports this, so it loads no numeric library.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from coloseek.color.specs import require_one_of
from coloseek.color.taxonomy import INVARIANCES

__all__ = ["DOMAINS", "GOALS", "INVARIANCES", "Advice", "Needs", "advise"]

GOALS = ("object", "target", "category", "associative")
DOMAINS = ("broad", "narrow")


@dataclass(frozen=True)
class Needs:
    """The five questions of §5.1."""

    goal: str = "category"
    domain: str = "broad"
    invariant_to: Collection[str] = ()
    occlusion: bool = False  # whether what is sought may be partly hidden, or among other things
    dark_or_white: bool = False  # whether black, gray and white areas matter

    def __post_init__(self) -> None:
        require_one_of("the goal", self.goal, GOALS)
        require_one_of("the domain", self.domain, DOMAINS)
        words = [self.invariant_to] if isinstance(self.invariant_to, str) else self.invariant_to
        wanted = {require_one_of("an invariance", word, INVARIANCES) for word in words}
        object.__setattr__(self, "invariant_to", tuple(word for word in INVARIANCES if word in wanted))


@dataclass(frozen=True)
class Advice:
    spec: str
    reasons: tuple[str, ...]
    missing: str | None = None  # a better feature, which the collection does not store


def advise(needs: Needs, added: Sequence[str] | None = None) -> Advice:
    if needs.goal == "target":
        return Advice("composition", ("A particular picture is remembered by where its colors are.",))
    return Advice("appearance", ("Pictures of one kind share colors and textures.",))
