"""A PDF's pages, drawn by PDFium on white paper."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import pypdfium2
from PIL import Image

from coloseek.errors import UnreadableImageError
from coloseek.limits import MAX_PAGES, MAX_PIXELS, MAX_SIDE, check_limit
from coloseek.types.boxes import Box
from coloseek_engine.imaging.page import Page, Size, check_size, reserve_memory

_PIXELS_PER_POINT = 300 / 72  # a page has no pixels of its own, and boxes need some
_IN_USE = threading.Lock()  # PDFium serves one thread at a time


def count_pages(data: bytes) -> int:
    with _document(data) as document:
        return len(document)


def open_page(data: bytes, number: int) -> Page | None:
    with _document(data) as document:
        if number >= len(document):
            return None
        width, height = document.get_page_size(number)
    zoom = min(_PIXELS_PER_POINT, 0.99 * math.sqrt(MAX_PIXELS / (width * height)), MAX_SIDE / max(width, height))
    whole = max(1, round(width * zoom)), max(1, round(height * zoom))
    return Page(whole, partial(_draw, data, number, whole))


@contextmanager
def _document(data: bytes) -> Iterator[pypdfium2.PdfDocument]:
    with _IN_USE:
        try:
            document = pypdfium2.PdfDocument(data)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
                raise UnreadableImageError("the PDF is locked with a password or a certificate") from None
            raise
        with document:
            check_limit(len(document), MAX_PAGES, "pages in one file")
            yield document


def _draw(data: bytes, number: int, whole: Size, region: Box, size: Size) -> Image.Image:
    """Only the region is drawn, and at the size that is wanted."""
    placed = Box(-region.x, -region.y, *whole).scaled(size[0] / region.width, size[1] / region.height)
    place = [round(value) for value in (placed.x, placed.y, placed.width, placed.height)]
    with _document(data) as document:
        document.init_forms()
        page = document[number]
        sizes = [picture.get_px_size() for picture in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])]
        for width, height in sizes:
            check_size(width, height)
        reserve_memory(8 * sum(map(math.prod, [size, *sizes])))
        bitmap = pypdfium2.PdfBitmap.new_native(*size, pypdfium2.raw.FPDFBitmap_BGRx)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
        pypdfium2.raw.FPDF_RenderPageBitmap(bitmap, page, *place, 0, pypdfium2.raw.FPDF_ANNOT)
        if document.formenv:
            pypdfium2.raw.FPDF_FFLDraw(document.formenv, bitmap, page, *place, 0, pypdfium2.raw.FPDF_ANNOT)
        image: Image.Image = bitmap.to_pil().convert("RGB")
        bitmap.close()
        return image
