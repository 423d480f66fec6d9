"""What a data folder holds and answers, as JSON values that every version can be compared by."""

import hashlib
from dataclasses import astuple
from pathlib import Path

from coloseek import parse
from tests.queries.scenes import file

ARCHIVE, EXPECTED = (Path(__file__).with_name(name) for name in ("0.1.0.tar.xz", "0.1.0.json"))
QUERIES = [
    'like("a")',
    'like("b", by="shape")',
    'like("c", by="color")',
    'like(stored("ab", box=(330, 100, 240, 240)))',
    'like("a") AND NOT like("b")',
    'ATLEAST(2, like("a"), like("b"), like("c"))',
    'MIRROR(90, like("a"))',
    'left_of(like("a"), like("c"))',
    'pattern("c")',
    'similar(stored("abc"))',
    'similar(stored("abc"), feature="hsv/histogram/cosine")',
    'has_color("orange", min_share=0.05)',
    'palette("brown", "gray")',
    'sketch("c")',
    'within(some("brown"), "left")',
    'has_label("thing")',
]


def contents(client):
    collection = client.describe()
    stored = client.get([image.id for image in client.list_images()], working_copy=True)
    return {
        "shards": collection.shards,
        "aliases": collection.aliases,
        "features": sorted(feature.name for feature in collection.features),
        "images": {image_id: _image(image) for image_id, image in stored.items()},
    }


def answers(client):
    results = {text: client.search(parse(text, files=file), top=20) for text in QUERIES}
    return {
        text: {hit.image_id: [round(hit.score, 4), *(round(it, 1) for it in astuple(hit.box))] for hit in result.hits}
        for text, result in results.items()
    }


def _image(image):
    return {
        "state": image.state,
        "error": image.error and str(image.error),
        "size": [image.width, image.height],
        "metadata": {key: repr(value) for key, value in sorted(image.metadata.items())},
        "labels": sorted([it.name, round(it.probability, 4), str(it.box)] for it in image.labels),
        "origin": [image.origin.source, image.origin.fingerprint],
        "added_at": image.added_at.isoformat(),
        "working_copy": hashlib.sha256(image.working_copy).hexdigest(),
    }
