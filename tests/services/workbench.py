"""The services' real handlers in this process, with the test deciding which job runs when."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from types import SimpleNamespace

from obstore.store import S3Store

from benchmarks.endurance.pictures import shapes
from coloseek.client.calls.images import ImageCalls
from coloseek.v1 import job_pb2, query_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire.collections import verification_from_wire
from coloseek.wire.images import image_from_wire
from coloseek.wire.values import metadata_to_wire
from coloseek_engine.deadline import NEVER
from coloseek_services.catalog import collections
from coloseek_services.catalog.state import read_state
from coloseek_services.extraction import service as extraction
from coloseek_services.indexing.service import handle_job
from coloseek_services.query.calls import reads, writes
from coloseek_services.query.calls.searches import Searcher
from coloseek_services.query.service import Servicer
from coloseek_services.runtime.settings import Settings
from coloseek_services.runtime.worker import Stopping
from coloseek_services.scheduler.context import Context
from coloseek_services.scheduler.dispatcher import QUEUE_NAMES
from coloseek_services.scheduler.plan import plan
from coloseek_services.store.storage import open_storage
from coloseek_services.training.job import train_if_due


class Workbench:
    def __init__(self, folder, sandbox, shards=1, **settings):
        """With `shards=0` it starts without a collection."""
        settings = Settings(data=folder, **{"min_free_bytes": 0, "grace_seconds": 1e-6} | settings)
        self.storage, self.sandbox = open_storage(settings), sandbox
        self.context = Context(settings, self.storage, lambda collection_id: None, Stopping())
        if shards:
            with self.storage.catalog.write() as db:
                collections.create(db, "default", shards=shards)
        self.restart()

    @property
    def collection_id(self):
        with self.storage.catalog.read() as db:
            return collections.find(db, "default").id

    def restart(self):
        """Forgets what the query service holds in memory."""
        self.searcher = Searcher(self.context, self.sandbox)
        self.service = Servicer(self.context, self.searcher, self.sandbox)

    def add(self, images, metadata=None, **options):
        """Takes bytes, or the number of a picture, by id."""
        uploads = [
            calls.NewImage(
                id=image_id,
                data=shapes(data) if isinstance(data, int) else data,
                metadata=metadata_to_wire(metadata or {}),
            )
            for image_id, data in images.items()
        ]
        return writes.add(self.context, calls.AddImagesRequest(images=uploads, **options), self.sandbox)

    def delete(self, *ids, **options):
        return writes.delete(self.context, calls.DeleteImagesRequest(ids=ids, **options))

    def images(self):
        listed = reads.list_images(self.storage, calls.ListImagesRequest()).images
        return {image.id: image_from_wire(image) for image in listed}

    def search(self, number, top=100):
        return list(self.scores(number, top))

    def scores(self, number, top=100):
        query = query_pb2.Query(like=query_pb2.Like(examples=[query_pb2.Example(data=shapes(number))]))
        hits = self.searcher.search(calls.SearchRequest(query=query, top=top), NEVER).hits
        return {hit.image_id: hit.score for hit in hits}

    def verify(self):
        return verification_from_wire(self.service.Verify(calls.VerifyRequest(), None))

    def rebuild(self):
        self.service.Rebuild(calls.RebuildRequest(), None)

    def reshard(self, shards):
        self.service.Reshard(calls.ReshardRequest(shards=shards), None)

    def state(self):
        with self.storage.catalog.read() as db:
            return read_state(db, self.collection_id)

    def due(self):
        """As if someone were waiting for every write, so that no job depends on the clock."""
        with self.storage.catalog.write() as db:
            everything = collections.list_all(db)
            for collection in everything:
                collections.change(db, collection.id, awaited_version=collection.last_version)
            states = [read_state(db, collection.id) for collection in reversed(everything)]  # successors first
        return [job for state in states for job in plan(replace(state, now=state.collection.written_at))]

    def run(self, job):
        with suppress(collections.DroppedError):
            self._run(job)

    def _run(self, job):
        if QUEUE_NAMES[job.kind] == "extract":
            extraction.handle_job(self.context, self.sandbox, job)
        elif job.kind == job_pb2.JOB_KIND_TRAIN:
            train_if_due(self.context, job.collection_id)
        else:
            handle_job(self.context, job)

    def settle(self):
        for _ in range(100):
            if not (jobs := self.due()):
                return
            self.run(jobs[0])
        raise AssertionError(f"the work never ends: {jobs}")

    def clean(self):
        for _ in range(2):  # the second removes what the first repacked
            self.run(job_pb2.Job(kind=job_pb2.JOB_KIND_CLEAN))

    def files(self, kind="*"):
        if not (url := self.context.settings.files):
            return sorted(self.storage.store.root.glob(f"*/*.{kind}"))
        bucket = S3Store.from_url(url.get_secret_value(), client_options={"allow_http": True})
        names = [found["path"] for page in bucket.list() for found in page]
        return [Object(name, bucket) for name in sorted(names) if PurePath(name).match(f"*.{kind}")]


class Direct(ImageCalls):
    """A client that calls the servicer in this thread, after doing something else."""

    def __init__(self, bench, meanwhile=lambda: None):
        self.collection, self._timeout, self._stub = "default", None, bench.service
        self._call = lambda method, request, timeout, **_: (
            meanwhile() or method(request, SimpleNamespace(is_active=bool))
        )
        self.wait = lambda **_: bench.settle()


@dataclass(frozen=True)
class Object:
    """A file in the bucket, with as much of a Path as the tests use."""

    name: str
    bucket: S3Store = field(compare=False)

    def read_bytes(self):
        return bytes(self.bucket.get(self.name).bytes())

    def write_bytes(self, content):
        self.bucket.put(self.name, bytes(content))

    def unlink(self):
        self.bucket.delete(self.name)

    def with_name(self, name):
        return Object(name, self.bucket)
