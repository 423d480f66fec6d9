"""The stateful test, for a folder that is renamed, renumbered, edited and unplugged while it is labelled.

`index` runs against the same crashes, jobs and resharding, and labels are given between its calls.
"""

import io
import os

from PIL import Image

from benchmarks.endurance.pictures import shapes, shapes_width
from coloseek import Box, ImageUpdate, Label
from coloseek.v1 import job_pb2
from coloseek_services.catalog import successors
from coloseek_services.catalog.collections import shard_of
from coloseek_services.cli.importing import run, sources
from coloseek_services.cli.importing.listing import content_digest, parse_fingerprint
from tests.services.test_stateful import Machine
from tests.services.workbench import Direct

ROUNDS, MOST_ROUNDS = 8, 40


class Folder(Machine):
    def __init__(self, bench, seed, root):
        super().__init__(bench, seed)
        self.root, self.away = root / "photos", root / "away"
        self.pictures = {}  # by the digest of each file that has shown one
        self.notes = {}  # the tag of each picture that was given one
        self.known = set()  # the digests that the last whole run saw
        self.away.mkdir()
        for number in range(8):
            self.write(self.root / f"f{number % 3}" / f"{number // 3}.jpg", number, shapes(number))

    def write(self, path, picture, data):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        self.pictures[content_digest(data)] = picture

    def files(self, folder=None):
        return {path: content_digest(path.read_bytes()) for path in sorted((folder or self.root).rglob("*.jpg"))}

    def some_folder(self):
        return self.rng.choice(sorted(self.root.iterdir()))

    def rename(self):
        self.serial += 1
        self.some_folder().rename(self.root / f"renamed-{self.serial}")

    def renumber(self):
        folder = self.some_folder()
        for number in reversed(range(len(self.files(folder)))):
            (folder / f"{number}.jpg").rename(folder / f"{number + 1}.jpg")
        picture = len(self.pictures)
        self.write(folder / "0.jpg", picture, shapes(picture))

    def swap(self):
        one, other = self.rng.sample(list(self.files()), 2)
        for old, new in ((one, self.root / "x"), (other, one), (self.root / "x", other)):
            old.rename(new)

    def edit(self):
        if paths := [path for path, digest in self.files().items() if digest in self.known]:
            path = self.rng.choice(paths)
            picture = self.pictures[content_digest(path.read_bytes())]
            with Image.open(io.BytesIO(shapes(picture))) as image:
                height = self.rng.randint(130, 300)
                image.resize((image.width * height // 160, height)).save(saved := io.BytesIO(), "JPEG", quality=95)
            self.write(path, picture, saved.getvalue())

    def unplug(self):
        """Or plug in. Without its pixels, a picture that was edited and not indexed since could not be known again."""
        folder = self.some_folder()
        if away := list(self.away.iterdir()):
            away[0].rename(self.root / away[0].name)
        elif set(self.files(folder).values()) <= self.known:
            folder.rename(self.away / folder.name)

    def label(self):
        images = [image for image in self.bench.images().values() if image.state == "searchable"]
        if images:
            image, self.serial = self.rng.choice(images), self.serial + 1
            box = Box(image.width / 2, image.height / 2, image.width / 4, image.height / 4)
            update = ImageUpdate(
                image.id, {"tag": self.serial}, labels=Label(f"own/{self.serial}", box=box), remove_labels="own"
            )
            assert not Direct(self.bench).update([update]).failures
            self.notes[self.pictures[parse_fingerprint(image.origin.fingerprint).digest]] = self.serial

    def step(self):
        self.rng.choices([lambda: self.calmly(self.label), self.work, self.old_job, self.reshard], [3, 6, 1, 1])[0]()

    def index(self):
        def once():
            client = Direct(self.bench, self.step)
            report = run.synchronize(client, sources.list_source(str(self.root)), allow_removal=True)
            assert not report.failed
            self.happened.update(name for name in ("moved", "changed", "removed") if getattr(report, name))

        while not self.survives(once):
            self.happened["interrupted"] += 1
            self.bench.restart()
        self.known = set(self.files().values())

    def check_at_rest(self):
        self.bench.settle()
        stored, files = self.bench.images(), self.files()
        assert stored.keys() == {str(path.relative_to(self.root)) for path in files}
        for path, digest in files.items():
            image, picture = stored[str(path.relative_to(self.root))], self.pictures[digest]
            tag = self.notes.get(picture)
            assert image.metadata == {"folder": path.parent.name} | ({"tag": tag} if tag else {})
            assert [label.name for label in image.labels] == ([f"own/{tag}"] if tag else [])
            assert (image.width * 160 / image.height) // 4 - shapes_width(picture) // 4 in (-1, 0)
            for label in image.labels:
                assert label.box.overlap(Box(2, 2, 1, 1).scaled(image.width / 4, image.height / 4)) > 0.999
        for path in self.rng.sample(list(files), 2):
            assert self.bench.search(self.pictures[files[path]])[0] == str(path.relative_to(self.root))
        generation = self.bench.searcher.snapshots.newest("default")
        for part in generation.parts:
            ids = [image_id for image_id, is_live in zip(part.images.ids, part.live, strict=True) if is_live]
            assert {shard_of(image_id, generation.collection.shards) for image_id in ids} == {part.entry.shard}


def test_labels_stay_with_their_pictures_whatever_happens_to_the_folder(bench, places, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(successors, "hold_writes", lambda *_: None)
    monkeypatch.setattr(run, "_await_searchable", lambda *_: None)  # the machine runs the jobs
    folder = Folder(bench, int(os.environ.get("SEED", len(places))), tmp_path_factory.mktemp("source"))
    wanted = {"moved", "changed", "removed", "interrupted", job_pb2.JOB_KIND_RESHARD}
    for number in range(1, MOST_ROUNDS + 1):
        folder.index()
        if number % 2:  # otherwise the next changes meet writes that are still on their way
            folder.check_at_rest()
        for _ in range(3):
            folder.label()
        if number > ROUNDS and number % 2 and wanted <= folder.happened.keys():
            break
        if folder.rng.random() < 0.4:
            folder.unplug()
        for change in folder.rng.choices([folder.rename, folder.renumber, folder.swap, folder.edit], k=2):
            change()
    assert wanted <= folder.happened.keys()
