"""A file with several pages, added as an image for each. All of them are decoded from the one stored upload."""

from coloseek.errors import UnreadableImageError
from coloseek.types.files import page_id
from coloseek.v1.query_service_pb2 import NewImage
from coloseek_engine.imaging.files import count_pages, may_have_pages
from coloseek_services.query.calls import validation
from coloseek_services.runtime.sandbox import CrashError, Sandbox


def pages_of(image: NewImage, data: bytes, sandbox: Sandbox) -> list[NewImage]:
    """What to record for one item of a request. A file of one page stays as it is."""
    if not (image.all_pages and may_have_pages(data)):
        return [image]
    try:
        with sandbox.child() as child:
            count = child.call(count_pages, data)
    except CrashError as crash:
        raise UnreadableImageError(f"its decoder {crash}") from None
    validation.check_id(page_id(image.id, count))
    return [_page(image, number) for number in range(1, count + 1)] if count > 1 else [image]


def _page(image: NewImage, number: int) -> NewImage:
    page = NewImage(
        id=page_id(image.id, number), page=number - 1, metadata=image.metadata, origin=image.origin, labels=image.labels
    )
    if image.HasField("imported"):
        page.imported.CopyFrom(image.imported)
        page.imported.metadata["page"].integer = number
    page.metadata["page"].integer = number
    return page
