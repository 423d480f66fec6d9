"""Whether the pixels of two images agree as those of copies do, and how they differ."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Pixels
from coloseek_engine.search.duplicates.overlay import NOISE, Energies, Overlay, View, energies, lay_over, refined
from coloseek_engine.search.duplicates.prints import moved, shared_area
from coloseek_engine.search.duplicates.surround import PLAIN, Surround, surround_of

_LEAST_OF_LARGER, _LEAST_OF_SMALLER = 0.18, 0.4  # of their areas, that two copies share
_CHANGED, _LEAST_CHANGE = 0.3, 30.0  # a changed pixel's discord, and the energy of its difference
_MOST_CHANGED, _MOST_DISCORD = 0.45, 0.06  # the share of the detail that is changed, and the mean discord of the rest
_SPECK, _TINY_SPECK = 30, 1 / 400  # pixels that may change unnoticed, and their share in a tiny picture
_LETTERING = 400.0  # the energy of writing on a plain band
_OUTWEIGHS, _MOST_RIVALRY = 2.0, 0.27  # a caption has that many times the energy of what it covers, but for this share


@dataclass(frozen=True)
class Side:
    """One of two images that show the same picture."""

    shared: float  # the part of it that the other has too
    surround: Surround  # what the rest is
    colors: Array  # the mean luma and chroma of what they share
    is_gray: bool
    has_addition: bool = False  # on what they share

    @property
    def is_framed(self) -> bool:
        return self.surround in ("frame", "caption")

    @property
    def is_captioned(self) -> bool:
        return self.has_addition or self.surround == "caption"

    @property
    def shows_more(self) -> bool:
        return self.shared < 0.96 and not self.is_framed


@dataclass(frozen=True)
class Comparison:
    pose: Array  # from the first to the second
    first: Side
    second: Side
    is_recolored: bool
    is_page: bool  # writing or drawing on a plain ground
    discord: float  # over all that they share
    doubt: Array | None = field(default=None, repr=False)  # a map of where to `look_closely`
    are_rivals: bool = False  # they differ by more than a caption, as two memes do

    @property
    def are_copies(self) -> bool:
        sides = self.first, self.second
        is_collage = any(it.surround == "pictures" for it in sides)
        return not (self.are_rivals or is_collage or all(it.is_captioned for it in sides))

    def reversed(self) -> "Comparison":
        return replace(self, pose=np.linalg.inv(self.pose), first=self.second, second=self.first)


def compare(first: View, second: View, pose: Array) -> Comparison | None:
    """By thumbnails. None unless they show the same picture near this pose."""
    rough = lay_over(first, second, pose) if _share_enough(first, second, pose) else None
    if not rough or (exact := refined(rough, pose)) is None or not (overlay := lay_over(first, second, exact)):
        return None
    found = energies(overlay)
    changed = _changed(found, overlay)
    near, discord = _widened(changed, 5), found.discord
    in_either = overlay.inside * (1 - NOISE / (found.first + found.second + NOISE)) + 1e-6
    in_both = (overlay.inside & ~near) * (1 - NOISE / (2 * np.minimum(found.first, found.second) + NOISE)) + 1e-9
    if np.average(changed, weights=in_either) > _MOST_CHANGED or np.average(discord, weights=in_both) > _MOST_DISCORD:
        return None
    is_page = _is_page(overlay.first, overlay.inside) and _is_page(overlay.second, overlay.inside)
    kept = (overlay.inside & ~near).view(np.uint8)
    gaps = cv2.mean(cv2.absdiff(cv2.blur(overlay.first, (5, 5)), cv2.blur(overlay.second, (5, 5))), kept)
    return Comparison(
        exact,
        _side(first, moved(second.image.corners, np.linalg.inv(exact)), overlay.first, kept),
        _side(second, moved(first.image.corners, exact), overlay.second, kept),
        is_recolored=gaps[0] > 4 or gaps[1] + gaps[2] > 6,
        is_page=is_page,
        discord=float(np.average(discord, weights=in_either)),
        doubt=np.ones((1, 1), bool) if is_page else near if changed.sum() >= _speck(changed) else None,
    )


def look_closely(rough: Comparison, first: View, second: View) -> Comparison:
    """Settles a doubt by working copies, where captions stand out and words can be told apart."""
    assert rough.doubt is not None
    settled, pose = replace(rough, doubt=None), rough.pose
    overlay = lay_over(first, second, pose)
    if overlay and rough.is_page and (exact := refined(overlay, pose)) is not None:
        overlay = lay_over(first, second, exact)
    if not overlay:
        return settled
    found = energies(overlay)
    changed = _changed(found, overlay) & (cv2.resize(rough.doubt.view(np.uint8), overlay.inside.shape[::-1]) > 0)
    speck = _speck(changed) if rough.is_page else _speck(rough.doubt) * changed.size / rough.doubt.size
    count, spots = cv2.connectedComponents(_widened(changed, 11).view(np.uint8))
    places, owners = np.flatnonzero(changed), set()
    for number in range(1, count):
        if len(spot := places[spots.ravel()[places] == number]) >= speck:
            owners.add(None if rough.is_page else _owner(overlay, found, spot))
    return replace(
        settled,
        first=replace(rough.first, has_addition=0 in owners),
        second=replace(rough.second, has_addition=1 in owners),
        are_rivals=None in owners,
    )


def _share_enough(first: View, second: View, pose: Array) -> bool:
    ours = moved(first.image.corners, pose)
    theirs = second.image.corners
    smaller, larger = sorted(map(cv2.contourArea, (ours, theirs)))
    return shared_area(ours, theirs) > max(_LEAST_OF_LARGER * larger, _LEAST_OF_SMALLER * smaller)


def _changed(found: Energies, overlay: Overlay) -> Array:
    return np.asarray((found.discord > _CHANGED) & (found.difference > _LEAST_CHANGE) & overlay.inside)


def _speck(changed: Array) -> float:
    return min(_SPECK, _TINY_SPECK * changed.size)


def _widened(mask: Array, side: int) -> Array:
    return np.asarray(cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8))) > 0


def _owner(overlay: Overlay, found: Energies, spot: Array) -> int | None:
    """Which picture, 0 or 1, has something laid over these pixels. None if they differ in another way."""
    ours, theirs, difference = (it.ravel()[spot] for it in (found.first, found.second, found.difference))
    lumas = np.array([it.reshape(-1, 3)[spot, 0] for it in (overlay.first, overlay.second)], np.int16)
    lumas = lumas[:, abs(lumas[0] - lumas[1]) > 25]
    stronger = int(theirs @ difference > ours @ difference)
    covered, covering = (ours, theirs) if stronger else (theirs, ours)
    rivalry = np.average(covering < _OUTWEIGHS * covered, weights=difference)
    inks, is_veil = [0.0, 0.0], False
    if lumas.shape[1] >= _SPECK:
        inks = [_inkiness(it) for it in lumas]
        is_veil = not 0.04 < np.mean(lumas[0] > lumas[1]) < 0.96
    if min(inks) > 0.7 and np.percentile(covered, 90) > _LETTERING:
        return None
    if rivalry < _MOST_RIVALRY:
        return stronger
    if max(inks) > 0.72 and abs(inks[0] - inks[1]) > 0.25:
        return int(inks[1] > inks[0])
    return stronger if is_veil else None


def _inkiness(lumas: Array) -> float:
    """The share of them that have one of two tones."""
    counts = np.convolve(np.bincount(lumas, minlength=256), np.ones(17), "same")
    return float(counts.max() + counts[abs(np.arange(256) - counts.argmax()) > 17].max()) / len(lumas)


def _is_page(planes: Pixels, inside: Array) -> bool:
    """Whether it is mostly one tone, and all but that once thin strokes are taken away."""
    luma = planes[..., 0]
    brush = np.ones((max(5, int(inside.size**0.5 / 25)),) * 2, np.uint8)
    ground = np.median(luma[inside])
    if np.mean(abs(luma[inside] - ground) < PLAIN) < 0.45:
        return False
    cleared = cv2.morphologyEx(luma, cv2.MORPH_CLOSE if ground > 128 else cv2.MORPH_OPEN, brush)[inside]
    return bool(np.mean(abs(cleared - np.median(cleared)) < PLAIN) > 0.85)


def _side(view: View, other: Array, shared_planes: Pixels, kept: Array) -> Side:
    """`other` is the other image's outline in this one's original."""
    shared = shared_area(other, view.image.corners) / (view.image.width * view.image.height)
    is_gray = sum(cv2.mean(cv2.absdiff(shared_planes, np.full_like(shared_planes, 128)), kept)[1:3]) < 1.5
    surround = surround_of(view.planes, moved(other, view.pose), shared)
    return Side(shared, surround, np.array(cv2.mean(shared_planes, kept)[:3]), is_gray)
