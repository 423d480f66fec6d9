"""The keyboard, the two themes and a phone."""

from playwright.sync_api import expect

from tests.web.album import ids


def test_a_whole_search_by_keyboard(visit):
    bench = visit()
    keys = bench.page.keyboard
    bench.tile("astronaut-0.jpg").get_by_role("button").first.focus()
    for key in "ArrowDown", "ArrowUp", "ArrowRight", "Enter", "ArrowLeft":
        keys.press(key)
    expect(bench.dialog.get_by_role("heading", level=2)).to_have_text("astronaut-0.jpg")
    for key in "b", "ArrowLeft", "Shift+ArrowRight", "Shift+ArrowDown", "Enter":
        keys.press(key)
    bench.expect_text('like(stored("astronaut-0.jpg", box=(75, 53, 85, 59)))')
    bench.expect_found(ids("astronaut"))
    expect(bench.tiles.first.locator(".tile-open")).to_be_focused()
    for key in "ArrowRight", "5", "r":
        keys.press(key)
    expect(bench.page.get_by_role("region", name="What was learned")).to_contain_text("1 right")
    keys.press("Control+z")
    expect(bench.page.get_by_role("region", name="What was learned")).to_be_hidden()
    keys.press("/")
    expect(bench.text).to_be_focused()


def test_the_theme_follows_the_system_until_it_is_switched(visit):
    def brightness():
        return bench.page.evaluate("() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")

    bench = visit(color_scheme="dark")
    assert brightness() < 50
    bench.press("Light or dark")
    bench.page.reload()
    assert brightness() > 200


def test_on_a_phone_the_map_fits_and_a_swipe_is_no_pair(visit):
    bench = visit(viewport={"width": 360, "height": 700}, has_touch=True)
    bench.press("Map")
    expect(bench.page.locator(".plane")).to_be_in_viewport(ratio=1)
    place = max((it.bounding_box() for it in bench.page.locator(".marker").all()), key=lambda it: it["y"])
    x, y = place["x"] + place["width"] / 2, place["y"] + place["height"] / 2
    touches = bench.page.context.new_cdp_session(bench.page)
    for step, rise in ("touchStart", 0), ("touchMove", 40), ("touchMove", 220), ("touchEnd", None):
        points = [] if rise is None else [{"x": x, "y": y - rise}]
        touches.send("Input.dispatchTouchEvent", {"type": step, "touchPoints": points})
    bench.page.wait_for_function("() => scrollY > 0")
    expect(bench.influences).to_be_hidden()


def test_every_view_fits_a_phone(visit):
    query = 'like(stored("cat-0.jpg")) OR palette("red", "blue") OR has_color("green")'
    bench = visit(query, viewport={"width": 360, "height": 700}, has_touch=True)
    for view, content in ("Overview", ".pile"), ("Map", ".marker"), ("Labels", ".entry-card"), ("Pictures", ".tile"):
        bench.press(view)
        expect(bench.page.locator(content).first).to_be_visible()
        assert bench.page.evaluate("() => document.documentElement.scrollWidth") <= 360
    assert bench.page.get_by_role("navigation", name="Views").bounding_box()["height"] < 56  # in one row
    bench.page.locator(".tile-open").first.tap()
    assert bench.dialog.evaluate("(it) => it.scrollWidth") <= 360
    expect(bench.dialog.get_by_role("button", name="Find similar pictures")).to_be_in_viewport()
