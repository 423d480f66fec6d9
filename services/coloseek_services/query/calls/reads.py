"""Getting and listing images."""

from collections.abc import Sequence
from datetime import UTC, datetime

from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_BATCH_ITEMS, MAX_MESSAGE_BYTES, check_limit
from coloseek.v1 import image_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek_services.catalog import blobs, collections, listing
from coloseek_services.catalog.listing import Write
from coloseek_services.catalog.tables import Content, State
from coloseek_services.query.calls import validation
from coloseek_services.store.storage import Storage

_WIRE_STATES = {
    State.UPLOADED: image_pb2.IMAGE_STATE_PENDING,
    State.EXTRACTED: image_pb2.IMAGE_STATE_PENDING,
    State.LIVE: image_pb2.IMAGE_STATE_SEARCHABLE,
    State.FAILED: image_pb2.IMAGE_STATE_FAILED,
}
_PAGE_BYTES = 3 * 2**20  # so that a page passes gRPC's default limit on a message


def get_images(storage: Storage, request: calls.GetImagesRequest) -> calls.GetImagesResponse:
    validation.check_batch(request.ids)
    with storage.catalog.read() as db:
        found = listing.histories(db, collections.find(db, request.collection).id, request.ids)
        histories = [found[image_id] for image_id in request.ids if image_id in found]
        versions = [_kept(history).version for history in histories]
        copies = blobs.find(db, versions, Content.WORKING_COPY) if request.include_working_copy else {}
    size = sum(copies[version].length for version in versions if version in copies)
    check_limit(size, MAX_MESSAGE_BYTES // 2, "bytes of working copies in one reply")
    images = [_to_wire(history) for history in histories]
    for image, history in zip(images, histories, strict=True):
        if (kept := _kept(history)).version in copies and kept.state != State.FAILED:
            image.working_copy = bytes(storage.read(copies[kept.version]))
    return calls.GetImagesResponse(images=images)


def list_images(storage: Storage, request: calls.ListImagesRequest) -> calls.ListImagesResponse:
    """A page token is the last id of the page before, so paging neither repeats nor skips under writes."""
    states = [
        state for state, wire in _WIRE_STATES.items() if request.state in (wire, image_pb2.IMAGE_STATE_UNSPECIFIED)
    ]
    if not states:
        raise InvalidInputError(f"there is no image state {request.state}")
    size = min(request.page_size or MAX_BATCH_ITEMS, MAX_BATCH_ITEMS)
    source = request.source if request.HasField("source") else None
    with storage.catalog.read() as db:
        collection = collections.find(db, request.collection)
        ids = listing.page_of_ids(db, collection.id, request.page_token, size + 1, states, source)
        histories = listing.histories(db, collection.id, ids[:size])
    page, page_bytes = [], 0
    for image_id in ids[:size]:
        page.append(_to_wire(histories[image_id]))
        if (page_bytes := page_bytes + page[-1].ByteSize()) > _PAGE_BYTES:
            break
    return calls.ListImagesResponse(images=page, next_page_token=page[-1].id if len(page) < len(ids) else "")


def failure_of(write: Write) -> image_pb2.Failure:
    return image_pb2.Failure(reason=write.failure_reason, message=write.failure_message)


def _kept(history: Sequence[Write]) -> Write:
    """The newest write, unless that is a failed replacement."""
    return history[-2] if history[-1].state == State.FAILED and len(history) > 1 else history[-1]


def _to_wire(history: Sequence[Write]) -> image_pb2.Image:
    newest, kept = history[-1], _kept(history)
    image = image_pb2.Image(
        id=newest.image_id,
        version=newest.version,
        state=_WIRE_STATES[newest.state],
        failure=failure_of(newest) if newest.state == State.FAILED else None,
        origin=image_pb2.Origin(source=newest.source, fingerprint=newest.fingerprint),
        searchable=any(write.state == State.LIVE for write in history),
        width=kept.width,
        height=kept.height,
    )
    image.added_at.FromDatetime(datetime.fromtimestamp(newest.added_at, UTC))
    image.MergeFromString(kept.metadata)
    return image
