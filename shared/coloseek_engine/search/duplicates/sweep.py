"""Going through a collection's images in the order of their hashes, a page at a time."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from typing import Protocol

from coloseek.types.duplicates import DuplicateGroup
from coloseek_engine.deadline import Deadline
from coloseek_engine.search.compiler import OutOfTimeError
from coloseek_engine.search.duplicates.grouping import Family, Images
from coloseek_engine.search.duplicates.prints import Print
from coloseek_engine.search.requests import id_hashes

_LARGEST_BATCH = 32


@dataclass(frozen=True)
class Seeds:
    prints: list[Print]  # the next images to check, by hash
    waiting: int  # these and all that follow
    total: int


@dataclass
class Progress:
    """All that one page hands to the next."""

    passed: int = 0  # the hash of the last image that was checked
    gathered: set[int] = field(default_factory=set)  # the hashes of all families' members, which are left out now


@dataclass(frozen=True)
class Page:
    groups: list[DuplicateGroup]
    checked: int
    total: int
    complete: bool


class Shards(Images, Protocol):
    """All of them. They leave out the images that the sweep's `Progress` has gathered."""

    def seeds(self, count: int) -> Seeds: ...

    def turn(self) -> AbstractContextManager[object]:
        """The right to use the processor."""


def sweep(
    shards: Shards, progress: Progress, size: int, is_wanted: Callable[[Print], bool], deadline: Deadline
) -> Page:
    """Checks `size` images, and moves `progress` on. It gives the groups that have a wanted image."""
    groups: list[DuplicateGroup] = []
    batch = 1
    complete = False
    with suppress(OutOfTimeError):
        while size and (seeds := shards.seeds(min(batch, size)).prints):
            candidates = shards.candidates(seeds)
            for position, seed in enumerate(seeds):
                if _hash(seed) not in progress.gathered:
                    family = Family(shards, deadline, seed)
                    own = [it for it in candidates if it.of == position and _hash(it.image) not in progress.gathered]
                    with shards.turn():
                        family.gather([replace(it, of=0) for it in own])
                        groups += [
                            it for it in family.groups() if any(is_wanted(family.members[key]) for key in it.images)
                        ]
                    if len(family.members) > 1:
                        progress.gathered.update(id_hashes(family.members).tolist())
                progress.passed = _hash(seed)
            size, batch = size - len(seeds), min(2 * batch, _LARGEST_BATCH)  # a short deadline gets somewhere too
        complete = True
    left = shards.seeds(0)
    return Page(groups, left.total - left.waiting, left.total, complete)


def check_new(shards: Shards, image: Print, deadline: Deadline) -> Page:
    """The stored copies of an image that is not stored."""
    family = Family(shards, deadline, image)
    try:
        candidates = shards.candidates([image])
        with shards.turn():
            family.gather(candidates, follow=False)
            group = family.copies_of_seed()
    except OutOfTimeError:
        return Page([], 0, 1, complete=False)
    return Page([group] if group.copies else [], 1, 1, complete=True)


def _hash(image: Print) -> int:
    return int(id_hashes([image.image_id])[0])
