"""Random writes and jobs against a plain dictionary, with crashes at catalog and file calls.

Races are made by running other steps in the middle of a job, just when it has written a file and not yet named it.
The variable SEED chooses another run.
"""

import os
import random
from collections import Counter
from contextlib import contextmanager, suppress

from benchmarks.endurance.pictures import shapes_width
from coloseek import ImageUpdate
from coloseek.errors import UnavailableError
from coloseek.v1 import job_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire.images import update_to_wire
from coloseek_services.catalog import files, successors
from coloseek_services.query.calls import writes
from coloseek_services.store import transfer

IDS = [f"id-{number}" for number in range(10)]
STEPS, ROUNDS, MOST_ROUNDS = 50, 3, 20


class Crash(BaseException):
    pass


class Machine:
    def __init__(self, bench, seed):
        self.bench, self.rng = bench, random.Random(seed)
        self.expected = {}  # picture number and tag, by id
        self.failed = set()
        self.requests = []
        self.searchable = set()  # seen to be, and not deleted since
        self.jobs = [job_pb2.Job(kind=job_pb2.JOB_KIND_CLEAN)]  # every job that was ever due
        self.serial, self.depth, self.hazardous, self.dead = 0, 0, False, False
        self.in_job, self.happened = False, Counter()
        self._sabotage(bench.storage)

    def _sabotage(self, storage):
        transaction, write, read, delete = (
            storage.catalog.write,
            storage.store.write,
            storage.store.read,
            storage.store.delete,
        )

        @contextmanager
        def risky_transaction():
            with transaction() as db:
                yield db
                self.maybe_crash("before a commit")
            self.maybe_crash("after a commit")

        def risky_write(name, chunks):
            data = b"".join(chunks)
            self.maybe_crash("before a write")
            self.maybe_crash("in a write", lambda: write(name, [data[: len(data) // 2]]))
            write(name, [data])
            self.maybe_crash("after a write")
            self.maybe_interleave()

        def risky_read(*place, **options):
            self.maybe_crash("at a read")
            return read(*place, **options)

        def risky_delete(name):
            self.maybe_crash("at a delete")
            delete(name)

        storage.catalog.write = risky_transaction
        storage.store.write, storage.store.read, storage.store.delete = risky_write, risky_read, risky_delete

    def maybe_crash(self, where, last_act=lambda: None):
        if self.hazardous and not self.dead and self.rng.random() < 0.03:
            self.happened[where] += 1
            self.dead = True
            last_act()
        if self.dead:  # so that no `finally` gets to tidy up
            raise Crash

    def maybe_interleave(self):
        if self.hazardous and self.in_job and self.depth < 3 and self.rng.random() < 0.4:
            self.happened["race"] += 1
            for _ in range(self.rng.randint(1, 3)):
                self.step()
            self.hazardous = False  # a writer that outstays the grace period and then dies too may leave its file

    def survives(self, action, in_job=False):
        outer = self.hazardous, self.in_job
        self.hazardous, self.in_job, self.depth = True, in_job, self.depth + 1
        try:
            with suppress(Crash, UnavailableError):  # the latter if the clean-up took a file that was not yet named
                action()
                return True
            return False
        finally:
            (self.hazardous, self.in_job), self.dead, self.depth = outer, False, self.depth - 1

    def calmly(self, action):
        outer, self.hazardous = self.hazardous, False
        try:
            return action()
        finally:
            self.hazardous = outer

    def send(self, write):
        """Until it is acknowledged. A late copy of it may then arrive at any time."""
        self.serial += 1
        request_id = f"request-{self.serial}"
        while not self.survives(lambda: write(request_id)):
            self.bench.restart()
        self.requests.append(lambda: write(request_id))

    def step(self):
        steps = [self.add, self.spoil, self.update, self.delete, self.resend, self.work, self.old_job, self.rebuild]
        self.rng.choices([*steps, self.reshard], [4, 1, 1, 2, 1, 16, 3, 0.4, 1.5])[0]()
        self.calmly(self.check_at_any_moment)

    def add(self):
        numbers = {image_id: self.rng.randrange(90) for image_id in self.rng.sample(IDS, self.rng.randint(1, 4))}
        tag = self.serial
        self.send(lambda request_id: self.bench.add(numbers, {"tag": tag}, request_id=request_id))
        self.expected |= {image_id: (number, tag) for image_id, number in numbers.items()}
        self.failed -= numbers.keys()

    def spoil(self):
        image_id = self.rng.choice(IDS)
        self.send(lambda request_id: self.bench.add({image_id: b"no image"}, {"tag": -1}, request_id=request_id))
        self.failed.add(image_id)

    def update(self):
        image_id, tag = self.rng.choice(IDS), self.serial
        updates = [update_to_wire(ImageUpdate(image_id, {"tag": tag}))]
        context = self.bench.context
        self.send(lambda key: writes.update(context, calls.UpdateImagesRequest(updates=updates, request_id=key)))
        if image_id in self.expected:
            self.expected[image_id] = self.expected[image_id][0], tag

    def delete(self):
        image_id = self.rng.choice(IDS)
        self.send(lambda request_id: self.bench.delete(image_id, request_id=request_id))
        self.expected.pop(image_id, None)
        self.failed.discard(image_id)
        self.searchable.discard(image_id)

    def resend(self):
        if self.requests:
            self.survives(self.rng.choice(self.requests))

    def work(self):
        if due := self.calmly(self.bench.due):
            self.jobs += [job for job in due if job not in self.jobs]
            job = self.rng.choice(due)
            self.happened[job.kind] += 1
            self.survives(lambda: self.bench.run(job), in_job=True)

    def old_job(self):
        self.survives(lambda: self.bench.run(self.rng.choice([self.jobs[0], self.rng.choice(self.jobs)])), in_job=True)

    def rebuild(self):
        self.survives(self.bench.rebuild)

    def reshard(self):
        collection = self.bench.state().collection
        if not collection.successor_id:
            self.survives(lambda: self.bench.reshard(collection.shards % 3 + 1))

    def check_at_any_moment(self):
        stored = self.bench.images()
        assert stored.keys() == self.expected.keys() | self.failed
        searchable = {image.id for image in stored.values() if image.searchable}
        assert self.searchable <= searchable <= self.expected.keys()
        self.searchable = searchable
        snapshot = self.bench.searcher.snapshots.newest("default").snapshot
        rows = (
            [(i, size[0]) for i, size, live in zip(snapshot.ids, snapshot.sizes, snapshot.live, strict=True) if live]
            if snapshot
            else []
        )
        assert sorted(image_id for image_id, _ in rows) == sorted(searchable)
        for image_id, width in rows:
            assert stored[image_id].state == "pending" or image_id in self.failed or width == stored[image_id].width

    def check_at_rest(self):
        self.bench.settle()
        self.bench.clean()
        stored = self.bench.images()
        kept = {image.id: (image.width, image.metadata["tag"]) for image in stored.values() if image.searchable}
        assert kept == {image_id: (shapes_width(number), tag) for image_id, (number, tag) in self.expected.items()}
        assert {image.id for image in stored.values() if image.state != "searchable"} == self.failed
        for number, _ in self.expected.values():
            twins = {image_id for image_id, (other, _) in self.expected.items() if other == number}
            assert set(self.bench.search(number)[: len(twins)]) == twins
        assert not self.bench.verify().damage
        with self.bench.storage.catalog.read() as db:
            assert {path.name: len(path.read_bytes()) for path in self.bench.files()} == files.sizes(db)


def test_a_collection_behaves_like_a_dictionary_whatever_crashes(bench, places, monkeypatch):
    monkeypatch.setattr(successors, "hold_writes", lambda *_: None)  # no write may depend on it to survive
    monkeypatch.setattr(transfer, "STEP", 4)
    machine = Machine(bench, seed=int(os.environ.get("SEED", len(places))))
    wanted = {"race", "before a commit", "after a commit", job_pb2.JOB_KIND_REINDEX, job_pb2.JOB_KIND_RESHARD}
    for number in range(1, MOST_ROUNDS + 1):
        for _ in range(STEPS):
            machine.step()
        machine.check_at_rest()
        if number >= ROUNDS and wanted <= machine.happened.keys():
            break
    assert wanted <= machine.happened.keys() and bench.collection_id > 1
