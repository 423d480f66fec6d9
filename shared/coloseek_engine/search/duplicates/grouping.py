"""Gathering copies. Matches are followed as far as they lead, but a group has only direct copies of its best image."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, islice
from typing import Protocol

import cv2
import numpy as np

from coloseek.types.duplicates import Difference, Duplicate, DuplicateGroup
from coloseek_engine.arrays import Array, Pixels
from coloseek_engine.deadline import Deadline
from coloseek_engine.imaging.pyramid import shrink
from coloseek_engine.search.compiler import OutOfTimeError
from coloseek_engine.search.duplicates.comparison import Comparison, Side, compare, look_closely
from coloseek_engine.search.duplicates.overlay import View
from coloseek_engine.search.duplicates.prints import Candidate, Print, moved, shared_area, zoom_of
from coloseek_engine.search.duplicates.proposal import MOST
from coloseek_engine.search.duplicates.surround import MOSTLY

_MISSES = 3  # candidates that are compared in vain before the less likely ones are given up
_PAGE_AREA, _PHOTO_AREA = 800_000, 150_000  # pixels for a close look
_FEW = 2 * MOST  # images that are all compared with each other, without asking the index


class Images(Protocol):
    def candidates(
        self, images: Sequence[Print], without: Collection[str] = (), among: Collection[str] | None = None
    ) -> list[Candidate]:
        """From all shards."""

    def planes(self, image_id: str) -> Pixels | None:
        """Of a working copy, unless the image has gone."""


@dataclass
class Family:
    """An image and all that its matches lead to. Some are copies, and some collages or templates that join others."""

    shards: Images
    deadline: Deadline
    seed: Print
    members: dict[str, Print] = field(default_factory=dict)
    _poses: dict[str, Array] = field(default_factory=dict)  # from the seed
    _views: dict[tuple[Print, int], View] = field(default_factory=dict)
    _compared: dict[tuple[Print, Print], Comparison | None] = field(default_factory=dict)
    _collages: set[Print] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.members[self.seed.image_id] = self.seed
        self._poses[self.seed.image_id] = np.eye(3)

    def gather(self, candidates: Sequence[Candidate], *, follow: bool = True) -> None:
        """From the seed's candidates. With `follow`, each image that is found is checked in its turn."""
        asked = [self.seed]
        while asked:
            waiting = []
            for position, image in enumerate(asked):
                own = [it for it in candidates if it.of == position]
                found = self._admit(image, own)
                waiting += found * follow + [image] * (len(found) > MOST // 2)  # it may have more than were named
            asked = waiting
            candidates = self.shards.candidates(asked, self.members) if asked else ()

    def copies_of_seed(self) -> DuplicateGroup:
        """Without the seed itself."""
        copies = self._copies(self.seed, [it for it in self.members.values() if it is not self.seed])
        return DuplicateGroup(tuple(self._described(self.seed, it) for it in copies))

    def groups(self) -> Iterator[DuplicateGroup]:
        rest = sorted(self.members.values(), key=_rank)
        while len(rest) > 1:
            near = rest if len(rest) <= _FEW or len(rest) == len(self.members) else self._near(rest)
            best = self._best(near)
            if copies := self._copies(best, [it for it in near if it is not best]):
                yield DuplicateGroup(tuple(self._described(best, it) for it in (best, *copies)))
            taken = {it.image_id for it in (best, *copies)}
            rest = [it for it in rest if it.image_id not in taken]

    def _admit(self, image: Print, candidates: Sequence[Candidate]) -> list[Print]:
        """Those that show the same picture become members."""
        seen: dict[Print, Comparison] = {}
        misses = 0
        for it in sorted(candidates, key=lambda it: (-it.support, it.image.image_id)):
            if misses < _MISSES and it.image.image_id not in self.members and it.image not in seen:
                if rough := self._glance(image, it.image, it.pose):
                    seen[it.image] = rough
                misses += not rough
        admitted, misses = [], 0
        for other, rough in sorted(seen.items(), key=lambda it: it[1].discord):
            if misses < _MISSES or rough.doubt is None:
                found = self._settle(image, other, rough)
                misses += found.are_rivals
                if not found.are_rivals:
                    self.members[other.image_id] = other
                    self._poses[other.image_id] = found.pose @ self._poses[image.image_id]
                    admitted.append(other)
        return admitted

    def _best(self, images: Sequence[Print]) -> Print:
        """Of the first and its copies. Which way up and in which colors the picture belongs is up to the majority."""
        best = images[0]
        seen = {it: found for it in images[1:] if (found := self._compare(images[0], it))}
        if not seen:
            return best
        shifts = {best: np.zeros(3)} | {it: found.second.colors - found.first.colors for it, found in seen.items()}
        ways = {best: _way(np.eye(3))} | {it: _way(found.pose) for it, found in seen.items()}
        usual = np.median(list(shifts.values()), axis=0)
        counts = Counter(ways.values())

        def merit(image: Print, other: Print) -> tuple[float, ...]:
            oddity = float(abs(shifts[image] - usual).sum() // 2)
            return *self._merit(image, other), counts[ways[image]], -oddity, image.file_bytes

        for other in seen:
            if (found := self._compare(best, other)) and found.are_copies and merit(other, best) > merit(best, other):
                best = other
        return best

    def _near(self, rest: Sequence[Print]) -> list[Print]:
        """The first, and those of the others that the index names for it."""
        unnamed = {it.image_id for it in rest[1:]}
        while named := {it.image.image_id for it in self.shards.candidates(rest[:1], among=unnamed)}:
            unnamed -= named
            if not all((found := self._compare(rest[0], self.members[it])) and found.are_copies for it in named):
                break
        return [it for it in rest if it.image_id not in unnamed]

    def _copies(self, best: Print, others: Sequence[Print]) -> list[Print]:
        """The better ones first."""
        seen = {it: found for it in others if (found := self._compare(best, it))}
        copies = {it: found for it, found in seen.items() if found.are_copies}
        parts = {
            it: moved(it.corners, np.linalg.inv(found.pose)) for it, found in seen.items() if _is_part(found.first)
        }
        if best in self._collages or _lie_apart(list(parts.values())):
            self._collages.add(best)
            copies = {it: found for it, found in copies.items() if it not in parts}
        copies = {it: found for it, found in copies.items() if not (it in self._collages and _is_part(found.second))}
        captioned = [it for it, found in copies.items() if found.second.is_captioned and not _is_part(found.first)]
        memes = {it for it in captioned if self._has_rival(it, captioned)}
        kept = sorted(copies.keys() - memes, key=_rank)
        return sorted(kept, key=lambda it: self._merit(it, best), reverse=True)

    def _has_rival(self, image: Print, others: Sequence[Print]) -> bool:
        tried = islice((it for it in others if it is not image), _MISSES)
        return any((found := self._compare(image, it)) is None or found.are_rivals for it in tried)

    def _merit(self, image: Print, other: Print) -> tuple[float, ...]:
        """Beside a copy: higher if it is cleaner, then more whole, then in color, then larger."""
        found = self._compare(other, image)
        assert found
        own = found.second
        zoom = round(np.log(zoom_of(found.pose)) / 0.03)
        return not own.is_captioned, not own.is_framed, not found.first.shows_more, not own.is_gray, zoom

    def _described(self, best: Print, image: Print) -> Duplicate:
        found = None if image is best else self._compare(best, image)
        differences = _differences(best, image, found) if found else ()
        return Duplicate(image.image_id, image.width, image.height, image.file_bytes, differences)

    def _compare(self, first: Print, second: Print) -> Comparison | None:
        if (first, second) not in self._compared:
            pose = self._poses[second.image_id] @ np.linalg.inv(self._poses[first.image_id])
            if rough := self._glance(first, second, pose):
                return self._settle(first, second, rough)
            self._compared[first, second] = self._compared[second, first] = None
        return self._compared[first, second]

    def _glance(self, first: Print, second: Print, pose: Array) -> Comparison | None:
        return compare(self._view(first, 0), self._view(second, 0), pose)

    def _settle(self, first: Print, second: Print, found: Comparison) -> Comparison:
        if found.doubt is not None:
            area = _PAGE_AREA if found.is_page else _PHOTO_AREA
            found = look_closely(found, self._view(first, area), self._view(second, area))
        self._compared[first, second] = found
        self._compared[second, first] = found.reversed()
        self._collages |= {
            it for it, side in ((first, found.first), (second, found.second)) if side.surround == "pictures"
        }
        return found

    def _view(self, image: Print, area: int) -> View:
        """The working copy with at most this many pixels, or for 0 the thumbnail. The last few are kept."""
        if self.deadline.has_passed():
            raise OutOfTimeError
        if not (view := self._views.pop((image, area), None)):
            planes = self.shards.planes(image.image_id) if area else None
            view = View(image, image.planes() if planes is None else _reduced(planes, area))
        self._views[image, area] = view
        if len(self._views) > _FEW:
            del self._views[next(iter(self._views))]
        return view


def _reduced(planes: Pixels, area: int) -> Pixels:
    return shrink(planes, max(1, (planes.shape[0] * planes.shape[1] / area) ** 0.5))


def _is_part(side: Side) -> bool:
    """Whether the other image is only a part of this one."""
    return side.shared < MOSTLY and not side.is_framed


def _way(pose: Array) -> tuple[int, ...]:
    """Equal for poses that are turned and mirrored alike."""
    axes = pose[:2, :2] / np.hypot(*pose[:2, :2])
    return tuple(np.rint(20 * axes).astype(int).ravel().tolist())


def _rank(image: Print) -> tuple[int, int, int, str]:
    """Among equals, "a.jpg" goes before "a (copy).jpg"."""
    return -image.width * image.height, -image.file_bytes, len(image.image_id), image.image_id


def _lie_apart(outlines: Sequence[Array]) -> bool:
    pairs = combinations(outlines[:_FEW], 2)
    return any(shared_area(*pair) < 0.1 * min(map(cv2.contourArea, pair)) for pair in pairs)


def _differences(best: Print, image: Print, found: Comparison) -> tuple[Difference, ...]:
    across, down = (complex(*column) for column in found.pose[:2, :2].T)
    is_mirrored = (across.conjugate() * down).imag < 0
    turn = abs(np.angle(down / 1j))
    seen: dict[Difference, bool] = {
        "resized": max(abs(abs(it) - 1) for it in (across, down)) > 0.02,
        "cropped": found.first.shared < 0.96,
        "extended": found.second.shows_more,
        "framed": found.second.is_framed and found.second.shared < 0.96,
        "captioned": found.second.is_captioned or found.first.is_captioned,
        "recolored": found.is_recolored,
        "turned": bool(min(turn, np.pi - turn if is_mirrored else turn) > 0.015),
        "mirrored": is_mirrored,
    }
    is_same = (best.thumbnail, best.file_bytes) == (image.thumbnail, image.file_bytes)
    return tuple(name for name, holds in seen.items() if holds) or (() if is_same else ("recompressed",))
