"""What an import records with each image, to know next time whether its file has changed."""

from typing import NamedTuple

import xxhash


class Fingerprint(NamedTuple):
    pages: int
    size: int
    digest: str  # of the content
    stamp: str  # while this is the same, the file need not be read

    def __str__(self) -> str:
        return " ".join(map(str, self))


def parse_fingerprint(text: str) -> Fingerprint | None:
    try:
        pages, size, digest, stamp = text.split(" ", 3)
        return Fingerprint(int(pages), int(size), digest, stamp)
    except ValueError:  # written by some other program
        return None


def content_digest(data: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(data)
