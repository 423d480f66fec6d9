"""What the reader of every format gives: one page, known from its header, with pixels that are decoded on request."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime

from PIL import Image

from coloseek.limits import MAX_PIXELS, MAX_SIDE, check_limit
from coloseek.types.boxes import Box
from coloseek_engine.imaging.srgb import ColorSpace, to_srgb

Size = tuple[int, int]  # width and height in pixels

_memory_gate = ContextVar[Callable[[int], None]]("memory_gate", default=lambda _: None)
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True, slots=True)
class Page:
    stored_size: Size
    # A region of the stored pixels at a size: mode L, RGB or CMYK, or La or RGBa, which are multiplied by alpha.
    cut: Callable[[Box, Size], Image.Image]
    orientation: int = 1  # as in EXIF
    color_space: ColorSpace = None
    taken: datetime | None = None
    plain_jpeg: bytes | None = None  # the file, if it is an upright sRGB JPEG already

    def __post_init__(self) -> None:
        check_size(*self.stored_size)

    @property
    def size(self) -> Size:
        """As displayed."""
        return self._turned(self.stored_size)

    def render(self, region: Box, size: Size) -> Image.Image:
        """A region of the displayed page at a size, in sRGB: mode RGB, or RGBA with straight alpha.

        It is cut and reduced first, so that colors and rotation are applied to few pixels.
        """
        image = self.cut(self._stored_region(region), self._turned(size))
        if image.mode in ("La", "RGBa"):
            straight = image.convert(image.mode.upper())
            image = to_srgb(straight.convert(image.mode[:-1]), self.color_space)
            image.putalpha(straight.getchannel("A"))
        else:
            image = to_srgb(image, self.color_space)
        return image.transpose(_UPRIGHT[self.orientation]) if self.orientation in _UPRIGHT else image

    def _turned(self, size: Size) -> Size:
        return (size[1], size[0]) if self.orientation >= 5 else size

    def _stored_region(self, region: Box) -> Box:
        width, height = self.size
        x = width - region.right if self.orientation in (2, 3, 6, 7) else region.x
        y = height - region.bottom if self.orientation in (3, 4, 7, 8) else region.y
        if self.orientation >= 5:
            return Box(y, x, region.height, region.width)
        return Box(x, y, region.width, region.height)


def set_memory_gate(gate: Callable[[int], None]) -> None:
    """Has this thread's decoders call `gate(bytes)`, which may wait, before they take about so much memory."""
    _memory_gate.set(gate)


def reserve_memory(amount: int) -> None:
    _memory_gate.get()(amount)


def check_size(width: int, height: int) -> None:
    check_limit(width * height, MAX_PIXELS, "pixels in one image")
    check_limit(max(width, height), MAX_SIDE, "pixels along one side")


def valid_orientation(tag: object) -> int:
    return next((orientation for orientation in _UPRIGHT if orientation == tag), 1)


def resized(image: Image.Image, region: Box, size: Size) -> Image.Image:
    corners = region.x, region.y, min(region.right, image.width), min(region.bottom, image.height)
    return image.resize(size, Image.Resampling.BICUBIC, corners, reducing_gap=2.0)


def camera_time(text: object) -> datetime | None:
    """From EXIF's way of writing a time."""
    try:
        return datetime.strptime(str(text)[:19], "%Y:%m:%d %H:%M:%S")
    except ValueError:  # absent, or the zeros and blanks of a clock that was never set
        return None
