"""Splitting a multi-page TIFF, so that each page travels and is stored on its own."""

import io
from collections.abc import Iterator

from coloseek_engine.imaging.files import check_size, open_image, pages
from coloseek_engine.imaging.srgb import flatten


def split_pages(data: bytes) -> Iterator[bytes]:
    """Each page as a lossless file of its own, one at a time."""
    with open_image(data) as image:
        for page in pages(image):
            check_size(page)
            buffer = io.BytesIO()
            plain = flatten(page).copy()  # upright, and without the tags that say how the page was stored
            plain.save(buffer, "TIFF", compression="packbits", icc_profile=page.info.get("icc_profile"))
            yield buffer.getvalue()
