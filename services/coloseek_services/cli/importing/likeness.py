"""Knowing a picture by its looks: in a file that was both moved and edited, or among pages that have shifted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from coloseek.client.blocking import Client
from coloseek.errors import InvalidInputError
from coloseek_engine.imaging.decode import decode_example
from coloseek_engine.imaging.files import count_pages
from coloseek_services.cli.importing.listing import Decoder, Entry, decoder
from coloseek_services.cli.importing.pairs import Page, Pair

Miniature = NDArray[np.float32]
_Group = tuple[Sequence[Page], Sequence[Entry]]
_SIDE, _DECODED_SIDE = 48, 256
# The most, of 255, by which saving or resizing changes a miniature's luma and chroma. JPEG keeps little of the latter.
_SAME = np.array([12, 16, 16], np.float32)
_RELATED = 0.99  # the correlation that is enough under the same name; different pages of text come close to it
_MOST_FILES = 500  # beyond so many, only those that have kept their names are compared


def alike(client: Client, pages: Sequence[Page], entries: Sequence[Entry]) -> list[Pair]:
    """The likely pairs, best first. A picture without labels counts too, since it may get one before it is moved."""
    scored: list[tuple[float, Pair]] = []
    with decoder() as decode:
        for some, arrivals in _in_question([page for page in pages if not page.image.damaged], entries):
            if pending := [page.image.version for page in some if page.image.state == "pending"]:
                client.wait(version=max(pending))  # an interrupted run has left them
            thumbnails = client.thumbnails((page.image.id for page in some), _DECODED_SIDE)
            old = {it: _miniatures(thumbnails[it.image.id].jpeg)[0] for it in some if it.image.id in thumbnails}
            scored += _resembling(old, _decoded(arrivals, decode)) if old else ()
    return [pair for _, pair in sorted(scored, key=lambda it: (it[0], it[1].id != it[1].page.image.id))]


def _in_question(pages: Sequence[Page], entries: Sequence[Entry]) -> list[_Group]:
    """The groups within which each page is compared with each file."""
    groups = [(pages, entries)]
    if _is_large(pages, entries):
        by_stem: dict[str, tuple[list[Page], list[Entry]]] = defaultdict(lambda: ([], []))
        for page in pages:
            by_stem[_stem(page.file)][0].append(page)
        for entry in entries:
            by_stem[_stem(entry.id)][1].append(entry)
        groups = list(by_stem.values())
    return [group for group in groups if all(group) and not (_is_large(*group) or _are_in_place(*group))]


def _is_large(pages: Sequence[Page], entries: Sequence[Entry]) -> bool:
    return max(len({page.file for page in pages}), len(entries)) > _MOST_FILES


def _are_in_place(pages: Sequence[Page], entries: Sequence[Entry]) -> bool:
    """Whether it is just one picture under its old name, which keeps its labels however it looks."""
    page, entry = pages[0], entries[0]
    may_have_pages = page.record.pages != 1 or entry.id.lower().endswith((".tif", ".tiff", ".pdf"))
    return len(pages) == len(entries) == 1 and page.file == entry.id and not may_have_pages


def _resembling(
    old: Mapping[Page, Miniature], arrivals: Iterable[tuple[Entry, int, Miniature]]
) -> Iterator[tuple[float, Pair]]:
    """Each with its mean difference."""
    formers = np.array(list(old.values()))
    stems = [_stem(page.file) for page in old]
    for entry, number, new in arrivals:
        differences, stem = np.abs(formers - new), _stem(entry.id)
        for at, (page, is_same) in enumerate(zip(old, (differences <= _SAME).all(axis=(1, 2, 3)), strict=True)):
            if is_same or (stems[at] == stem and _correlation(new, formers[at]) >= _RELATED):
                yield float(differences[at].mean()), Pair(page, entry, number, False)


def _decoded(entries: Sequence[Entry], decode: Decoder) -> Iterator[tuple[Entry, int, Miniature]]:
    """The server names the files that cannot be read."""
    for entry in entries:
        with suppress(InvalidInputError):
            for number, miniature in enumerate(decode(_miniatures, entry.read()), start=1):
                yield entry, number, miniature


def _miniatures(data: bytes) -> list[Miniature]:
    pictures = (decode_example(data, None, _DECODED_SIDE, page) for page in range(count_pages(data)))
    small = (Image.fromarray(it).resize((_SIDE, _SIDE), Image.Resampling.BILINEAR) for it in pictures)
    return [np.asarray(it.convert("YCbCr"), np.float32) for it in small]


def _correlation(one: Miniature, other: Miniature) -> float:
    one, other = (it - it.mean(axis=(0, 1)) for it in (one, other))
    return float((one * other).sum() / max(np.linalg.norm(one) * np.linalg.norm(other), 1))


def _stem(file: str) -> str:
    return PurePosixPath(file).stem
