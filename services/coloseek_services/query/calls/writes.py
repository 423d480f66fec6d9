"""Adding, changing and deleting images. Each request is one transaction, and each item gets its own result."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import repeat
from typing import TypeVar

from sqlalchemy import Connection
from xxhash import xxh3_128_digest

from coloseek.errors import AlreadyExistsError, BacklogFullError, ColoSeekError, InvalidInputError, NotFoundError
from coloseek.limits import MAX_REQUEST_PAGES, MIB, check_limit
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire.errors import failure_to_wire
from coloseek.wire.values import value_to_wire
from coloseek_engine.imaging.files import capture_time
from coloseek_services.catalog import collections, images, leases, listing, receipts, removals, vectors
from coloseek_services.catalog.collections import Collection
from coloseek_services.catalog.images import Upload
from coloseek_services.catalog.listing import Write
from coloseek_services.catalog.state import read_backlogs
from coloseek_services.catalog.tables import State
from coloseek_services.query.calls import annotations as annotating
from coloseek_services.query.calls import moves, validation
from coloseek_services.query.calls import vectors as vector_calls
from coloseek_services.query.calls.pages import lost_pages, pages_of
from coloseek_services.runtime import metrics
from coloseek_services.runtime.sandbox import CrashError, Sandbox
from coloseek_services.scheduler.context import Context

Request = calls.AddImagesRequest | calls.UpdateImagesRequest | calls.DeleteImagesRequest
Reply = TypeVar("Reply", calls.AddImagesResponse, calls.UpdateImagesResponse, calls.DeleteImagesResponse)


def add(context: Context, request: calls.AddImagesRequest, sandbox: Sandbox) -> calls.AddImagesResponse:
    with metrics.ingest_stage("accept"):
        return _add(context, request, sandbox)


def _add(context: Context, request: calls.AddImagesRequest, sandbox: Sandbox) -> calls.AddImagesResponse:
    validation.check_batch(request.images)
    receipt = _receipt(request)
    if request.create_collection:
        _create_if_missing(context, request.collection)
    results = [calls.ItemResult(id=image.id) for image in request.images]
    valid: list[tuple[calls.NewImage, calls.ItemResult, bytes, int]] = []
    payloads: list[bytes] = []
    for image, result in zip(request.images, results, strict=True):
        with _failing(result):
            data = image.data  # each access copies it
            validation.check_new_image(image, len(data))
            if image.import_taken:
                _import_taken(image, data, sandbox)
            pages = pages_of(image, data, sandbox)
            check_limit(len(valid) + len(pages), MAX_REQUEST_PAGES, "pages in one request")
            annotations = [annotating.of_new_image(page) for page in pages]
            outcomes = [result, *(result.further_pages.add(id=page.id) for page in pages[1:])]
            valid += zip(pages, outcomes, annotations, repeat(len(payloads)))
            payloads.append(data)
    with context.storage.catalog.read() as db:
        collection = collections.find(db, request.collection)
        if receipt and (earlier := receipts.recall(db, collection.id, receipt)) is not None:
            return calls.AddImagesResponse.FromString(earlier)
        _admit(context, db, collection, payloads)
    saved = context.storage.save(collection.id, {"uploads": payloads})["uploads"]
    offers = [
        (
            Upload(
                image.id,
                saved[at],
                len(payloads[at]),
                image.page,
                metadata,
                image.origin.source,
                image.origin.fingerprint,
            ),
            image,
            result,
        )
        for image, result, metadata, at in valid
    ]

    def record(db: Connection, collection: Collection) -> calls.AddImagesResponse:
        _record_uploads(db, collection, offers, request)
        generation = collection.generation
        if lost := lost_pages(db, collection.id, request.images, results):
            moves.remove_keeping(db, collection.id, lost)
            generation = collections.advance(db, collection.id)
        return calls.AddImagesResponse(results=results, generation=generation)

    reply = _once(context, collection.id, receipt, calls.AddImagesResponse, record)
    metrics.IMAGES.labels("accepted").inc(sum(result.version > 0 for *_, result in offers))
    return reply


def _import_taken(image: calls.NewImage, data: bytes, sandbox: Sandbox) -> None:
    with suppress(InvalidInputError, CrashError), sandbox.child() as child:  # extraction judges the file
        if taken := child.call(capture_time, data):
            image.imported.metadata["taken"].CopyFrom(value_to_wire("taken", taken))


def update(context: Context, request: calls.UpdateImagesRequest) -> calls.UpdateImagesResponse:
    def record(db: Connection, collection: Collection) -> calls.UpdateImagesResponse:
        before = listing.histories(db, collection.id, {*(change.id for change in request.updates), *wanted.values()})
        results = [calls.ItemResult(id=change.id, existed=change.id in before) for change in request.updates]
        after: dict[str, list[Write]] = {}
        spaces = collection.vectors
        changed = {it.id for it in request.updates if it.set_vectors or it.remove_vectors}
        held = vectors.find(db, vectors.WRITES, [it.version for key in changed for it in before.get(key, [])])
        for change, result in zip(request.updates, results, strict=True):
            with _failing(result):
                given = vector_calls.checked(spaces, change.set_vectors, change.remove_vectors)
                after[change.id] = _updated(after.get(change.id) or before.get(change.id, []), change)
                for version in held.keys() & {write.version for write in after[change.id]}:
                    held[version] = {k: it for k, it in held[version].items() if k not in change.remove_vectors} | given
        possible = {old: new for old, new in wanted.items() if old in after}
        refused = moves.refusals(before, possible)
        for result in results:
            if result.id in refused:
                result.failure.CopyFrom(failure_to_wire(refused[result.id]))
                del after[result.id], possible[result.id]
        images.rewrite(db, written := [write for history in after.values() for write in history])
        images.set_vectors(db, {it.version: held[it.version] for it in written if it.version in held})
        moves.move(db, collection, before | after, possible, rows)
        return calls.UpdateImagesResponse(results=results, generation=collections.advance(db, collection.id))

    validation.check_batch(request.updates)
    wanted = {change.id: change.new_id for change in request.updates if change.new_id not in ("", change.id)}
    if sum(change.id in wanted for change in request.updates) > len(wanted):
        raise InvalidInputError("an image that is moved can have only one update in a request")
    collection_id = _find(context, request.collection)
    rows = moves.copy_rows(context.storage, collection_id, wanted) if wanted else moves.Rows()
    return _once(context, collection_id, _receipt(request), calls.UpdateImagesResponse, record)


def delete(context: Context, request: calls.DeleteImagesRequest) -> calls.DeleteImagesResponse:
    def record(db: Connection, collection: Collection) -> calls.DeleteImagesResponse:
        histories = listing.histories(db, collection.id, request.ids)
        if request.keep_annotations:
            moves.remove_keeping(db, collection.id, histories.values())
            known = set(histories)
        else:
            images.remove(db, [write.version for history in histories.values() for write in history])
            known = histories.keys() | removals.erase(db, collection.id, request.ids)
        collections.change(db, collection.id, written_at=time.time())
        results = [calls.ItemResult(id=image_id, existed=image_id in known) for image_id in request.ids]
        return calls.DeleteImagesResponse(results=results, generation=collections.advance(db, collection.id))

    validation.check_batch(request.ids)
    return _once(context, _find(context, request.collection), _receipt(request), calls.DeleteImagesResponse, record)


def spread_label(context: Context, collection: str, name: str, probabilities: Mapping[str, float | None]) -> None:
    """Replaces the spread label of this name on these ids; None removes it. Unknown ids are passed over."""
    with context.storage.catalog.write() as db:
        collection_id = collections.lock_for_caller(db, collections.find(db, collection).id).id
        changed = []
        for image_id, history in listing.histories(db, collection_id, set(probabilities)).items():
            for write in history:
                if (
                    new := annotating.with_spread_label(write.metadata, name, probabilities[image_id])
                ) != write.metadata:
                    changed.append(replace(write, metadata=new))
        if changed:
            images.rewrite(db, changed)
            collections.advance(db, collection_id)
    context.nudge(collection_id)


def retry(context: Context, request: calls.RetryImagesRequest) -> calls.RetryImagesResponse:
    validation.check_batch(request.ids)
    with context.storage.catalog.write() as db:
        collection = collections.lock_for_caller(db, collections.find(db, request.collection).id)
        retried = images.retry(db, collection.id, request.ids)
    context.nudge(collection.id)
    return calls.RetryImagesResponse(retried=retried)


def _once(
    context: Context,
    collection_id: int,
    receipt: receipts.Request | None,
    reply_type: type[Reply],
    record: Callable[[Connection, Collection], Reply],
) -> Reply:
    """Runs `record` in a transaction, unless this request has been answered before."""
    with context.storage.catalog.write() as db:
        collection = collections.lock_for_caller(db, collection_id)
        if receipt and (earlier := receipts.recall(db, collection_id, receipt)) is not None:
            reply = reply_type.FromString(earlier)
        else:
            reply = record(db, collection)
            if receipt:
                receipts.remember(db, collection_id, receipt, reply.SerializeToString())
    context.nudge(collection_id)
    if reply_type is not calls.AddImagesResponse:  # also for a repeat, whose first try may have ended here
        leases.await_replicas(context.storage.catalog)
    return reply


def _receipt(request: Request) -> receipts.Request | None:
    if not request.request_id:
        return None
    validation.check_text(request.request_id, "a request id")
    digest = xxh3_128_digest(request.SerializeToString(deterministic=True))
    return receipts.Request(request.request_id, request.DESCRIPTOR.name.encode() + digest)


def _find(context: Context, name: str) -> int:
    with context.storage.catalog.read() as db:
        return collections.find(db, name).id


def _create_if_missing(context: Context, name: str) -> None:
    try:
        _find(context, name)
    except NotFoundError:
        with suppress(AlreadyExistsError), context.storage.catalog.write() as db:
            collections.create(db, name)


def _admit(context: Context, db: Connection, collection: Collection, payloads: Sequence[bytes]) -> None:
    settings = context.settings
    uploaded, extracted = read_backlogs(db, collection.id)
    if (pending := uploaded.count + extracted.count) >= settings.max_backlog:
        raise BacklogFullError(f"{pending:,} images wait to be indexed, and the limit is {settings.max_backlog:,}")
    if uploaded.upload_bytes >= settings.max_backlog_bytes:
        raise BacklogFullError(
            f"{uploaded.upload_bytes // MIB:,} MiB wait to be decoded, "
            f"and the limit is {settings.max_backlog_bytes // MIB:,} MiB"
        )
    context.storage.store.require_room(sum(map(len, payloads)) + settings.min_free_bytes)


def _record_uploads(
    db: Connection,
    collection: Collection,
    offers: Sequence[tuple[Upload, calls.NewImage, calls.ItemResult]],
    request: calls.AddImagesRequest,
) -> None:
    histories = listing.histories(db, collection.id, {upload.image_id for upload, *_ in offers})
    sources = {image_id: history[-1].source for image_id, history in histories.items()}
    restore = {key: number for image in request.images for key, number in image.restore.items() if key not in histories}
    removed = removals.find(db, collection.id, restore.values())
    spaces, accepted, given = collection.vectors, [], []
    had = _earlier_vectors(db, histories, {key: it for key, it in restore.items() if it in removed}) if spaces else {}
    for upload, image, result in offers:
        result.existed = upload.image_id in sources
        with _failing(result):
            if (
                source := sources.get(upload.image_id, upload.source)
            ) != upload.source and not request.replace_other_sources:
                owner = f"came from {source}" if source else "was added directly"
                raise AlreadyExistsError(f"this id belongs to an image that {owner}")
            earlier = histories.get(upload.image_id) or removed.get(restore.get(upload.image_id, 0))
            own = vector_calls.checked(spaces, image.vectors)
            accepted.append((replace(upload, metadata=annotating.inherited(upload, earlier)), result))
            given.append(had.get(upload.image_id, {}) | own if image.HasField("imported") else own)
            sources[upload.image_id] = upload.source
    removals.forget(db, removed.keys() & {restore.get(upload.image_id, 0) for upload, _ in accepted})
    replaced = (write for upload, _ in accepted for write in histories.get(upload.image_id, []))
    images.remove(db, {write.version for write in replaced if write.state == State.FAILED})
    versions = images.add(db, collection.id, [upload for upload, _ in accepted])
    for (_, result), version in zip(accepted, versions, strict=True):
        result.version = version
    vectors.store(db, vectors.WRITES, {it: named for it, named in zip(versions, given, strict=True) if named})


def _earlier_vectors(
    db: Connection, histories: moves.Histories, restore: Mapping[str, int]
) -> dict[str, vectors.Named]:
    """By id, for an import to keep."""
    stored = vectors.find(db, vectors.WRITES, [listing.kept(history).version for history in histories.values()])
    removed = vectors.find(db, vectors.REMOVALS, restore.values())
    return dict(zip(histories, stored.values(), strict=True)) | {key: removed[it] for key, it in restore.items()}


def _updated(history: Sequence[Write], change: calls.ImageUpdate) -> list[Write]:
    if not history:
        raise NotFoundError("there is no image with this id")
    if change.version not in (0, history[-1].version):
        raise NotFoundError("this id has been given to another image meanwhile")
    validation.check_text(change.new_id, "an id")
    validation.check_origin(origin := change.origin)
    writes = [replace(write, metadata=annotating.updated(write, change)) for write in history]
    if not change.HasField("origin"):
        return writes
    return [replace(write, source=origin.source, fingerprint=origin.fingerprint) for write in writes]


@contextmanager
def _failing(result: calls.ItemResult) -> Iterator[None]:
    """Makes an error in the block this one item's failure."""
    try:
        yield
    except ColoSeekError as error:
        result.failure.CopyFrom(failure_to_wire(error))
