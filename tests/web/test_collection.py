"""Browsing a collection, and adding to it."""

import csv
import io
import re

import numpy as np
from playwright.sync_api import expect

from coloseek import ImageUpdate, NewImage, has_color
from tests.imaging.formats import dated, multi_page, save
from tests.imaging.gallery import photo
from tests.web.album import SIZE, cut


def test_the_first_screen_shows_the_pictures_and_one_thing_to_do(visit):
    bench = visit()
    expect(bench.page.get_by_role("heading", level=1)).to_contain_text("Pick a picture")
    expect(bench.tiles).to_have_count(SIZE)
    expect(bench.tile("cup-0.jpg").locator("img")).to_have_js_property("naturalWidth", 240)
    expect(bench.panel).to_be_hidden()


def test_every_page_of_a_dropped_file_is_added(visit, scratch):
    bench = visit(collection=scratch.collection)
    expect(bench.page.get_by_role("heading", name="Drop some pictures here")).to_be_visible()
    pages = photo(0), photo(1)
    bench.deliver("drop", {"a.tif": multi_page(*pages), "b.pdf": multi_page(*pages, file_format="PDF")})
    expect(bench.tiles).to_have_count(4)
    assert {it.id for it in scratch.list_images()} == {"a.tif", "a.tif#2", "b.pdf", "b.pdf#2"}


def test_dropped_pictures_are_indexed_and_failures_are_explained(visit, scratch):
    bench = visit(collection=scratch.collection)
    expect(bench.page.get_by_role("heading", name="Drop some pictures here")).to_be_visible()
    with bench.holding("AddImages"):
        bench.deliver("drop", {"a.jpg": cut("cat", 0), "b.jpg": cut("cup", 0), "notes.jpg": b"no picture"})
        expect(bench.page.get_by_role("progressbar")).to_be_visible()
    expect(bench.tiles).to_have_count(2)
    expect(bench.page.get_by_role("progressbar")).to_be_hidden()
    bench.press("See why")
    expect(bench.dialog.get_by_role("listitem")).to_contain_text(["notes.jpg"])
    bench.press("Remove them")
    expect(bench.page.get_by_text("could not be added.")).to_be_hidden()

    # The user says what becomes of another picture of the same name, and the same file is not added twice.
    bench.deliver("drop", {"a.jpg": cut("cells", 0), "b.jpg": cut("cup", 0)})
    expect(bench.dialog.get_by_role("listitem")).to_have_text(["a.jpg"])
    bench.press("Keep both")
    bench.expect_first({"a.jpg", "a (2).jpg", "b.jpg"})
    bench.choose_file("Add pictures", "c.jpg", dated(photo(1), "2019:07:14 09:30:00"))
    bench.press("c.jpg")
    expect(bench.dialog.locator(".details")).to_contain_text("taken2019-07-14 09:30:00")
    bench.press("Delete from the collection")
    bench.press("Delete")
    expect(bench.tiles).to_have_count(3)
    assert {it.id for it in scratch.list_images()} == {"a.jpg", "a (2).jpg", "b.jpg"}


def test_nothing_is_stored_or_replaced_unasked_and_a_cut_off_upload_is_sent_again(visit, edited):
    def size(image_id):
        return edited.get([image_id])[image_id].width

    edited.add([NewImage("known.png", save(photo(0)[:40, :50], "PNG"), labels=["kept"])], wait=True)
    files = {"known.png": save(photo(0)[:40, :60], "PNG"), "new.png": save(photo(1)[:40, :60], "PNG")}
    bench = visit(collection="edited")
    expect(bench.tiles.first).to_be_visible()
    bench.deliver("paste", files)
    bench.press("Cancel")
    bench.page.route("**/AddImages", lambda route: route.abort(), times=1)
    bench.deliver("paste", files)
    bench.press("Add", bench.dialog)
    bench.press("Skip")
    failures = bench.page.get_by_text("1 file could not be added.")
    for collection, is_listed in ("edited", True), ("album", False), ("edited", True):
        bench.page.get_by_label("Collection", exact=True).select_option(collection)
        expect(bench.tiles.first).to_be_visible()
        expect(failures).to_be_visible(visible=is_listed)
    assert size("known.png") == 50 and not edited.get(["new.png"])
    bench.press("See why")
    bench.press("Try them again")
    expect(bench.tile("new.png")).to_have_count(1)
    expect(failures).to_be_hidden()

    bench.deliver("drop", files)
    with bench.page.expect_response("**/AddImages"):
        bench.press("Replace")
    edited.wait()
    assert size("known.png") == 60 and [it.name for it in edited.get(["known.png"])["known.png"].labels] == ["kept"]
    assert edited.delete(["known.png", "new.png"]) and not edited.get(["known (2).png", "new (2).png"])


def test_a_dropped_folder_keeps_its_paths_and_a_failure_can_be_tried_again(visit, scratch, tmp_path):
    (tmp_path / "trip/day").mkdir(parents=True)
    files = {"day/a.jpg": cut("cat", 0), "cut.jpg": cut("cup", 0)[:900], "notes.txt": b"no picture"}
    files |= {"b.jpe": cut("cat", 1), "bare": cut("cat", 2), ".hidden": b""}
    for name, data in files.items():
        (tmp_path / "trip" / name).write_bytes(data)
    bench = visit(collection=scratch.collection)
    expect(bench.page.get_by_role("heading", name="Drop some pictures here")).to_be_visible()
    dragged = {"items": [], "files": [str(tmp_path / "trip")], "dragOperationsMask": 1}
    browser = bench.page.context.new_cdp_session(bench.page)  # a page's own script cannot make up a folder

    def drag(*steps):
        for step in steps:
            browser.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 400, "data": dragged})

    drag("dragEnter", "dragOver", "dragOver")
    expect(bench.page.get_by_text("Pictures or whole folders")).to_be_visible()
    drag("dragOver", "dragOver", "drop")
    bench.expect_first({"trip/day/a.jpg", "trip/b.jpe", "trip/bare"})
    expect(bench.page.get_by_text("2 files could not be added.")).to_be_visible()
    assert [it.id for it in scratch.list_images(where={"folder": "trip/day"})] == ["trip/day/a.jpg"]
    bench.press("See why")
    expect(bench.dialog.get_by_role("listitem")).to_contain_text(["trip/cut.jpg", "trip/notes.txt"])
    with bench.page.expect_response("**/RetryImages") as reply:
        bench.press("Try them again")
    assert reply.value.json() == {"retried": "1"}


def test_a_collection_can_be_made_and_another_opened(visit, scratch):
    bench = visit()
    bench.page.get_by_label("Collection", exact=True).select_option("New collection…")
    bench.dialog.get_by_label("Name").fill(scratch.collection)
    bench.press("Create")
    expect(bench.page.get_by_role("heading", name="Drop some pictures here")).to_be_visible()
    assert scratch.describe().name == scratch.collection
    bench.page.get_by_label("Collection", exact=True).select_option("album")
    expect(bench.tiles).to_have_count(SIZE)


def test_a_long_list_is_paged_and_only_its_visible_part_is_in_the_page(visit, scratch):
    scratch.add(
        {f"{number:03}.png": save(np.full((16, 24, 3), number % 256, np.uint8), "PNG") for number in range(270)},
        wait=True,
    )
    scratch.update(ImageUpdate(f"{number:03}.png", {"code": f"x{number:03}"}) for number in range(270))
    bench = visit(collection=scratch.collection)
    expect(bench.tile("000.png")).to_be_visible()
    bench.page.wait_for_function("() => scrollTo(0, 1e9) || document.querySelector('[aria-label=\"269.png\"]')")
    assert bench.tiles.count() < 60

    # The viewer and an export go past the hits that are loaded.
    sure = [it.image_id for it in scratch.search(has_color("black", max_share=1), top=61)]
    bench.type_query('has_color("black", max_share=1)')
    expect(bench.summary).to_contain_text("or more")
    assert bench.export("CSV").count("\n") == 1 + 270
    bench.page.evaluate("(id) => (location.hash += `&picture=${id}`)", sure[59])
    bench.press("Next picture")
    expect(bench.dialog.get_by_role("heading", level=2)).to_have_text(sure[60])

    # Values past the end of a long list are found by typing, and what was typed outlasts a tick.
    bench.page.keyboard.press("Escape")
    bench.press("Filter")
    values = bench.card("Filter").get_by_role("group", name="code")
    values.get_by_label("Find in code").fill("X26")
    expect(values.get_by_role("checkbox")).to_have_count(10)
    for count, code in ("1 picture", "x268"), ("2 pictures", "x269"):
        values.get_by_label(code).check()
        expect(bench.summary).to_have_text(f"Found in {count}")
        expect(values.get_by_role("checkbox")).to_have_count(10)
    values.get_by_label("Find in code").fill("")
    expect(values.get_by_role("checkbox", checked=True)).to_have_count(2)


def test_ids_and_metadata_stay_text_in_the_page_and_in_a_spreadsheet(visit, scratch):
    markup = '<img src=x onerror="document.title=1"><b>'
    names = [markup, "=1+1", " @SUM(A1)", 'a;=1,"b"']
    scratch.add([NewImage(name, cut("cat", n), {markup: markup}) for n, name in enumerate(names)], wait=True)
    bench = visit(collection=scratch.collection)
    bench.press(markup)
    expect(bench.dialog.get_by_role("heading", level=2)).to_have_text(markup)
    bench.press(markup, bench.dialog)  # the value, which becomes a filter
    bench.press("Search with this", bench.tile(markup))
    expect(bench.summary).to_have_text("Closest first")
    expect(bench.card("Look")).to_contain_text(markup)
    assert bench.page.locator("b").count() == 0 and bench.page.title() == "ColoSeek"

    rows = list(csv.DictReader(io.StringIO(bench.export("CSV"))))
    assert {row["id"] for row in rows} == {markup, "'=1+1", "' @SUM(A1)", 'a;=1,"b"'}
    assert float(rows[0]["score"]) > 0.9


def test_the_page_says_when_the_server_is_gone_and_recovers(visit):
    bench = visit()
    expect(bench.tiles).to_have_count(SIZE)
    bench.page.route("**/v1/**", lambda route: route.abort())
    bench.press("Color")
    bench.press("green")
    expect(bench.page.locator("main").get_by_role("alert")).to_contain_text("cannot be reached")
    bench.page.unroute("**/v1/**")
    bench.expect_text('has_color("green", min_share=0.1)')
    expect(bench.page).to_have_url(re.compile("green"))
    bench.expect_found({"meadow.png", "upside-down.png"})
