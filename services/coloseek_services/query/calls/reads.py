"""Getting and listing images."""

import re
from collections.abc import Container, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np

from coloseek.errors import DataLossError, InvalidInputError
from coloseek.limits import MAX_BATCH_ITEMS, MAX_MESSAGE_BYTES, check_limit
from coloseek.types.labels import LabelCount
from coloseek.v1 import image_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek_engine.search.labels import LabelIndex
from coloseek_services.catalog import blobs, collections, listing, removals, vectors
from coloseek_services.catalog.ingest import is_improvable
from coloseek_services.catalog.listing import Write
from coloseek_services.catalog.removals import Removal
from coloseek_services.catalog.tables import Content, State
from coloseek_services.query.calls import validation
from coloseek_services.query.calls import vectors as vector_calls
from coloseek_services.query.snapshots.generation import stored_labels
from coloseek_services.store.storage import Storage
from coloseek_services.store.verification import missing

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
        collection = collections.find(db, request.collection)
        found = listing.histories(db, collection.id, request.ids)
        histories = [found[image_id] for image_id in request.ids if image_id in found]
        versions = [listing.kept(history).version for history in histories]
        copies = blobs.find(db, versions, Content.WORKING_COPY) if request.include_working_copy else {}
        given = vectors.find(db, vectors.WRITES, versions if request.include_vectors else [])
    size = sum(copies[version].length for version in versions if version in copies)
    check_limit(size, MAX_MESSAGE_BYTES // 2, "bytes of working copies in one reply")
    images = [_to_wire(history, collection.detail) for history in histories]
    for image, history in zip(images, histories, strict=True):
        if (kept := listing.kept(history)).version in copies and kept.state != State.FAILED:
            image.working_copy = bytes(storage.read(copies[kept.version]))
        vector_calls.fill(image.vectors, given.get(kept.version, {}))
    return calls.GetImagesResponse(images=images)


def list_images(storage: Storage, request: calls.ListImagesRequest) -> calls.ListImagesResponse:
    """A page token is the last id of the page before, so paging neither repeats nor skips under writes."""
    size = min(request.page_size or MAX_BATCH_ITEMS, MAX_BATCH_ITEMS)
    source = request.source if request.HasField("source") else None
    if request.state == image_pb2.IMAGE_STATE_REMOVED:
        return _list_removed(storage, request, size, source)
    states = [
        state for state, wire in _WIRE_STATES.items() if request.state in (wire, image_pb2.IMAGE_STATE_UNSPECIFIED)
    ]
    if not states:
        raise InvalidInputError(f"there is no image state {request.state}")
    with storage.catalog.read() as db:
        collection = collections.find(db, request.collection)
        ids = listing.page_of_ids(db, collection.id, request.page_token, size + 1, states, source)
        histories = listing.histories(db, collection.id, ids[:size])
        newest = [history[-1].version for history in histories.values()] if request.check_files else []
        stored = blobs.find(db, newest, Content.UPLOAD) | blobs.find(db, newest, Content.WORKING_COPY)
    lost = missing(storage, stored)
    page = fitting(_to_wire(histories[image_id], collection.detail, lost) for image_id in ids[:size])
    return calls.ListImagesResponse(images=page, next_page_token=page[-1].id if len(page) < len(ids) else "")


def count_labels(storage: Storage, name: str) -> list[LabelCount]:
    """From the catalog, which is slower than a snapshot, but needs no index."""
    with storage.catalog.read() as db:
        collection_id = collections.find(db, name).id
        labels = map(stored_labels, listing.live_metadata(db, collection_id))
        index = LabelIndex(listing.count_live(db, collection_id), enumerate(labels))
    return sorted(index.counts(np.ones(index.rows, bool)), key=lambda it: it.name.split("/"))


def failure_of(write: Write) -> image_pb2.Failure:
    return image_pb2.Failure(reason=write.failure_reason, message=write.failure_message)


def _list_removed(
    storage: Storage, request: calls.ListImagesRequest, size: int, source: str | None
) -> calls.ListImagesResponse:
    if not re.fullmatch("[0-9]{0,18}", request.page_token):
        raise InvalidInputError("the page token is not from a list of removed images")
    with storage.catalog.read() as db:
        found = removals.page(
            db, collections.find(db, request.collection).id, int(request.page_token or 0), size + 1, source
        )
    page = fitting(
        _annotated(it, it.metadata, version=number, state=image_pb2.IMAGE_STATE_REMOVED)
        for number, it in list(found.items())[:size]
    )
    return calls.ListImagesResponse(
        images=page, next_page_token=str(page[-1].version) if len(page) < len(found) else ""
    )


def fitting(images: Iterable[image_pb2.Image]) -> list[image_pb2.Image]:
    page, page_bytes = [], 0
    for image in images:
        page.append(image)
        if (page_bytes := page_bytes + image.ByteSize()) > _PAGE_BYTES:
            break
    return page


def _to_wire(history: Sequence[Write], detail: int | None, lost: Container[int] = ()) -> image_pb2.Image:
    newest, kept = history[-1], listing.kept(history)
    image = _annotated(
        newest,
        kept.metadata,
        version=newest.version,
        state=_WIRE_STATES[newest.state],
        failure=failure_of(newest) if newest.state == State.FAILED else None,
        searchable=any(write.state == State.LIVE for write in history),
        damaged=newest.damaged or newest.failure_reason == DataLossError.reason or newest.version in lost,
        improvable=is_improvable(newest, detail),
    )
    image.width, image.height = kept.width, kept.height
    return image


def _annotated(entry: Write | Removal, annotations: bytes, **facts: Any) -> image_pb2.Image:
    origin = image_pb2.Origin(source=entry.source, fingerprint=entry.fingerprint)
    image = image_pb2.Image(id=entry.image_id, origin=origin, **facts)
    image.added_at.FromDatetime(datetime.fromtimestamp(entry.added_at, UTC))
    image.MergeFromString(annotations)
    return image
