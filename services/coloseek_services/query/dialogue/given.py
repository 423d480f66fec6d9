"""The labels that users have given, as opposed to those that were spread."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from coloseek.types.labels import lineage
from coloseek.types.values import SURE_SCORE
from coloseek.v1.image_pb2 import Label


def probabilities_of(labels: Iterable[Label]) -> dict[str, float]:
    """By name; of several boxes, the most probable."""
    found: dict[str, float] = {}
    for label in labels:
        found[label.name] = max(found.get(label.name, 0), label.probability if label.HasField("probability") else 1)
    return found


@dataclass(frozen=True)
class Given:
    """The given labels, each also under the names above it. Images are in the order of their hashes."""

    names: set[str]
    probabilities: Mapping[str, Mapping[str, float]]  # by name and id
    labels: Mapping[str, Mapping[str, float]]  # by id and name

    def members(self, name: str) -> list[str]:
        return [image_id for image_id, it in self.probabilities.get(name, {}).items() if it >= SURE_SCORE]


def read_given(labelled: Mapping[str, list[Label]]) -> Given:
    labels = {key: probabilities_of(it for it in found if not it.spread) for key, found in labelled.items()}
    probabilities = defaultdict[str, dict[str, float]](dict)
    for image_id, found in labels.items():
        for name, probability in found.items():
            # Not being a cat says nothing about being an animal.
            for upper in lineage(name) if probability >= SURE_SCORE else [name]:
                probabilities[upper][image_id] = max(probabilities[upper].get(image_id, 0), probability)
    names = {name for found in labels.values() for name in found}
    return Given(names, dict(probabilities), {key: found for key, found in labels.items() if found})
