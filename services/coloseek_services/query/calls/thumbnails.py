"""Small pictures of stored images."""

import io

from PIL import Image

from coloseek.limits import MAX_MESSAGE_BYTES, check_limit
from coloseek.v1 import query_service_pb2 as calls
from coloseek_services.catalog import blobs, collections, listing
from coloseek_services.catalog.tables import Content, State
from coloseek_services.query.calls import validation
from coloseek_services.store.storage import Storage

_USUAL_SIZE = 256
_QUALITY = 85


def get_thumbnails(storage: Storage, request: calls.GetThumbnailsRequest) -> calls.GetThumbnailsResponse:
    """While a replacement is pending they show the old image, as searches do."""
    validation.check_batch(request.ids)
    with storage.catalog.read() as db:
        ids = [image_id for image_id in request.ids if "\0" not in image_id]
        histories = listing.histories(db, collections.find(db, request.collection).id, ids)
        shown = {
            image_id: next((write for write in history if write.state == State.LIVE), history[-1])
            for image_id, history in histories.items()
        }
        copies = blobs.find(db, [it.version for it in shown.values() if it.state != State.FAILED], Content.WORKING_COPY)
    writes = [shown[image_id] for image_id in ids if image_id in shown and shown[image_id].version in copies]
    check_limit(sum(copies[it.version].length for it in writes), MAX_MESSAGE_BYTES // 2, "bytes of working copies")
    reply = calls.GetThumbnailsResponse()
    for write in writes:
        jpeg = _reduced(bytes(storage.read(copies[write.version])), request.size or _USUAL_SIZE)
        reply.thumbnails.add(
            id=write.image_id, jpeg=jpeg, width=write.width, height=write.height, version=write.version
        )
    return reply


def _reduced(copy: bytes, size: int) -> bytes:
    with Image.open(io.BytesIO(copy), formats=("JPEG",)) as image:
        if max(image.size) <= size:
            return copy
        image.thumbnail((size, size), reducing_gap=1.0)
        image.save(buffer := io.BytesIO(), "JPEG", quality=_QUALITY)
    return buffer.getvalue()
