"""What a request names that no image has. Such a search is answered, but probably not as it was meant."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches

from coloseek.query.leaves.has_label import HasLabel
from coloseek.query.tree import walk
from coloseek_engine.search.filters import type_of
from coloseek_engine.search.requests import Request, Stock


@dataclass(frozen=True)
class Mistakes:
    unknown_keys: list[str] = field(default_factory=list)
    unknown_labels: dict[str, str] = field(default_factory=dict)  # each with the nearest known one, or ""
    notes: list[str] = field(default_factory=list)  # of those labels, and of conditions whose type fits no value


def named_labels(request: Request) -> list[str]:
    visits = () if request.query is None else walk(request.query, nested=True)
    return list(dict.fromkeys(it.leaf.name for it in visits if isinstance(it.leaf, HasLabel)))


def nearest_label(name: str, known: Iterable[str]) -> str:
    """Empty if none is near. "cat" is near "animal/cat". The order of `known` does not matter."""
    labels = sorted(known, reverse=True)
    spellings = {label.rpartition("/")[2]: label for label in labels} | {label: label for label in labels}
    return next((spellings[it] for it in get_close_matches(name, spellings, 1)), "")


def find_mistakes(request: Request, stock: Stock) -> Mistakes:
    found = Mistakes()
    for name in named_labels(request):
        if name not in stock.labels:
            nearest = found.unknown_labels[name] = nearest_label(name, stock.labels)
            found.notes.append(
                f"No image has the label {name!r}" + (f"; did you mean {nearest!r}?" if nearest else ".")
            )
    for key in dict.fromkeys(it.key for it in request.where):
        if not (stored := sorted({it.type for it in stock.types if it.key == key})):
            found.unknown_keys.append(key)
            continue
        for asked in sorted({type_of(value) for it in request.where if it.key == key for value in it.values}):
            if asked not in stored:
                found.notes.append(
                    f"The filter compares {key!r} with {asked}, but it is stored only as {' or as '.join(stored)}."
                )
    return found
