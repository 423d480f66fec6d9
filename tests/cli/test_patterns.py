import io

import numpy as np
import pytest
from PIL import Image, ImageOps
from skimage import data

from coloseek import Box, Client, PatternTraining, example, like, mirror, pattern, stored
from coloseek.errors import InvalidInputError, PreconditionError

PHOTOS = {name: Image.fromarray(getattr(data, name)()) for name in ("astronaut", "coffee", "chelsea", "rocket")}


def png(picture):
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def plain(*color):
    return png(Image.new("RGB", (40, 40), color))


@pytest.fixture(scope="module")
def client(server):
    with Client(server, "patterns") as connected:
        connected.add({name: png(picture) for name, picture in PHOTOS.items()}, wait=True)
        connected.wait(settled=True)
        yield connected


def best(client, query):
    return client.search(query, top=1).hits[0]


def test_a_whole_image_finds_its_global_window(client):
    hit = best(client, pattern(png(PHOTOS["coffee"].resize((300, 200)))))
    assert (hit.image_id, hit.score > 0.9) == ("coffee", True)
    assert hit.box.overlap(Box(120, 20, 360, 360)) > 0.99
    assert client.score('pattern(stored("coffee"))', ["coffee", "rocket"]).hits["rocket"].score < 0.5


def test_each_inspected_window_is_found_where_it_is_drawn(client):
    layers = client.inspect_image(stored("astronaut")).layers
    windows = np.concatenate([layer.windows[:2] for name, layer in layers.items() if name.startswith("pattern")])
    assert len(windows) >= 4
    for x, y, side, _ in windows.tolist():
        box = Box(x - side / 2, y - side / 2, side, side)
        hit = best(client, pattern(stored("astronaut", box=box)))
        assert (hit.image_id, hit.score > 0.9, hit.box.overlap(box) > 0.99) == ("astronaut", True, True)


def test_rejected_examples_are_reported_and_can_be_taken_back(client):
    examples = stored("astronaut"), stored("rocket"), stored("rocket")
    result = client.search(like(stored("rocket")) | pattern(*examples), min_score=0.9)
    assert (result.rejected, [hit.image_id for hit in result.hits]) == ({1: [0]}, ["rocket"])
    for combine in ("all", "each"):
        result = client.search(pattern(*examples, combine=combine), min_score=0.9)
        assert (result.rejected, {hit.image_id for hit in result.hits}) == ({}, {"astronaut", "rocket"})


def test_a_mirrored_pattern_says_so(client):
    flipped = pattern(png(ImageOps.mirror(PHOTOS["astronaut"])))
    hit = best(client, mirror(90, flipped))
    assert (hit.image_id, hit.mirrored, hit.score > 0.9) == ("astronaut", True, True)
    assert best(client, flipped).score < 0.5


def test_the_back_projection_follows_the_weights(client):
    def mean_red(weight):
        wanted = pattern(example(plain(10, 10, 10), weight=1 - weight), example(plain(30, 10, 10), weight=weight))
        return client.back_project(wanted).picture[:, :, 0].mean()

    first, between, second = map(mean_red, (0, 0.25, 1))
    assert (first, second) == pytest.approx((10, 30), abs=6)  # 40 components keep most of a window, not all
    assert between == pytest.approx(0.75 * first + 0.25 * second, abs=0.5)
    projection = client.back_project(pattern(plain(255, 255, 255), plain(0, 0, 0), plain(5, 5, 5)))
    assert (projection.rejected, [it.examples for it in projection.prototypes]) == ([0], [[1, 2]])


def test_what_has_no_picture_is_refused(client):
    with pytest.raises(InvalidInputError, match="single pattern"):
        client.back_project(like(stored("coffee")))
    with pytest.raises(InvalidInputError, match="above zero"):
        client.back_project(pattern(stored("coffee", weight=0)))
    client.create_collection("no-patterns")
    with pytest.raises(PreconditionError, match="no model yet"):
        client.using("no-patterns").back_project(pattern(plain(0, 0, 0)))


def test_inspect_draws_an_image_a_model_and_a_pattern(client, cli, tmp_path):
    def drawn(*arguments):
        [facts] = cli.json("inspect", *arguments, "--collection", client.collection)
        with Image.open(facts["sheet"]) as sheet:
            assert len(sheet.getcolors(1 << 24)) > 500
        return facts

    (tmp_path / "cup.png").write_bytes(png(PHOTOS["coffee"]))
    assert drawn("cup.png")["windows"]["pattern: global"] == [[300, 200, 360, 0]]
    assert {len(cell) for cell in drawn("--model")["eigenvalues"]["pattern"]} == {40}
    assert drawn("--query", 'pattern("cup.png", stored("rocket"))')["rejected"] == [1]
    assert "either" in cli.refusal("inspect")
    assert "not an earlier sheet" in cli.refusal("inspect", "--model", "--sheet", "cup.png")


def test_training_options_are_kept_until_a_rebuild_names_others(client, cli):
    cli.json("collection", "create", "gray-patterns", "--pattern-training", "Gray, single-cell")
    gray = client.using("gray-patterns")
    gray.add({"cup": png(PHOTOS["coffee"])}, wait=True)
    assert gray.describe().pattern_training == PatternTraining("gray", single_cell=True)
    windows = gray.inspect_model()["pattern"].eigenwindows
    assert (len(windows), np.ptp(windows, axis=-1).max()) == (1, 0)
    cli.json("rebuild", "--collection", gray.collection, "--pattern-training", "lab")
    assert np.ptp(gray.inspect_model()["pattern"].eigenwindows, axis=-1).max() > 0
    assert best(gray, pattern(stored("cup"))).score > 0.9
    assert "only one of" in cli.refusal("rebuild", "--pattern-training", "lab,gray")
