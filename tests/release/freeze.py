"""python -m tests.release.freeze: write the archive and its expected contents. It was run once, with 0.1.0."""

import json
import tarfile
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from coloseek import Client, Label, NewImage
from deploy.servers import Redis
from tests.imaging.gallery import jpeg
from tests.queries.scenes import SCENES, place, scene
from tests.release.contents import ARCHIVE, EXPECTED, answers, contents
from tests.services.processes import run, serving


def fill_scenes(client):
    client.create_collection("scenes", shards=3, features=["hsv/histogram/cosine"])
    images = []
    for number, name in enumerate(SCENES):
        metadata = {"number": number, "price": number + 0.5, "sale": number % 2 == 0, "tags": list(name)}
        metadata |= {"caption": f"Szene «{name}»", "taken": datetime(2010, 9, 10 + number, 12, tzinfo=UTC)}
        labels = [Label(f"thing/{letter}", 0.9, place(at)) for at, letter in enumerate(name.strip("-"))]
        images.append(NewImage(name, scene(name), metadata, labels=[*labels, "scene"]))
    client.add([*images, NewImage("deleted", scene("a")), NewImage("failed", jpeg(0)[:900])], wait=True)
    client.wait(settled=True)
    client.delete(["deleted"])
    client.set_alias("shop")
    client.wait(settled=True)


def fill_album(scratch, data):
    (scratch / "album/trip").mkdir(parents=True)
    for number in range(3):
        (scratch / f"album/trip/{number}.jpg").write_bytes(jpeg(number))
    for command in (["index", scratch / "album"], ["labels", "add", "cup", "trip/0.jpg", "--box", "60,40,150,120"]):
        run(*command, data=data, collection="album").check_returncode()


def main(scratch):
    data = scratch / "data"
    fill_album(scratch, data)
    with Client.local(data, "scenes") as client:
        fill_scenes(client)
        expected = {name: contents(client.using(name)) for name in ("scenes", "album")} | {"answers": answers(client)}
    with (
        Redis(scratch / "redis") as redis,
        serving(data, "--only", "query", redis=redis.url) as alone,  # with no workers, a write stays pending
        Client(alone.address, "album") as client,
    ):
        client.add([NewImage("pending", jpeg(3), {"caption": "late"}, labels="late")])
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        archive.add(data, ".", filter=lambda it: None if it.name.endswith((".log", ".address")) else it)
    EXPECTED.write_text(json.dumps(expected, ensure_ascii=False).replace("}, ", "},\n") + "\n")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
