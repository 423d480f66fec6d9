"""The pixels of a query's examples, whether uploaded or stored."""

from collections.abc import Callable

from coloseek.errors import UnreadableImageError
from coloseek.types.boxes import Box, check_inside
from coloseek_engine.arrays import Pixels
from coloseek_engine.imaging.decode import decode_example
from coloseek_engine.imaging.files import open_image
from coloseek_services.query.snapshots.working_copies import WorkingCopy
from coloseek_services.runtime.sandbox import CrashError, Sandbox


def decode_upload(sandbox: Sandbox, decoder: Callable[..., Pixels], *arguments: object) -> Pixels:
    """Users' files are decoded in a child process."""
    try:
        with sandbox.child() as child:
            return child.call(decoder, *arguments)
    except CrashError as crash:
        raise UnreadableImageError(f"the example's decoder {crash}") from None


def decode_stored(copy: WorkingCopy, box: Box | None) -> Pixels:
    """`box` is in pixels of the original."""
    if box:
        check_inside(box, copy.width, copy.height)
        with open_image(copy.data, 0) as image:
            width, height = image.size
        box = box.clipped(copy.width, copy.height).scaled(width / copy.width, height / copy.height)
        box = Box(box.x, box.y, max(box.width, 1), max(box.height, 1))
    return decode_example(copy.data, box)
