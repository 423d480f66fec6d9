"""What a data scientist passes in, and does with the results."""

import io
import pickle
from datetime import UTC, datetime

import numpy as np
import pytest
from PIL import Image

from coloseek import Client, NewImage, like
from coloseek.errors import InvalidInputError
from coloseek.types.files import read_image
from coloseek_engine.imaging.decode import decode_example
from tests.imaging import formats
from tests.imaging.gallery import PART, jpeg, photo


def test_every_form_of_an_image_gives_its_pixels():
    pixels, written = photo(0), io.BytesIO()
    Image.fromarray(pixels).save(written, "PNG")
    turned = Image.open(io.BytesIO(formats.oriented(pixels, 6, "PNG")))
    arrays = pixels, pixels / 255, pixels.astype(int), pixels.astype(np.float32), pixels.astype(np.uint16) * 257
    for image in (*arrays, written, written, bytearray(written.getvalue()), turned, turned.convert("CMYK")):
        assert np.array_equal(decode_example(read_image(image)), pixels)


@pytest.mark.parametrize(
    ("image", "hint"),
    [
        (np.zeros((3, 50, 50)), "height, width, channels"),
        (np.full((9, 9, 3), -2.0), "from 0 to 255"),
        (np.full((9, 9), np.nan), "from 0 to 255"),
        (io.StringIO("text"), '"rb"'),
        (7, "a PIL image"),
    ],
)
def test_what_is_no_image_is_explained(image, hint):
    with pytest.raises(InvalidInputError, match=hint):
        like(image)


def test_paths_and_images_need_no_wrapping(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate(["a.png", "b (2).jpg"]):
        (tmp_path / name).write_bytes(jpeg(number))
    assert [item.id for item in client.add(["a.png"]).items + client.add("b (2).jpg", wait=True).items] == [
        "a.png",
        "b (2).jpg",
    ]
    for example in ("b (2).jpg", tmp_path / "b (2).jpg", photo(1), 'like("b (2).jpg")'):
        assert client.search(example)[0].image_id == "b (2).jpg"
    with pytest.raises(InvalidInputError, match=r"cannot read c\.png"):
        client.search("c.png")
    for nameless in ([jpeg(0)], photo(0)):
        with pytest.raises(InvalidInputError, match="has no id"):
            client.add(nameless)


def test_numpy_values_in_and_records_and_pictures_out(server, client):
    given = {"n": np.int8(3), "x": np.float32(0.5), "ok": np.True_, "at": np.datetime64("2024-05-01", "ns")}
    client.add([NewImage("<b>", photo(0), given | {"tags": np.array(["a", "b"])})], wait=True)
    stored = {"n": 3, "x": 0.5, "ok": True, "at": datetime(2024, 5, 1, tzinfo=UTC), "tags": ["a", "b"]}
    assert client.get(["<b>"])["<b>"].metadata == stored

    with Client(server, client.collection) as other:
        result = other.search(like(photo(0), box=PART), where={"n": np.int64(3)})
        assert "data:image/jpeg" in result._repr_html_() and "&lt;b&gt;" in result._repr_html_()
    assert "<img" not in result._repr_html_()
    [hit], [record] = result, result.to_records()
    assert record["score"] == hit.score and record["x"] == pytest.approx(PART.x, abs=3)
    assert pickle.loads(pickle.dumps(result)) == result
