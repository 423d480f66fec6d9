"""Mixed load that remembers every acknowledged write, to check the collection against afterwards."""

import random
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from itertools import count

from benchmarks.endurance.pictures import CRASH_MARK, shapes, shapes_width
from coloseek import Client, ImageUpdate, NewImage, like, nearest
from coloseek.client.connection import Cancellation, current_cancellation
from coloseek.errors import ColoSeekError, OverloadedError
from coloseek.types.images import WriteResult

_MAX_REFUSED_SECONDS = 120
_ACTIONS = {"add": 4, "replace": 3, "spoil": 1, "update": 2, "move": 2, "delete": 4}
_VECTOR, _LENGTH = "host", 16
_CANCELLED_SHARE, _CANCELLED_WITHIN = 0.2, 0.03  # of the calls, and seconds


class Load:
    """Any number of writers, each with ids of its own. An id that was deleted or moved is never used again."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.stop = threading.Event()
        self.counts = Counter[str]()
        self.expected: dict[str, tuple[int, int]] = {}  # picture number and revision, by id
        self.deleted: dict[str, tuple[int, float]] = {}  # picture number and time of the acknowledgment
        self.unreadable: set[str] = set()  # ids whose newest write must fail
        self.violations: list[str] = []
        self._numbers, self._chance = count(), random.Random(0)
        client.declare_vector(_VECTOR, _LENGTH)

    def write(self, seed: int) -> None:
        rng, own = random.Random(seed), list[str]()
        while not self.stop.wait(rng.uniform(0, 0.2)):
            action = rng.choices(list(_ACTIONS), list(_ACTIONS.values()))[0] if own else "add"
            if action == "add":
                fresh = [f"image-{next(self._numbers)}" for _ in range(rng.choice([1, 1, 2, 8]))]
                own += fresh
                self.add(fresh)
                continue
            image_id = rng.choice(own)
            number, revision = self.expected[image_id]
            if action == "replace":
                self.add([image_id])
            elif action == "spoil":
                self.add_unreadable(image_id, shapes(number)[:300])
            elif action == "update":
                self._update(image_id, number, revision + 1)
            else:
                if action == "move":
                    own.append(self._move(image_id))
                else:
                    self._acknowledged(partial(self.client.delete, [image_id]))
                own.remove(image_id)
                del self.expected[image_id]
                self.unreadable.discard(image_id)
                self.deleted[image_id] = number, time.monotonic()

    def _update(self, image_id: str, number: int, revision: int) -> None:
        vector = _vector(number, revision)
        update = ImageUpdate(image_id, {"revision": revision}, vectors={_VECTOR: vector})
        self._acknowledged(partial(self.client.update, [update]))
        self.expected[image_id] = number, revision
        if any(hit.score < 0.9999 for hit in self.client.search(nearest(_VECTOR, vector), only=[image_id]).hits):
            self.violations.append(f"{image_id} was found by an old vector")
        self.counts["vectors changed"] += 1

    def _move(self, image_id: str) -> str:
        new_id = f"moved-{next(self._numbers)}"
        self._acknowledged(partial(self.client.update, [ImageUpdate(image_id, new_id=new_id)]))
        self.expected[new_id] = self.expected[image_id]
        if image_id in self.unreadable:
            self.unreadable.add(new_id)
        self.counts["moves"] += 1
        return new_id

    def add(self, image_ids: list[str]) -> None:
        numbers = {image_id: next(self._numbers) for image_id in image_ids}
        images = [
            NewImage(image_id, shapes(number), {"revision": 0}, vectors={_VECTOR: _vector(number, 0)})
            for image_id, number in numbers.items()
        ]
        self._acknowledged(partial(self.client.add, images))
        self.expected.update({image_id: (number, 0) for image_id, number in numbers.items()})
        self.unreadable.difference_update(image_ids)

    def add_unreadable(self, image_id: str, data: bytes) -> None:
        self._acknowledged(partial(self.client.add, {image_id: data}))
        self.unreadable.add(image_id)

    def add_decoder_killer(self) -> None:
        self.add_unreadable(f"killer-{next(self._numbers)}", shapes(0) + CRASH_MARK)

    def read(self, seed: int) -> None:
        rng = random.Random(seed)
        while not self.stop.wait(0.1):
            self._maybe_cancelled(partial(self.client.search, like(shapes(0)), 100))
            self.search(self.client, rng)

    def search(self, client: Client, rng: random.Random) -> None:
        """For the picture of a recently deleted id, which is the likeliest to come back."""
        number, _ = rng.choice(list(self.deleted.values())[-20:] or [(0, 0.0)])
        started = time.monotonic()
        for hit in client.search(like(shapes(number))).hits:
            if hit.image_id in self.deleted and self.deleted[hit.image_id][1] < started:
                self.violations.append(f"{hit.image_id} was found after it was deleted")
        self.counts["searches"] += 1

    def check(self) -> None:
        """Once the load has stopped."""
        status = self.client.wait(settled=True, timeout=600)
        stored = {image.id: image for image in self.client.list_images()}
        searchable = {
            image.id: (image.width, image.metadata["revision"]) for image in stored.values() if image.searchable
        }
        wanted = {image_id: (shapes_width(number), revision) for image_id, (number, revision) in self.expected.items()}
        failed = {image.id for image in stored.values() if image.error}
        self.violations += [f"{key} is not as written" for key in dict(searchable.items() ^ wanted.items())]
        self.violations += [f"{key} is deleted, but listed" for key in stored.keys() & self.deleted.keys()]
        self.violations += [f"{key} should have failed" for key in self.unreadable - failed]
        self.violations += [f"{key} failed: {stored[key].error}" for key in failed - self.unreadable]
        self.violations += [damage.cause for damage in self.client.verify().damage]
        for image_id, (number, revision) in self.expected.items():
            if [it.image_id for it in self.client.search(nearest(_VECTOR, _vector(number, revision)), 1).hits] != [
                image_id
            ]:
                self.violations.append(f"{image_id} is not found by its vector")
            if [hit.image_id for hit in self.client.search(like(shapes(number)), top=1).hits] != [image_id]:
                self.violations.append(f"{image_id} does not find itself")
        self.counts.update({"live images": status.images, "deleted ids": len(self.deleted), "failed": status.failed})

    def _maybe_cancelled(self, call: Callable[[], object]) -> None:
        """Now and then, makes the call and hangs up. A write may or may not have been done, and is sent again."""
        if self._chance.random() < _CANCELLED_SHARE:
            token = current_cancellation.set(cancellation := Cancellation())
            threading.Timer(self._chance.uniform(0, _CANCELLED_WITHIN), cancellation.cancel).start()
            try:
                with suppress(ColoSeekError):
                    call()
            except CancelledError:
                self.counts["calls cancelled"] += 1
            finally:
                current_cancellation.reset(token)

    def _acknowledged(self, write: Callable[..., WriteResult]) -> None:
        """The client itself repeats a call while the server is down; this also sits out a full disk."""
        request_id = uuid.uuid4().hex
        deadline = time.monotonic() + _MAX_REFUSED_SECONDS
        self._maybe_cancelled(partial(write, request_id=request_id))
        while True:
            try:
                failures = write(request_id=request_id).failures
                break
            except OverloadedError:
                self.counts["writes refused"] += 1
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)
        self.violations += [f"{image_id} was refused: {error}" for image_id, error in failures.items()]
        self.counts["writes acknowledged"] += 1


def _vector(number: int, revision: int) -> list[float]:
    rng = random.Random(f"{number} {revision}")
    return [rng.gauss() for _ in range(_LENGTH)]
