"""Which file now holds each picture, so that labels and metadata follow it.

A picture is known by its bytes. One that was also edited is known by its looks (`likeness`), or by its name in a
folder that was renamed or has come back. Any other stays with its id.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from posixpath import basename, dirname, join

from coloseek.types.files import page_id
from coloseek.types.images import StoredImage
from coloseek_services.cli.importing.listing import Entry, Fingerprint, parse_fingerprint

_NO_RECORD = Fingerprint(0, 0, "", "")


@dataclass(frozen=True, slots=True, eq=False)
class Page:
    """A stored or removed image, as a page of its file. Most files have one."""

    image: StoredImage
    file: str
    number: int  # from 1
    record: Fingerprint

    @property
    def is_removed(self) -> bool:
        return self.image.state == "removed"


@dataclass(frozen=True, slots=True)
class Pair:
    page: Page
    entry: Entry
    number: int
    is_exact: bool  # the file has the bytes that the image was made from

    @property
    def id(self) -> str:
        return page_id(self.entry.id, self.number)


Likeness = Callable[[Sequence[Page], Sequence[Entry]], Iterable[Pair]]  # best first


def as_page(image: StoredImage) -> Page:
    """The inverse of `page_id`, which leaves alone a file that is really called "x#2"."""
    record = parse_fingerprint(image.origin.fingerprint) or _NO_RECORD
    file, _, number = image.id.rpartition("#")
    if file and number.isdecimal() and 1 < int(number) <= record.pages:
        return Page(image, file, int(number), record)
    return Page(image, image.id, 1, record)


def find_pairs(
    loose: Sequence[Page],
    arrivals: Sequence[Entry],
    digests: Mapping[str, str],
    staying: Sequence[Page],
    alike: Likeness,
) -> list[Pair]:
    """Pairs images whose files are gone or have changed with files that are new or have changed.

    Of equal claims, the one that comes first in `loose` wins.
    """
    pairs: dict[str, Pair] = {}
    paired: set[Page] = set()
    taken = {page.image.id for page in staying}

    def accept(offers: Iterable[Pair]) -> None:
        for pair in offers:
            if pair.page not in paired and pair.id not in taken:
                pairs[pair.id] = pair
                paired.add(pair.page)
                taken.add(pair.id)

    accept(_by_content(loose, arrivals, digests))
    known = {pair.entry.id for pair in pairs.values() if not pair.page.is_removed}
    edited = [entry for entry in arrivals if entry.id not in known]
    accept(alike([page for page in loose if page not in paired and not page.is_removed], edited))
    taken |= {page.image.id for page in loose if page not in paired and not page.is_removed}
    accept(_by_name([page for page in loose if page not in paired], edited, list(pairs.values()), staying))
    return list(pairs.values())


def _by_content(loose: Sequence[Page], arrivals: Sequence[Entry], digests: Mapping[str, str]) -> Iterator[Pair]:
    """Equal copies are told apart by their times, which moving keeps, then by their names, and then by their order."""
    files: dict[tuple[str, str, bool], list[Page]] = defaultdict(list)
    for page in loose:
        files[page.file, page.record.digest, page.is_removed].append(page)
    waiting = [entry for entry in arrivals if entry.id in digests]
    for clue in _CLUES:
        candidates: dict[Hashable, list[tuple[str, str, bool]]] = defaultdict(list)
        for key, (first, *_) in reversed(files.items()):
            candidates[first.record.digest, clue(first.file, first.record.stamp.partition(".")[0])].append(key)
        entries, waiting = waiting, []
        for entry in entries:
            if found := candidates.get((digests[entry.id], clue(entry.id, entry.stamp.partition(".")[0]))):
                yield from (Pair(page, entry, page.number, True) for page in files.pop(found.pop()))
            else:
                waiting.append(entry)


_CLUES: Sequence[Callable[[str, str], Hashable]] = (
    lambda file, time: (time, file),
    lambda file, time: (time, basename(file)),
    lambda file, time: time,
    lambda file, time: file,
    lambda file, time: basename(file),
    lambda file, time: None,
)


def _by_name(
    loose: Sequence[Page], edited: Sequence[Entry], pairs: Sequence[Pair], staying: Sequence[Page]
) -> Iterator[Pair]:
    """A name alone proves nothing, since cameras repeat them: its neighbors must have gone the same way."""
    entries = {entry.id: entry for entry in edited}
    inhabited = {dirname(page.file) for page in staying}
    ways: dict[str, set[str]] = defaultdict(set)
    for pair in pairs:
        if basename(pair.page.file) == basename(pair.entry.id) and dirname(pair.page.file) not in inhabited:
            ways[dirname(pair.page.file)].add(dirname(pair.entry.id))
    for page in loose:
        names = [join(folder, basename(page.file)) for folder in sorted(ways.get(dirname(page.file), ()))]
        if page.file in entries and entries[page.file].has_own_id:
            names = [page.file]
        yield from (Pair(page, entries[name], page.number, False) for name in names if name in entries)
