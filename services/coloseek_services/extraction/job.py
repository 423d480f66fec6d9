"""The extraction job: one block of uploads.

A write's `attempts` is 0 when new, and 1 once its batch has begun. If the batch does not finish, its images are
taken one at a time: the count is raised before each is decoded and set back to 1 as soon as the decoder returns.
So only an image that keeps killing a process runs out of attempts: files are read before and written after.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection

from coloseek.errors import ColoSeekError, DataLossError, InvalidInputError, UnavailableError, UnreadableImageError
from coloseek.limits import MIB
from coloseek_services.catalog import blobs, collections, ingest, listing
from coloseek_services.catalog.collections import Collection
from coloseek_services.catalog.listing import Write
from coloseek_services.catalog.state import BLOCK, CollectionState, read_state
from coloseek_services.catalog.tables import Content, State
from coloseek_services.extraction.describing import Described, StoredModel, describe_file, describer
from coloseek_services.runtime import logs, metrics
from coloseek_services.runtime.records import Blob
from coloseek_services.runtime.sandbox import Child, CrashError, Sandbox
from coloseek_services.scheduler.context import Context
from coloseek_services.scheduler.plan import is_sample_wanted, lasting_model

MAX_ATTEMPTS = 4  # one in a batch and three alone
_RETRY_SECONDS = 0.5
_HELD_BYTES = 32 * MIB  # a block of ordinary photos has less; one of large pictures is stored in parts
Outcome = Described | ColoSeekError


def extract_block(context: Context, sandbox: Sandbox, collection_id: int, block: int) -> None:
    """After a decoder's crash it returns with work left, which `plan` then finds.

    Once a first import has arrived, its sample goes ahead of every block, so that the rest finds a model.
    """
    while True:
        with context.storage.catalog.read() as db:
            state = read_state(db, collection_id)
        sampled = state.undecoded_sample if is_sample_wanted(state) else None
        if not (sampled and _extract(context, sandbox, state, partial(_unbegun, sampled))):
            break
    span = block * BLOCK, (block + 1) * BLOCK - 1

    def in_block(db: Connection) -> list[Write]:
        return listing.writes(db, listing.versions_in_state(db, collection_id, State.UPLOADED, BLOCK, *span))

    _extract(context, sandbox, state, in_block)


def _unbegun(versions: Sequence[int], db: Connection) -> list[Write]:
    return [it for it in listing.writes(db, versions) if it.state == State.UPLOADED and not it.attempts][:BLOCK]


def _extract(
    context: Context, sandbox: Sandbox, state: CollectionState, choose: Callable[[Connection], list[Write]]
) -> bool:
    """Whether there was anything to do."""
    model = None
    if entry := lasting_model(state):
        with suppress(DataLossError):  # which indexing reports
            model = StoredModel(entry.file, context.storage.map(entry.file))
    with context.storage.catalog.write() as db:
        collection = collections.lock(db, state.collection.id)
        writes = choose(db)
        uploads = blobs.find(db, [write.version for write in writes], Content.UPLOAD)
        fresh = [write for write in writes if not write.attempts]
        ingest.set_attempts(db, [write.version for write in fresh], 1)
    logs.working_for(write.request_id for write in writes)
    work = _Work(context, sandbox, collection, uploads, model if collection.recipe == state.collection.recipe else None)
    with suppress(CrashError):
        work.in_one_batch(fresh)
    for write in writes:
        if write.attempts:
            work.alone(write)
    return bool(writes)


@dataclass(frozen=True, slots=True)
class _Work:
    context: Context
    sandbox: Sandbox
    collection: Collection
    uploads: Mapping[int, Blob]
    model: StoredModel | None

    def in_one_batch(self, writes: Sequence[Write]) -> None:
        outcomes: dict[int, Outcome] = {}
        try:
            for write, upload in self.context.stopping.checked(zip(writes, self._read(writes), strict=True)):
                with describer(self.sandbox, self.collection.network, self.model) as child:
                    outcomes[write.version] = self._decode(child, write, upload)
                if sum(len(it.windows) for it in outcomes.values() if isinstance(it, Described)) > _HELD_BYTES:
                    done, outcomes = outcomes, {}
                    self._record(done)
        finally:
            self._record(outcomes)

    def alone(self, write: Write) -> None:
        self.context.stopping.check()
        if write.attempts >= MAX_ATTEMPTS:
            self._record({write.version: UnreadableImageError("decoding it keeps killing the service")})
            return
        [upload] = self._read([write])
        with describer(self.sandbox, self.collection.network, self.model) as child:
            self._set_attempts(write, write.attempts + 1)
            try:
                outcome = self._decode(child, write, upload)
            except CrashError as crash:
                if write.attempts + 1 < MAX_ATTEMPTS:
                    return
                outcome = UnreadableImageError(f"its decoder {crash}")
        self._set_attempts(write, 1)
        self._record({write.version: outcome})

    def _read(self, writes: Sequence[Write]) -> Iterator[bytes | DataLossError]:
        for upload in self.context.storage.read_each(self.uploads[write.version] for write in writes):
            yield upload if isinstance(upload, DataLossError) else bytes(upload)

    def _decode(self, child: Child, write: Write, upload: bytes | DataLossError) -> Outcome:
        if isinstance(upload, DataLossError):
            return upload
        settings = self.collection.detail, self.collection.recipe, self.model.file if self.model else ""
        try:
            with metrics.ingest_stage("describe"):
                described = child.call(describe_file, upload, write.page, *settings)
        except InvalidInputError as error:
            return error
        if described.fit is not None:
            metrics.MODEL_FIT.observe(described.fit)
        return described

    def _set_attempts(self, write: Write, attempts: int) -> None:
        """Waits for a catalog that is down, since a count left raised would blame the image."""
        while True:
            with suppress(UnavailableError):
                with self.context.storage.catalog.write() as db:
                    ingest.set_attempts(db, [write.version], attempts)
                return
            self.context.stopping.wait(_RETRY_SECONDS)
            self.context.stopping.check()

    def _record(self, outcomes: Mapping[int, Outcome]) -> None:
        if not outcomes:
            return
        storage, collection_id = self.context.storage, self.collection.id
        good = {version: outcome for version, outcome in outcomes.items() if isinstance(outcome, Described)}
        payloads = {
            "copies": [it.working_copy for it in good.values()],
            "windows": [it.windows for it in good.values()],
        }
        saved = storage.save(collection_id, payloads)
        results = {
            version: ingest.Extracted(it.width, it.height, self.collection.detail, copy, windows)
            for (version, it), copy, windows in zip(good.items(), saved["copies"], saved["windows"], strict=True)
        }
        with storage.catalog.write() as db:
            collections.lock(db, collection_id)
            extracted = ingest.record_extracted(db, results)
            failed = sum(
                ingest.fail(db, collection_id, version, Content.UPLOAD, self.uploads[version], outcome)
                for version, outcome in outcomes.items()
                if isinstance(outcome, ColoSeekError)
            )
        metrics.IMAGES.labels("extracted").inc(extracted)
        metrics.IMAGES.labels("failed").inc(failed)
