import uuid

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.workbench.browser import launch_chromium
from coloseek import Client
from coloseek_services.runtime.access import Access
from coloseek_services.web.server import serving_web
from tests.client.test_access import ADMIN, READER, self_signed
from tests.services.processes import serving
from tests.web.album import CUTS, SUBJECTS, album, cut
from tests.web.face import Face
from tests.web.page import PATIENCE, Workbench

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="package")
def url(server):
    with serving_web(server, Access(), names=["search.example"]) as port:
        yield f"http://127.0.0.1:{port}"


@pytest.fixture(scope="package")
def shown(server):
    """A client of the collection that most tests read, and none changes."""
    with Client(server, "album") as client:
        client.add(album(), wait=True)
        client.wait(settled=True)
        yield client


@pytest.fixture
def scratch(shown):
    """A client of a collection that does not exist yet."""
    return shown.using(f"scratch-{uuid.uuid4().hex}")


@pytest.fixture(scope="package")
def edited(shown):
    """A client of a collection that tests change, each in pictures and labels of its own."""
    client = shown.using("edited")
    client.add({f"{it}-{n}.jpg": cut(it, n) for it in SUBJECTS for n in range(CUTS)}, wait=True)
    return client


@pytest.fixture(scope="package")
def face(url, shown):
    return Face(url)


@pytest.fixture(scope="package")
def guarded(tmp_path_factory):
    """The face of a `coloseek serve` with tokens and TLS."""
    folder = tmp_path_factory.mktemp("guarded")
    cert, key = self_signed(folder, "server")
    (folder / "tokens").write_text(f"admin {ADMIN}\nread {READER} shop\n")
    settings = {"tokens_file": folder / "tokens", "tls_cert": cert, "tls_key": key, "web_hosts": "a.example,b.example"}
    with serving(folder / "data", **settings) as running:
        yield Face(running.web.replace("127.0.0.1", "localhost"), cert)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def visit(browser, url, shown):
    """Opens the workbench. A test fails if the page throws, breaks its content policy or calls another host."""
    opened = []

    def open_page(query=None, collection="album", url=url, **options):
        opened.append(Workbench(browser, url, collection, query, **options))
        return opened[-1]

    yield open_page
    for bench in opened:
        bench.page.context.close()
    assert [fault for bench in opened for fault in bench.faults] == []
