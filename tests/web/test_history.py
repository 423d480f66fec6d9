"""Back, Forward and Reload."""

import re

from playwright.sync_api import expect

from tests.web.album import SIZE, cut, ids

FLAGS = {"meadow.png", "upside-down.png"}


def test_back_and_forward_pass_through_every_step(visit):
    bench = visit()
    viewer, piles = bench.page.locator("dialog.viewer"), bench.page.locator(".pile")
    expect(bench.tiles).to_have_count(SIZE)
    bench.type_query("green")
    bench.expect_found(FLAGS)
    bench.press("meadow.png")
    bench.page.keyboard.press("Escape")  # a picture that was closed is no step
    expect(bench.page).not_to_have_url(re.compile("picture"))
    bench.type_query("drink")
    bench.expect_found({"cup-0.jpg", "cup-1.jpg"})
    bench.press("cup-0.jpg")
    bench.press("cup", viewer)  # a filter, which takes the place of the picture
    expect(bench.tiles).to_have_count(len(ids("cup")))
    bench.press("Clear")
    bench.press("Overview")
    piles.first.click()
    expect(bench.page.get_by_role("navigation", name="Zoom")).to_be_visible()
    expect(bench.summary).not_to_contain_text(f"{SIZE} pictures")
    piles.first.click()
    expect(viewer).to_be_visible()

    steps = [
        lambda: expect(bench.page.get_by_role("heading", level=1)).to_be_visible(),
        lambda: bench.expect_found(FLAGS),
        lambda: (bench.expect_text('has_label("drink")'), expect(bench.card("Filter")).to_be_hidden()),
        lambda: expect(bench.page.get_by_label("Filter as text")).to_have_value('subject = "cup"'),
        lambda: expect(bench.tiles).to_have_count(SIZE),
        lambda: expect(bench.summary).to_contain_text(f"{SIZE} pictures in"),
        lambda: (expect(viewer).to_be_hidden(), expect(bench.page.get_by_label("Zoom", exact=True)).to_be_visible()),
        lambda: expect(viewer).to_be_visible(),
    ]
    for check in reversed(steps[:-1]):
        bench.page.go_back()
        check()
    for check in steps[1:]:
        bench.page.go_forward()
        check()


def test_a_reload_keeps_an_own_photo_a_sketch_marks_and_the_steps_before(visit):
    bench = visit()
    bench.press("One that I remember")
    bench.page.get_by_label("Closest").first.click()
    expect(bench.page.locator(".target")).to_contain_text("Screen 2")
    bench.choose_file("Your picture", "mine.jpg", cut("cat", 1))
    bench.press("Find similar pictures")
    bench.press("Sketch")
    bench.drag(bench.page.get_by_label("Sketch pad"), (0.1, 0.5), (0.9, 0.5))
    bench.expect_text('similar("mine.jpg") AND sketch("sketch.png")')
    bench.press("Quite wrong", bench.tile("cup-0.jpg"))

    bench.page.reload()
    bench.expect_text('similar("mine.jpg") AND sketch("sketch.png")')
    expect(bench.tile("cup-0.jpg").get_by_label("Quite wrong")).to_have_attribute("aria-pressed", "true")
    bench.page.go_back()
    bench.expect_text('similar("mine.jpg")')
    bench.expect_first(ids("cat"))
    bench.page.evaluate("() => history.go(-2)")
    expect(bench.page.locator(".target")).to_contain_text("Screen 2")


def test_a_slow_answer_undoes_nothing_that_was_done_meanwhile(visit):
    bench = visit('has_color("green")')
    bench.expect_found(FLAGS)
    with bench.holding("text/parse") as until_made:
        bench.type_query("blue")
        until_made()
        bench.text.fill("drink")
    expect(bench.page).to_have_url(re.compile("blue"))
    bench.expect_text("drink")

    link = bench.page.url
    bench.page.goto("about:blank")
    with bench.holding("text/parse") as until_made:
        bench.page.goto(link)
        until_made()
        bench.deliver("paste", {"mine.jpg": cut("cat", 1)})
        bench.page.get_by_label("Collection", exact=True).select_option("New collection…")
        expect(bench.page.get_by_role("navigation", name="Views")).to_be_hidden()
    bench.press("Close", bench.page.locator("dialog.viewer"))
    expect(bench.dialog.get_by_label("Name")).to_be_visible()
    bench.expect_found(FLAGS)
