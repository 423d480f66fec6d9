"""The extraction job: one block of uploads.

A write's `attempts` is 0 when new, and 1 once its batch has begun. If the batch does not finish, its images are
taken one at a time: the count is raised before each is decoded and set back to 1 as soon as the decoder returns.
So only an image that keeps killing a process runs out of attempts: files are read before and written after.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from coloseek.errors import ColoSeekError, DataLossError, InvalidInputError, UnavailableError, UnreadableImageError
from coloseek.limits import MIB
from coloseek_services.catalog import blobs, collections, ingest, listing
from coloseek_services.catalog.collections import Collection
from coloseek_services.catalog.listing import Write
from coloseek_services.catalog.state import BLOCK
from coloseek_services.catalog.tables import Content, State
from coloseek_services.extraction.describing import Described, describe_file, describer
from coloseek_services.runtime import logs, metrics
from coloseek_services.runtime.records import Blob
from coloseek_services.runtime.sandbox import Child, CrashError, Sandbox
from coloseek_services.scheduler.context import Context

MAX_ATTEMPTS = 4  # one in a batch and three alone
_RETRY_SECONDS = 0.5
_HELD_BYTES = 32 * MIB  # a block of ordinary photos has less; one of large pictures is stored in parts
Outcome = Described | ColoSeekError


def extract_block(context: Context, sandbox: Sandbox, collection_id: int, block: int) -> None:
    """After a decoder's crash it returns with work left, which `plan` then finds."""
    with context.storage.catalog.write() as db:
        collection = collections.lock(db, collection_id)
        span = block * BLOCK, (block + 1) * BLOCK - 1
        writes = listing.writes(db, listing.versions_in_state(db, collection_id, State.UPLOADED, BLOCK, *span))
        uploads = blobs.find(db, [write.version for write in writes], Content.UPLOAD)
        fresh = [write for write in writes if not write.attempts]
        ingest.set_attempts(db, [write.version for write in fresh], 1)
    logs.working_for(write.request_id for write in writes)
    work = _Work(context, sandbox, collection, uploads)
    with suppress(CrashError):
        work.in_one_batch(fresh)
    for write in writes:
        if write.attempts:
            work.alone(write)


@dataclass(frozen=True, slots=True)
class _Work:
    context: Context
    sandbox: Sandbox
    collection: Collection
    uploads: Mapping[int, Blob]

    def in_one_batch(self, writes: Sequence[Write]) -> None:
        outcomes: dict[int, Outcome] = {}
        try:
            for write, upload in self.context.stopping.checked(zip(writes, self._read(writes), strict=True)):
                with describer(self.sandbox, self.collection.network) as child:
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
        with describer(self.sandbox, self.collection.network) as child:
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
        try:
            with metrics.ingest_stage("describe"):
                return child.call(describe_file, upload, write.page, self.collection.detail, self.collection.recipe)
        except InvalidInputError as error:
            return error

    def _set_attempts(self, write: Write, attempts: int) -> None:
        """Waits for a catalog that is away, since a count left raised would blame the image."""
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
