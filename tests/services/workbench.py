"""The services' real handlers in this process, with the test deciding which job runs when."""

import math
from dataclasses import replace

from benchmarks.endurance.pictures import shapes
from coloseek import wire
from coloseek.v1 import job_pb2, query_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek_services.catalog import collections
from coloseek_services.catalog.context import Context
from coloseek_services.catalog.plan import plan
from coloseek_services.catalog.state import read_state
from coloseek_services.catalog.storage import open_storage
from coloseek_services.extraction.job import extract_block
from coloseek_services.indexing.service import handle_job
from coloseek_services.query import reads, writes
from coloseek_services.query.searching import Searcher
from coloseek_services.query.service import Servicer
from coloseek_services.runtime.settings import Settings
from coloseek_services.runtime.worker import Stopping
from coloseek_services.training.job import train_if_due


class Workbench:
    def __init__(self, folder, sandbox, **settings):
        settings = Settings(data=folder, **{"min_free_bytes": 0, "grace_seconds": 1e-6} | settings)
        self.storage, self.sandbox = open_storage(settings), sandbox
        self.context = Context(settings, self.storage, lambda collection_id: None, Stopping())
        with self.storage.catalog.write() as db:
            self.collection_id = collections.create(db, "default").id
        self.restart()

    def restart(self):
        """Forgets what the query service holds in memory."""
        self.searcher = Searcher(self.context, self.sandbox)
        self.service = Servicer(self.context, self.searcher)

    def add(self, images, metadata=None, **options):
        """Takes bytes, or the number of a picture, by id."""
        uploads = [
            calls.NewImage(
                id=image_id,
                data=shapes(data) if isinstance(data, int) else data,
                metadata=wire.metadata_to_wire(metadata or {}),
            )
            for image_id, data in images.items()
        ]
        return writes.add(self.context, calls.AddImagesRequest(images=uploads, **options))

    def delete(self, *ids, **options):
        return writes.delete(self.context, calls.DeleteImagesRequest(ids=ids, **options))

    def images(self):
        listed = reads.list_images(self.storage, calls.ListImagesRequest()).images
        return {image.id: wire.image_from_wire(image) for image in listed}

    def search(self, number, top=100):
        query = query_pb2.Query(like=query_pb2.Like(examples=[query_pb2.Example(data=shapes(number))]))
        return [hit.image_id for hit in self.searcher.search(calls.SearchRequest(query=query, top=top), math.inf).hits]

    def verify(self):
        return wire.verification_from_wire(self.service.Verify(calls.VerifyRequest(), None))

    def rebuild(self):
        self.service.Rebuild(calls.RebuildRequest(), None)

    def state(self):
        with self.storage.catalog.read() as db:
            return read_state(db, self.collection_id)

    def due(self):
        """As if someone were waiting for every write, so that no job depends on the clock."""
        with self.storage.catalog.write() as db:
            last = collections.lock(db, self.collection_id).last_version
            collections.change(db, self.collection_id, awaited_version=last)
        state = self.state()
        return plan(replace(state, now=state.collection.written_at))

    def run(self, job):
        if job.kind == job_pb2.JOB_KIND_EXTRACT:
            extract_block(self.context, self.sandbox, job.collection_id, job.part)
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
        return sorted(self.storage.store.root.glob(f"*/*.{kind}"))
