"""Knowing a picture by its looks: in a file that was both moved and edited, or among pages that have shifted."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from coloseek.client.blocking import Client
from coloseek.errors import InvalidInputError
from coloseek_engine.imaging.decode import decode_example
from coloseek_engine.imaging.files import count_pages
from coloseek_services.cli.importing.listing import Entry, decoder
from coloseek_services.cli.importing.pairs import Page, Pair

Miniature = NDArray[np.float32]
_SIDE, _DECODED_SIDE = 48, 256
_SAME = 12  # the most, of 255, by which saving or resizing changes a pixel of a miniature
_RELATED = 0.99  # the correlation that is enough under the same name; different pages of text come close to it
_MOST_FILES = 500  # beyond so many, only those that have kept their names are compared


def alike(client: Client, pages: Sequence[Page], entries: Sequence[Entry]) -> list[Pair]:
    """The likely pairs, best first. No file is decoded unless a label or a caller's metadata is at stake."""
    pages, entries = _in_question([page for page in pages if page.image.width and not page.image.damaged], entries)
    if not entries:
        return []
    thumbnails = client.thumbnails((page.image.id for page in pages), _DECODED_SIDE)
    old = {page: _miniatures(thumbnails[page.image.id].jpeg)[0] for page in pages if page.image.id in thumbnails}
    scored = []
    for entry, number, new in _decoded(entries):
        for page, former in old.items():
            difference = np.abs(new - former)
            if difference.max() <= _SAME or (
                _stem(page.file) == _stem(entry.id) and _correlation(new, former) >= _RELATED
            ):
                pair = Pair(page, entry, number, False)
                scored.append((float(difference.mean()), pair.id != page.image.id, pair))
    return [pair for *_, pair in sorted(scored, key=lambda it: it[:2])]


def _in_question(pages: Sequence[Page], entries: Sequence[Entry]) -> tuple[Sequence[Page], Sequence[Entry]]:
    annotated = [page for page in pages if page.is_annotated]
    in_place = {page.file for page in pages if page.record.pages == 1} & {entry.id for entry in entries}
    if len(pages) == len(entries) == len(in_place) == 1 and not _may_have_pages(entries[0]):
        return [], []
    if max(len({page.file for page in pages}), len(entries)) > _MOST_FILES:
        stems = {_stem(page.file) for page in annotated if page.file not in in_place}
        pages = [page for page in pages if _stem(page.file) in stems]
        entries = [entry for entry in entries if _stem(entry.id) in stems]
    return (pages, entries) if annotated else ([], [])


def _may_have_pages(entry: Entry) -> bool:
    return entry.id.lower().endswith((".tif", ".tiff", ".pdf"))


def _decoded(entries: Sequence[Entry]) -> Iterator[tuple[Entry, int, Miniature]]:
    """The server names the files that cannot be read."""
    with decoder() as decode:
        for entry in entries:
            with suppress(InvalidInputError):
                for number, miniature in enumerate(decode(_miniatures, entry.read()), start=1):
                    yield entry, number, miniature


def _miniatures(data: bytes) -> list[Miniature]:
    pictures = (decode_example(data, None, _DECODED_SIDE, page) for page in range(count_pages(data)))
    return [
        np.asarray(Image.fromarray(it).resize((_SIDE, _SIDE), Image.Resampling.BILINEAR), np.float32) for it in pictures
    ]


def _correlation(one: Miniature, other: Miniature) -> float:
    one, other = one - one.mean(), other - other.mean()
    return float((one * other).sum() / max(np.linalg.norm(one) * np.linalg.norm(other), 1))


def _stem(file: str) -> str:
    return PurePosixPath(file).stem
