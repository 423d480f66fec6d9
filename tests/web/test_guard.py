"""Other sites and strangers get nothing."""

import re

import pytest
from playwright.sync_api import expect

from tests.client.test_access import ADMIN, READER
from tests.web.album import cut
from tests.web.face import encoded


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture(scope="module")
def shop(guarded):
    images = [{"id": "cup.jpg", "data": encoded(cut("cup", 0))}]
    request = {"collection": "shop", "images": images, "createCollection": True, "wait": True}
    assert guarded.post("AddImages", request, **bearer(ADMIN)).status == 200
    return guarded


@pytest.mark.parametrize("host", ["localhost:8080", "LOCALHOST.", "127.0.0.1", "[::1]:9", "search.example:443"])
def test_it_answers_to_its_own_names(face, host):
    assert face.post("ListCollections", {}, Host=host, Origin=f"https://{host}").status == 200


@pytest.mark.parametrize(
    "host", ["other.example", "127.0.0.1.other.example", "localhost@other.example", "x.localhost", ""]
)
def test_it_answers_to_no_other_name(face, host):
    assert face.get("/", Host=host).status == 403
    assert "COLOSEEK_WEB_HOSTS" in face.post("ListCollections", {}, Host=host).error["message"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ],
)
def test_another_site_can_neither_read_nor_write(face, shown, scratch, headers):
    assert face.post("CreateCollection", {"collection": scratch.collection}, **headers).status == 403
    assert scratch.collection not in [it.name for it in shown.list_collections()]
    for path in "/v1/picture", "/%76%31/picture", "/v1%2Fpicture":
        assert face.get(path + "?collection=album&id=cup-0.jpg", **headers).status in (403, 404)
    assert face.get("/", **headers).status == 200  # a link to the page is fine


def test_a_page_of_another_origin_gets_nothing_in_a_real_browser(browser, url, scratch):
    page = browser.new_page(bypass_csp=True)
    page.goto(url.replace("127.0.0.1", "localhost"))  # the same server, under another origin
    outcomes = page.evaluate(
        """async ([url, collection]) => {
            const request = {method: "POST", body: JSON.stringify({collection})};
            const image = Object.assign(new Image(), {src: `${url}/v1/picture?collection=album&id=cup-0.jpg`});
            const tries = await Promise.allSettled([
                fetch(`${url}/v1/CreateCollection`, {...request, headers: {"Content-Type": "application/json"}}),
                fetch(`${url}/v1/CreateCollection`, {...request, mode: "no-cors"}),
                image.decode(),
                fetch("/v1/picture?collection=album&id=cup-0.jpg"),
            ]);
            return tries.map((it) => it.status);
        }""",
        [url, scratch.collection],
    )
    page.context.close()
    assert outcomes == ["rejected", "rejected", "rejected", "fulfilled"]
    assert scratch.collection not in [it.name for it in scratch.list_collections()]


@pytest.mark.parametrize("path", ["/", "/static/js/main.js", "/nothing", "/v1/picture?collection=album&id=cup-0.jpg"])
def test_every_reply_has_the_policy(face, path):
    headers = face.get(path).headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["X-Content-Type-Options"] == "nosniff"


@pytest.mark.parametrize("path", ["/static/../server.py", "/static/%2e%2e/server.py", "/static/js/"])
def test_only_the_page_s_own_files_are_served(face, path):
    assert face.get(path).status in (403, 404)


def test_tokens_apply_as_over_grpc(shop):
    picture, asked = "/v1/picture?collection=shop&id=cup.jpg", {"collection": "shop"}
    for stranger in {}, bearer("wrong-token-0123456789"), bearer("ü" * 20):
        replies = shop.post("GetCollection", asked, **stranger), shop.post("text/parse", {}, **stranger)
        for reply in *replies, shop.get(picture, **stranger):
            assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert shop.post("GetCollection", asked, **bearer(READER)).status == 200
    assert shop.get(picture, **bearer(READER)).status == 200
    assert shop.post("DeleteImages", {**asked, "ids": ["cup.jpg"]}, **bearer(READER)).status == 403
    assert shop.get(picture.replace("shop", "other"), **bearer(READER)).status == 403


def test_serve_takes_host_names(guarded):
    assert [guarded.get("/", Host=f"{name}.example").status for name in "abc"] == [200, 200, 403]


def test_the_page_asks_for_a_token(visit, shop):
    bench = visit('similar(stored("cup.jpg"))', "shop", shop.url, ignore_https_errors=True)
    for token in "wrong-token-0123456789", READER:
        bench.dialog.get_by_label("Token", exact=True).fill(token)
        bench.press("Continue")
        if token != READER:
            expect(bench.dialog).to_contain_text("does not know that token")
    expect(bench.summary).to_have_text("Closest first")
    expect(bench.tile("cup.jpg").locator("img")).to_have_js_property("naturalWidth", 240)
    bench.press("cup.jpg")
    expect(bench.dialog.get_by_role("heading", name="Details")).to_be_visible()
    changing = bench.page.get_by_role("button", name=re.compile("^(Add|Delete|Settings)"))
    expect(changing).to_have_count(0)
    bench.page.keyboard.press("Escape")
    bench.press("Change the token")
    bench.dialog.get_by_label("Token", exact=True).fill(ADMIN)
    bench.press("Continue")
    expect(changing).to_have_count(2)
