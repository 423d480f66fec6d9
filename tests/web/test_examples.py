"""Pointing at things: boxes, uploads and the paper's windows."""

import io
import json
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.imaging.formats import save
from tests.web.album import cut, ids

BOX = (0.25, 0.25), (0.75, 0.75)


def test_a_box_finds_the_thing_and_a_hit_becomes_the_next_example(visit):
    bench = visit()
    bench.press("cat-0.jpg")
    bench.drag(bench.dialog.locator(".box-layer"), *BOX)
    bench.press("Find this thing")
    bench.expect_text('like(stored("cat-0.jpg", box=(60, 40, 120, 80)))')
    bench.expect_found(ids("cat"))
    outline = bench.tile("cat-2.jpg").locator("rect.outline")
    assert [float(outline.get_attribute(side)) for side in "xy"] == pytest.approx([36, 16], abs=5)

    with bench.page.expect_response("**/Search") as further:
        bench.press("Look further")
    assert len(further.value.json()["expandedQuery"]["like"]["examples"]) > 1
    expect(bench.influences).to_contain_text("Looking further")
    bench.expect_found(ids("cat"))

    bench.press("cat-2.jpg")
    expect(bench.dialog.get_by_role("region", name="Why it matched")).to_contain_text(re.compile("cat-0.jpg.*· found"))
    bench.press("Close", bench.dialog.locator("header"))
    bench.press("Search with this", bench.tile("cat-2.jpg"))
    bench.expect_text(re.compile(r'like\(stored\("cat-2.jpg", box=\(3\d, 1\d, 1\d\d, \d\d\)\)\)'))
    bench.press("Edit example 1")
    bench.press("Remove this box")
    bench.press("Update the example")
    bench.expect_text('like(stored("cat-2.jpg"))')


def test_two_boxes_are_two_things_and_a_third_comes_from_the_collection(visit):
    bench = visit()
    bench.press("cat-0.jpg")
    layer = bench.dialog.locator(".box-layer")
    bench.drag(layer, (-0.02, -0.02), (0.75, 0.75))  # from outside the picture
    bench.drag(layer, (0.25, 0.25), (0.9, 0.9))  # from inside the first box
    bench.press("Find these things")
    both = " AND ".join(f'like(stored("cat-0.jpg", box={box}))' for box in ((0, 0, 180, 120), (60, 40, 156, 104)))
    bench.expect_text(both)
    expect(bench.tile("cat-0.jpg")).to_contain_text("Your example")
    bench.press("From the collection")
    bench.expect_first(ids("astronaut"))
    bench.press("meadow.png")
    bench.press("AND NOT")
    bench.expect_text(f'{both} AND NOT similar(stored("meadow.png"))')
    bench.expect_first({"cat-0.jpg"})


def test_a_box_is_drawn_on_a_zoomed_and_moved_picture(visit):
    bench = visit()
    bench.press("cat-0.jpg")
    layer, canvas = bench.dialog.locator(".box-layer"), bench.dialog.locator(".canvas")
    layer.hover()
    fitted = layer.bounding_box()
    bench.page.mouse.wheel(0, -400)
    expect(bench.dialog.get_by_role("button", name="Fit")).to_be_enabled()
    zoomed = layer.bounding_box()
    assert zoomed["width"] == pytest.approx(2 * fitted["width"], rel=0.03)
    assert zoomed["x"] + zoomed["width"] / 2 == pytest.approx(fitted["x"] + fitted["width"] / 2, abs=2)
    bench.press("Move")
    bench.drag(canvas, (0.4, 0.5), (0.5, 0.5))
    assert layer.bounding_box()["x"] == pytest.approx(zoomed["x"] + canvas.bounding_box()["width"] / 10, abs=2)
    bench.press("Move")
    bench.drag(layer, (0.4, 0.4), (0.6, 0.6))
    bench.press("Find this thing")
    bench.expect_text('like(stored("cat-0.jpg", box=(96, 64, 48, 32)))')


def test_an_outline_and_a_mask_outlast_editing_saving_and_a_reload(visit):
    bench = visit()
    expect(bench.tiles.first).to_be_visible()
    bench.deliver("paste", {"mask.png": save(np.full((160, 240, 3), 255, np.uint8), "PNG")})
    bench.press("Close", bench.dialog)
    outline = 'mask="mask.png", polygon=[(10, 10), (200, 10), (100, 150)]'
    bench.type_query(f'like(stored("cat-0.jpg", {outline}))')
    bench.press("Edit example 1")
    expect(bench.dialog.locator("polygon")).to_be_visible()
    bench.drag(bench.dialog.locator(".box-layer"), *BOX)
    bench.press("Update the example")
    bench.page.reload()
    bench.expect_text(f'like(stored("cat-0.jpg", box=(60, 40, 120, 80), {outline}))')
    assert list(json.loads(bench.export("JSON"))["files"]) == ["mask.png"]
    bench.press("Use all of it")
    bench.expect_text('like(stored("cat-0.jpg", box=(60, 40, 120, 80)))')


def test_what_is_in_a_photo_is_named_on_its_box(visit):
    photo = Image.new("RGB", (600, 300), "gray")
    photo.paste(Image.open(io.BytesIO(cut("astronaut", 0))), (300, 75))
    bench = visit()
    bench.choose_file("Your picture", "desk.png", save(np.array(photo), "PNG"))
    bench.press("What is in this picture?")
    box = bench.dialog.locator(".named-box").first
    expect(box).to_have_text(re.compile("astronaut"))
    assert box.evaluate("(it) => parseFloat(it.style.left)") == pytest.approx(53, abs=5)
    bench.dialog.locator(".sighting").first.click()
    expect(bench.dialog.get_by_role("heading", level=2)).to_have_text(re.compile("astronaut"))


def test_a_picture_can_be_dropped_pasted_or_picked(visit):
    bench = visit()
    expect(bench.tiles.first).to_be_visible()
    bench.deliver("dragover", {"mine.jpg": b""})
    bench.deliver("drop", {"mine.jpg": cut("cup", 1)}, bench.page.get_by_text("Search with it"))
    bench.drag(bench.dialog.locator(".box-layer"), *BOX)
    bench.page.keyboard.press("Enter")
    bench.expect_text('like("mine.jpg", box=(60, 40, 120, 80))')
    bench.expect_found(ids("cup"))

    bench.deliver("paste", {"mine.jpg": cut("cat", 1)})
    bench.press("Find similar pictures")
    bench.expect_text('similar("mine (2).jpg")')
    bench.expect_first(ids("cat"))

    # No browser shows a TIFF, so the server converts it.
    bench.choose_file("Your picture", "scan.tif", save(np.array(Image.open(io.BytesIO(cut("cells", 0)))), "TIFF"))
    bench.press("Find similar pictures")
    bench.expect_first(ids("cells"))
    bench.choose_file("Your picture", "notes.jpg", b"no picture")
    expect(bench.page.locator(".toast")).to_contain_text("image")


def test_a_large_turned_photo_is_cut_where_the_box_is(visit):
    photo = Image.new("RGB", (2400, 800))
    for left, subject in (0, "cat"), (1200, "astronaut"):
        photo.paste(Image.open(io.BytesIO(cut(subject, 0))).resize((1200, 800)), (left, 0))
    exif, file = Image.Exif(), io.BytesIO()
    exif[274] = 6
    photo.rotate(90, expand=True).save(file, "JPEG", quality=100, subsampling=0, exif=exif)
    bench = visit()
    expect(bench.tiles.first).to_be_visible()
    bench.deliver("paste", {"large.jpg": file.getvalue()})
    bench.drag(bench.dialog.locator(".box-layer"), (0.62, 0.25), (0.88, 0.75))
    with bench.page.expect_request("**/Search") as search:
        bench.press("Find this thing")
    assert search.value.post_data_json["query"]["like"]["examples"][0]["box"]["x"] == 0
    bench.expect_found(ids("astronaut"))
    bench.expect_text(re.compile(r'like\("large.jpg", box=\(14\d\d, '))


def test_the_paper_s_four_windows(visit):
    bench = visit()
    bench.press("cup-0.jpg")
    for size, across in ("128", 0.99), ("64", 0.25), ("32", 0.1):
        bench.press(size)
        bench.drag(bench.dialog.locator(".box-layer"), (across, 0.5), (across, 0.5))
    bench.press("Global")
    bench.press("Find this pattern")
    boxes = "(112, 16, 128, 128)", "(28, 48, 64, 64)", "(8, 64, 32, 32)", "(48, 8, 144, 144)"
    bench.expect_text("pattern(" + ", ".join(f'stored("cup-0.jpg", box={box})' for box in boxes) + ")")
    expect(bench.summary).to_be_visible()


def test_weights_move_the_back_projection_and_rejected_windows_split_off(visit):
    blue, green = (f'stored("meadow.png", box=(0, {top}, 64, 64))' for top in (0, 96))
    cat, cat_too = (f'stored("cat-0.jpg", box=({left}, 8, 128, 128))' for left in (50, 53))
    bench = visit(f"pattern({cat}, {cat_too})")
    drawn = "document.querySelector('.back-projection canvas')?.toDataURL()"
    before = bench.page.wait_for_function(f"() => {drawn}").json_value()
    bench.page.get_by_label("Weight of example 1").fill("0")
    bench.page.wait_for_function(f"(before) => {drawn} !== before", arg=before)
    bench.expect_text(re.compile(r"128\), weight=0\), stored"))
    expect(bench.page.get_by_label("Weight of example 1")).to_be_focused()

    bench.type_query(f"pattern({cat}, {blue}, {cat}) OR pattern({green})")
    expect(bench.panel.locator(".example.rejected")).to_contain_text(["meadow.png"])
    bench.press("Split off")
    bench.expect_text(f"(pattern({cat}, {cat}) OR pattern({blue})) OR pattern({green})")
    expect(bench.panel.locator(".example.rejected")).to_have_count(0)


def test_a_search_is_saved_reopened_and_exported(visit):
    bench = visit()
    bench.choose_file("Your picture", "mine.jpg", cut("cat", 1))
    bench.press("Find similar pictures")
    bench.press("Quite wrong", bench.tile("cup-0.jpg"))
    bench.press("Refine")
    expect(bench.page.get_by_role("region", name="What was learned")).to_be_visible()
    bench.press("Save, open or export")
    bench.dialog.get_by_label("A name for this search").fill("Cats")
    bench.press("Save")
    expect(bench.dialog.get_by_role("listitem")).to_contain_text(["Cats"])
    with bench.page.expect_download() as download:
        bench.press("Export JSON")
    exported = download.value.path().read_bytes()
    assert {hit["imageId"] for hit in json.loads(exported)["hits"][:4]} == ids("cat")

    bench.page.keyboard.press("Escape")
    bench.press("Clear")
    bench.page.reload()
    bench.press("Save, open or export")
    bench.press("Delete Cats")
    bench.press("Undo", bench.dialog)
    bench.dialog.get_by_text("Cats", exact=True).click()
    other = visit(collection="elsewhere")
    other.press("Save, open or export")
    other.choose_file("Open an exported search", "wrong.json", b"[1]")
    expect(other.page.locator(".toast")).to_contain_text("holds no search")
    other.choose_file("Open an exported search", "search.json", exported)
    expect(other.page).to_have_url(re.compile("collection=album"))
    for reopened in bench, other:
        reopened.expect_text('similar("mine.jpg")')
        reopened.expect_first(ids("cat"))
        expect(reopened.page.get_by_role("region", name="What was learned")).to_contain_text("1 wrong")
    other.deliver("drop", {"lost.json": exported.replace(b'"album"', b'"lost"')})
    expect(other.dialog).to_contain_text(re.compile("made in “lost”.*Run it on “album”"))


def test_an_export_has_the_sure_hits_of_its_own_query(visit):
    bench = visit('has_color("blue", min_share=0.4)')
    bench.expect_found({"meadow.png", "upside-down.png"})
    bench.page.route("**/v1/Search", lambda _: None, times=1)  # the grid never gets its answer
    bench.type_query('like(stored("cat-0.jpg"))')
    expect(bench.card("Thing")).to_be_visible()
    text = bench.export("JSON")
    assert {hit["imageId"] for hit in json.loads(text)["hits"]} == ids("cat")
    assert not re.search(r"\.\d{5}", text)
