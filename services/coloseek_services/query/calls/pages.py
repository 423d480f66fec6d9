"""A file with several pages, added as an image for each. All of them are decoded from the one stored upload."""

from collections.abc import Sequence

from sqlalchemy import Connection

from coloseek.errors import UnreadableImageError
from coloseek.types.files import page_id
from coloseek.v1.query_service_pb2 import ItemResult, NewImage
from coloseek_engine.imaging.files import count_pages, may_have_pages, sniff_format
from coloseek_services.catalog import listing
from coloseek_services.catalog.listing import Write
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


def lost_pages(
    db: Connection, collection_id: int, images: Sequence[NewImage], results: Sequence[ItemResult]
) -> list[list[Write]]:
    """The histories of the pages past the end of the files that these have replaced.

    An import sees to its own, since it follows pages that move. What is no image at all replaces nothing.
    """
    sources: dict[str, str] = {}
    for image, result in zip(images, results, strict=True):
        if image.all_pages and result.existed and result.version and not image.HasField("imported"):
            old = listing.further_pages(db, collection_id, image.id)
            sources |= dict.fromkeys(old if old and sniff_format(image.data) else (), image.origin.source)
    added = {page.id for result in results for page in (result, *result.further_pages)}
    histories = listing.histories(db, collection_id, sources.keys() - added) if sources else {}
    return [history for key, history in histories.items() if history[-1].source == sources[key]]


def _page(image: NewImage, number: int) -> NewImage:
    page = NewImage(
        id=page_id(image.id, number), page=number - 1, metadata=image.metadata, origin=image.origin, labels=image.labels
    )
    if number == 1:
        page.vectors.MergeFrom(image.vectors)
    if image.HasField("imported"):
        page.imported.CopyFrom(image.imported)
        page.imported.metadata["page"].integer = number
    page.metadata["page"].integer = number
    return page
