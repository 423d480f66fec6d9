"""Feedback, and the views that a search can go on in."""

import re

from playwright.sync_api import expect

from tests.web.album import SIZE, SUBJECTS, ids


def learned(bench):
    return bench.page.get_by_role("region", name="What was learned")


def test_judgements_refine_a_search_and_can_be_undone(visit):
    bench = visit('similar(stored("cat-0.jpg"))')
    bench.press("Just right", bench.tile("cells-0.jpg"))
    bench.press("Quite wrong", bench.tile("cup-0.jpg"))
    bench.press("Refine")
    expect(learned(bench)).to_contain_text("1 right · 1 wrong")
    bench.expect_first(ids("cat") | ids("cells"))
    expect(bench.tile("cup-0.jpg")).to_have_count(0)
    bench.press("Finish")
    expect(learned(bench)).to_contain_text("The outcome")
    for _ in range(3):
        bench.press("Undo", bench.page.get_by_role("region", name="Feedback"))
    expect(learned(bench)).to_be_hidden()
    expect(bench.tile("cup-0.jpg").get_by_label("Quite wrong")).to_have_attribute("aria-pressed", "false")
    expect(bench.tile("cells-0.jpg").get_by_label("Just right")).to_have_attribute("aria-pressed", "true")


def test_a_judged_box_becomes_an_example(visit):
    bench = visit('like(stored("cat-0.jpg", box=(60, 40, 120, 80)))')
    bench.expect_found(ids("cat"))
    bench.press("cup-0.jpg")
    bench.drag(bench.dialog.locator(".box-layer"), (0.25, 0.25), (0.75, 0.75))
    bench.press("Just right", bench.dialog)
    bench.page.keyboard.press("Escape")
    bench.press("Refine")
    bench.expect_found(ids("cat") | ids("cup"))


def test_a_remembered_picture_is_found_screen_by_screen(visit):
    bench = visit()
    bench.press("One that I remember")
    for screen in range(1, 11):
        expect(bench.page.locator(".target")).to_contain_text(f"Screen {screen}")
        shown = bench.page.get_by_label("Closest").evaluate_all("(all) => all.map((it) => it.title)")
        if screen == 1:
            assert len(shown) == 9
            wanted = min({it for subject in SUBJECTS for it in ids(subject)} - set(shown))
        if wanted in shown:
            break
        bench.page.get_by_title(min(shown, key=lambda it: it[:4] != wanted[:4])).click()
    bench.press("This is it", bench.tiles.filter(has=bench.page.get_by_title(wanted)))
    expect(learned(bench)).to_contain_text(f"You found it: {wanted}")
    bench.expect_first({wanted})
    bench.press("Color")
    expect(bench.influences).to_be_hidden()
    expect(bench.tiles).not_to_have_count(1)


def test_a_screen_with_nothing_close_counts_too(visit):
    bench = visit()
    bench.press("One that I remember")
    bench.press("None is close")
    expect(bench.page.locator(".target")).to_contain_text("Screen 2")
    bench.press("Remove: The picture that you remember")
    expect(bench.tiles).to_have_count(SIZE)


def test_marks_go_with_the_sketch_that_is_wiped(visit):
    bench = visit()
    bench.press("Sketch")
    bench.drag(bench.page.get_by_label("Sketch pad"), (0.05, 0.2), (0.95, 0.2))
    bench.press("Quite wrong", bench.tile("meadow.png"))
    bench.press("Refine")
    expect(bench.influences).to_have_text("1 mark")
    bench.press("Wipe")
    expect(bench.influences).to_be_hidden()


def test_the_overview_zooms_in_and_out(visit):
    bench = visit()
    bench.press("Overview")
    expect(bench.summary).to_contain_text(f"{SIZE} pictures in")
    pile = bench.page.locator(".pile").first
    size = pile.inner_text().strip()
    pile.click()
    expect(bench.summary).to_have_text(size)
    bench.page.locator(".pile").first.click()
    expect(bench.dialog).to_contain_text("Drag a box")
    bench.page.keyboard.press("Escape")
    bench.press("Show them as a grid")
    expect(bench.tiles).to_have_count(int(size.split()[0]))
    expect(bench.influences).to_have_text("One group of the overview")
    bench.press("Overview")
    bench.press("All")
    expect(bench.summary).to_contain_text(f"{SIZE} pictures in")


def test_the_map_has_links_and_layers_and_learns_from_dragging(visit):
    bench = visit()
    bench.press("Map")
    markers = bench.page.locator(".marker")
    expect(markers).to_have_count(SIZE)
    assert bench.page.locator(".plane line").count() >= SIZE
    bench.press("animal/cat")
    assert {"cat-0.jpg", "cat-1.jpg"} == {it.get_attribute("title") for it in bench.page.locator(".in-layer").all()}
    with bench.page.expect_request("**/MapImages") as request:
        bench.page.get_by_title("cat-0.jpg").drag_to(bench.page.get_by_title("cup-0.jpg"), force=True)
    assert request.value.post_data_json["feedback"]["pairs"] == [
        {"first": "cat-0.jpg", "second": "cup-0.jpg", "apart": False}
    ]
    expect(bench.page.locator(".learned")).to_contain_text(re.compile("1 pair.*color"))
    expect(bench.dialog).to_be_hidden()
    for image_id in "cat-1.jpg", "cat-2.jpg":
        bench.page.get_by_title(image_id).press("a")
    expect(bench.page.locator(".toast")).to_contain_text("cat-2.jpg and cat-1.jpg do not belong together")
    expect(bench.page.locator(".learned")).to_contain_text("2 pairs")

    bench.page.get_by_title("cells-0.jpg").hover(force=True)
    bench.page.mouse.down()
    bench.page.get_by_title("meadow.png").hover(force=True)
    expect(bench.page.locator("[data-pair=together]")).to_have_count(1)
    bench.page.keyboard.press("Escape")
    bench.page.mouse.up()
    bench.press("Pictures")
    expect(bench.influences).to_have_text("2 pairs from the map")
    with bench.page.expect_request("**/Search") as request:
        bench.press("Color")
    assert "feedback" not in request.value.post_data_json


def test_an_unknown_label_is_noted(visit):
    bench = visit('has_color("red") AND NOT has_label("no such thing")')
    expect(bench.page.get_by_role("note")).to_have_text("No image has the label 'no such thing'.")
