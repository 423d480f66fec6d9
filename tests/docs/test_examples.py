"""Every example in the manual, against one real server."""

import re
import shutil

import pytest

from coloseek import Client, NewImage
from tests.docs import desk
from tests.docs.pages import PAGES, ROOT, Block, blocks
from tests.docs.reader import Reader
from tests.imaging.gallery import jpeg
from tests.services.processes import serving

# An example that finds nothing raises nothing, so these must be among what its page prints.
PRINTS = {
    "README.md": [r"0\.\d\d +\S+ +kitchen/3\.jpg", r"(?m)^sku-17 0\.[5-9]"],
    "docs/cluster.md": [r"(?m)^cup\.jpg \W*$"],
    "docs/feedback.md": [r"image_id='sku-17'", r"logo/acme"],
    "docs/host.md": [r"(?m)^sku-17 sku-18$", r'"image_id": "sku-17"', r'"imageId": ?"cup\.jpg"'],
    "docs/identify.md": [r"0\.[5-9]\d +\S+ +cup\.jpg", r"(?m)^17 0\.[5-9]"],
    "docs/http.md": [r'"imageId": "sku-17"', r'"allOf"'],
    "docs/python.md": [r"(?m)^sku-17 0\.[5-9]", r"\{'price': 3\.9\}"],
    "docs/queries.md": [r"image_id='sku-17'"],
    "docs/searching.md": [r"0\.\d\d +\S+ +cup\.jpg", r"'map@100': \S*1\.0"],
}
HAS_TOOLS = shutil.which("grpcurl") and shutil.which("node") and (ROOT / "examples/node/node_modules").exists()


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("manual")


@pytest.fixture(scope="module")
def running(data):
    with serving(data) as running:
        yield running


@pytest.fixture
def reader(running, data, tmp_path):
    desk.furnish(tmp_path)
    (tmp_path / "coloseek-data").symlink_to(data)
    with Client(running.address) as client, Reader(tmp_path, running) as reader:
        for collection in client.list_collections():
            client.drop_collection(collection.name)
        yield reader


@pytest.mark.parametrize("page", PAGES)
def test_a_page_can_be_followed(page, reader, running):
    if page == "docs/host.md" and not HAS_TOOLS:
        pytest.skip("needs grpcurl, node and the example's packages")
    if page == "docs/http.md" and not shutil.which("curl"):
        pytest.skip("needs curl")
    if page in desk.ASSUME_A_COLLECTION:
        with Client(running.address) as client:
            images = [NewImage(name, jpeg(number), {"brand": "acme"}) for name, number in desk.STORED.items()]
            assert not client.add(images, wait=True).failures
        reader.python("from coloseek import Client; client = Client('localhost:50051')")
    printed = ""
    for block in blocks(page):
        try:
            printed += reader.follow(block)
        except Exception as error:
            error.add_note(f"in the block at {block.where}")
            raise
    assert not reader.unused_files
    for pattern in PRINTS.get(page, ()):
        assert re.search(pattern, printed), printed


@pytest.mark.parametrize(
    ("language", "text", "complaint"),
    [
        ("", "coloseek status", "needs one of the languages"),
        ("sh", "convert cup.jpg cup.png", "no rule for"),
        ("sh", "coloseek serve --prot 1", "No such option"),
        ("sh", "make nothing", "no target"),
        ("sh", "python -m benchmarks.nothing", "no module"),
        ("sh", "kubectl apply -k deploy/nothing", "no file"),
        ("sh", "coloseek search nothing.jpg\necho done", "nothing.jpg"),
        ("console", "$ echo one\ntwo\n", "it prints 'one"),
        ("python", "from coloseek import nothing", "cannot import"),
    ],
)
def test_a_wrong_example_fails(reader, language, text, complaint):
    with pytest.raises(Exception, match=complaint):
        reader.follow(Block("here", language, "", text))
