"""Files as people have them, from the client through to hits."""

import subprocess
import sys

import grpc
import numpy as np
import pytest
from PIL import Image, ImageDraw

from coloseek import NewImage, example, like
from coloseek.limits import MAX_IMAGE_BYTES
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.query_service_pb2_grpc import QueryServiceStub
from tests.imaging import formats
from tests.imaging.formats import save
from tests.imaging.gallery import PART, jpeg, photo


def sure_hits(client, example, box=None):
    return {hit.image_id: hit for hit in client.search(like(example, box=box), top=200).hits if hit.score >= 0.5}


def test_every_format_gives_the_hits_and_boxes_of_its_plain_twin(client):
    twins = formats.twins(photo(0))
    plain = {name: save(shown) for name, (_, shown) in twins.items()}
    images = {name: file for name, (file, _) in twins.items()} | {f"plain {name}": file for name, file in plain.items()}
    assert not client.add(images | {f"other {n}": jpeg(n) for n in range(1, 6)}, wait=True).failures
    for name, (file, _) in twins.items():
        by_twin, by_file = sure_hits(client, plain[name], PART), sure_hits(client, file, PART)
        assert not any(image_id.startswith("other") for image_id in by_file), name
        reference = by_twin[f"plain {name}"]
        for hit in (by_twin[name], by_file[f"plain {name}"]):  # as a stored image, then as an example
            assert hit.box.overlap(reference.box) > 0.9, name
            assert hit.score == pytest.approx(reference.score, abs=0.1), name


@pytest.mark.parametrize("file_format", ["TIFF", "PDF"])
def test_each_page_becomes_an_image(client, file_format):
    file = formats.multi_page(photo(0), photo(1), photo(2), file_format=file_format)
    images = [NewImage("lost", "no such file"), NewImage("scan", file, {"year": 1950}), NewImage("cut", file[:-2000])]
    result = client.add([*images, NewImage("last", jpeg(3))], wait=True)
    assert [item.id for item in result.items] == ["lost", "scan", "scan#2", "scan#3", "cut", "last"]
    assert result.failures.keys() == {"lost", "cut"}
    assert client.get(["scan#3"])["scan#3"].metadata == {"page": 3, "year": 1950}
    best = client.search(like(example(file, page=2, box=PART))).hits[0]
    assert best.image_id == "scan#2" and best.box.overlap(PART) > 0.9


def test_a_shorter_file_takes_its_old_pages_along_but_no_other_image(client):
    def ids_after(file):
        client.add({"scan": file}, wait=True)
        return [image.id for image in client.list_images()]

    client.add({"scan": formats.multi_page(*map(photo, range(4))), "scan#9": jpeg(0)})
    client.delete(["scan#3"])
    assert ids_after(b"no image") == ["scan", "scan#2", "scan#4", "scan#9"]
    assert ids_after(formats.multi_page(photo(1), photo(0))) == ["scan", "scan#2", "scan#9"]
    assert ids_after(jpeg(0)) == ["scan", "scan#9"]


def test_over_grpc_an_id_is_one_page_unless_all_are_asked_for(server, client):
    file = formats.multi_page(photo(0), photo(1))
    images = [calls.NewImage(id="one", data=file), calls.NewImage(id="all", data=file, all_pages=True)]
    request = calls.AddImagesRequest(collection=client.collection, images=images, create_collection=True, wait=True)
    with grpc.insecure_channel(server) as channel:
        results = QueryServiceStub(channel).AddImages(request).results
    assert [(it.id, [page.id for page in it.further_pages]) for it in results] == [("one", []), ("all", ["all#2"])]
    assert [image.id for image in client.list_images("searchable")] == ["all", "all#2", "one"]


def test_black_drawings_on_a_clear_ground_do_not_match_each_other(client):
    rings, house = (Image.new("RGBA", (300, 300)) for _ in range(2))
    for x, y, radius in ((100, 110, 70), (190, 150, 80), (130, 220, 45)):
        ImageDraw.Draw(rings).circle((x, y), radius, outline="black", width=8)
    ImageDraw.Draw(house).line(
        [(60, 260), (60, 130), (150, 40), (240, 130), (60, 130), (240, 260), (60, 260)], "black", 8
    )
    client.add({"rings": save(rings), "house": save(house)}, wait=True)
    assert sure_hits(client, save(rings)).keys() == {"rings"}
    assert sure_hits(client, save(house)).keys() == {"house"}


def test_tiny_thin_and_flat_images_work_stored_and_as_examples(client):
    odd = {str(size): save(Image.new("RGB", size, "teal")) for size in ((1, 1), (500, 1), (1, 500), (200, 200))}
    assert not client.add(odd, wait=True).failures
    assert not client.add({"photo": jpeg(0)}, wait=True).failures
    for file in odd.values():
        assert "photo" not in sure_hits(client, file)
    assert sure_hits(client, jpeg(0), PART).keys() == {"photo"}


def test_every_one_of_many_identical_images_is_found(client):
    client.add({str(number): jpeg(0) for number in range(120)}, wait=True)
    assert len(sure_hits(client, jpeg(0), PART)) == 120


def test_a_100_megapixel_scan_and_a_30_mb_file(client):
    scan = save(Image.fromarray(photo(0)).convert("L").resize((12_300, 8_200), Image.Resampling.NEAREST), "JPEG")
    heavy = save(np.kron(photo(1), np.ones((13, 13, 1), np.uint8)), "BMP")
    assert not client.add({"scan": scan, "heavy": heavy}, wait=True).failures
    for name, file, zoom in (("scan", scan, 41), ("heavy", heavy, 13)):
        box = PART.scaled(zoom, zoom)
        assert sure_hits(client, file, box)[name].box.overlap(box) > 0.8


def test_input_past_the_limits_is_refused_under_a_memory_cap(tmp_path):
    with (tmp_path / "long.jpg").open("wb") as file:
        file.truncate(8 * MAX_IMAGE_BYTES)
    (tmp_path / "wide.bmp").write_bytes(formats.bmp_claiming(20_000, 20_000))
    (tmp_path / "bomb.png").write_bytes(save(Image.new("1", (16_000, 16_000))))
    code = """if True:
        import sys
        from coloseek.errors import LimitExceededError
        from coloseek_engine.imaging.decode import make_working_copy
        from coloseek.types.files import read_image
        for name in sys.argv[1:]:
            try:
                make_working_copy(read_image(name))
            except LimitExceededError as error:
                print(error)
    """
    cap = ["prlimit", f"--data={200 * 2**20}", "env", "OPENBLAS_NUM_THREADS=1"]
    done = subprocess.run([*cap, sys.executable, "-c", code, *tmp_path.iterdir()], capture_output=True, text=True)
    assert done.stdout.count("over the limit of") == 3, done.stderr
