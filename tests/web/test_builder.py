"""Building queries by pointing, with the text in step."""

import re

from playwright.sync_api import expect

from tests.web.album import SIZE, ids

CAT, CUP, CELLS = (f'like(stored("{subject}-0.jpg"))' for subject in ("cat", "cup", "cells"))
FLAGS = {"meadow.png", "upside-down.png"}


def test_operators_by_pointing(visit):
    bench = visit(CAT)
    for image_id, found in ("cup-0.jpg", ids("cat")), ("cells-0.jpg", ids("cat") | ids("cup")):
        bench.expect_found(found)
        bench.press(image_id)
        bench.press("Thing", bench.dialog)
        bench.press("OR", bench.dialog)
    bench.expect_text(f"{CAT} OR {CUP} OR {CELLS}")
    bench.expect_found(ids("cat") | ids("cup") | ids("cells"))
    bench.page.get_by_label("How they combine").select_option("At least 2")
    bench.expect_text(f"ATLEAST(2, {CAT}, {CUP}, {CELLS})")
    expect(bench.summary).to_contain_text("No sure match")
    bench.page.get_by_label("How they combine").select_option("All of these")
    bench.page.get_by_label("Group these two").first.click()
    bench.press("AND", bench.panel.locator(".nested"))
    bench.press("NOT", bench.card("Thing").last)
    bench.press("MIRROR", bench.card("Thing").first)
    bench.expect_text(f"(MIRROR(90, {CAT}) OR {CUP}) AND NOT {CELLS}")
    bench.expect_found(ids("cat") | ids("cup"))
    bench.press("Remove", bench.card("Thing").first)
    bench.expect_text(f"{CUP} AND NOT {CELLS}")
    bench.press("Undo")
    bench.expect_text(f"(MIRROR(90, {CAT}) OR {CUP}) AND NOT {CELLS}")


def test_typed_text_passes_through_the_builder_unchanged(visit):
    bench = visit()
    red, blue = 'has_color("red")', 'has_color("blue", min_share=0.2, max_share=0.9, tolerance=12)'
    for text in [
        f"NOT NOT {red} OR MIRROR(30, MIRROR(0, NOT {CAT}))",
        f"NOT ({red} OR {blue}) AND ATLEAST(1, {CAT})",
        f'near(within(within({red}, "top"), (0.1, 0, 0.5, 1)), above({blue}, has_label("drink")), distance=0.2)',
        'has_color(hue=(330, 30)) AND palette({"navy": 3, "#704214": 1})',
        'similar(stored("cat-0.jpg", weight=3), unlike=[stored("cup-0.jpg")], goal="target", occlusion=true)',
    ]:
        bench.type_query(text.replace(", ", ",  "))
        bench.expect_text(text)


def test_wrong_text_says_where_and_a_link_outlasts_a_reload(visit):
    bench = visit()
    bench.type_query('like("/etc/hostname")')
    expect(bench.page.get_by_role("search")).to_contain_text(re.compile("Column 6.*no file"))
    bench.type_query("gren")
    expect(bench.page.get_by_role("search")).to_contain_text("There is no label or color 'gren'; did you mean 'green'")
    bench.type_query('like(stored("gone.jpg"))')
    expect(bench.page.locator("main").get_by_role("alert")).to_contain_text("gone.jpg")
    bench.type_query("Cat")
    bench.expect_text('has_label("animal/cat")')
    expect(bench.page).to_have_url(re.compile("#query=has_label"))
    bench.page.reload()
    bench.expect_found({"cat-0.jpg", "cat-1.jpg"})


def test_colors_with_shares_places_and_the_pixels_that_answer(visit):
    bench = visit()
    bench.press("Color")
    expect(bench.card("Color")).to_be_focused()
    bench.press("blue")
    bench.page.get_by_label("At least").fill("0.4")
    bench.expect_text('has_color("blue", min_share=0.4)')
    bench.expect_found(FLAGS)
    bench.page.get_by_label("Where").select_option("In the bottom half")
    bench.expect_found({"upside-down.png"})
    bench.page.get_by_label("Where").select_option("Anywhere")
    bench.press("Color")
    bench.press("green", bench.card("Color").last)
    bench.page.get_by_label("How they combine").select_option("Above")
    bench.expect_text('above(has_color("blue", min_share=0.4), has_color("green", min_share=0.1))')
    bench.expect_found({"meadow.png"})

    bench.type_query("blue")
    bench.expect_found(FLAGS)
    bench.press("meadow.png")
    bench.press("Show the pixels")
    top, bottom = bench.dialog.locator(".veil canvas").evaluate(
        "(it) => [2, it.height - 2].map((y) => it.getContext('2d').getImageData(2, y, 1, 1).data[3])"
    )
    assert top < 50 and bottom > 150


def test_a_palette_and_a_sketch(visit):
    bench = visit()
    bench.press("Palette")
    for number, color in (1, "#1e50dc"), (2, "#28aa3c"):
        bench.page.get_by_label(f"Color {number}", exact=True).fill(color)
    bench.page.get_by_label("Share of color 2").fill("0.6")
    bench.expect_text('palette({"#1e50dc": 0.6, "#28aa3c": 0.6})')
    expect(bench.page.get_by_label("Share of color 1")).to_have_attribute("aria-valuetext", "50%")
    bench.expect_first(FLAGS)

    bench.press("Clear")
    bench.press("Sketch")
    for color, height in ("green", 0.15), ("blue", 0.85):
        bench.press(color)
        bench.drag(bench.page.get_by_label("Sketch pad"), (0.05, height), (0.95, height))
    bench.expect_text('sketch("sketch (2).png")')
    bench.expect_first({"upside-down.png"})
    bench.press("Undo")
    bench.expect_text('sketch("sketch.png")')


def test_brackets_never_change_the_meaning(visit):
    red, green, blue = (f'has_color("{it}")' for it in ("red", "green", "blue"))
    bench = visit(f"{red} AND NOT ({green} OR {blue})")
    bench.press("Ungroup")
    bench.expect_text(f"{red} AND NOT {green} AND NOT {blue}")
    bench.page.get_by_label("Group these two").first.click()
    bench.expect_text(f"({red} AND NOT {green}) AND NOT {blue}")
    for text in (
        f"{red} AND ({green} OR {blue})",
        f"{red} AND NOT ({green} AND {blue})",
        f"ATLEAST(2, {red}, {green} AND {red}, {blue})",
    ):
        bench.type_query(text.replace(" ", "  "))
        bench.expect_text(text)
        expect(bench.page.get_by_label(re.compile("Ungroup|Group these two"))).to_have_count(0)


def test_filters_are_ticked_as_in_a_photo_library(visit):
    bench = visit()
    expect(bench.tiles).to_have_count(SIZE)
    bench.press("Filter")
    card, text = bench.card("Filter"), bench.page.get_by_label("Filter as text")
    expect(card.get_by_role("group", name="folder").locator(".option")).to_have_text(["home8", "homework4", "lab4"])
    card.get_by_label("home", exact=True).check()
    expect(bench.summary).to_have_text("8 pictures")
    expect(card.get_by_role("group", name="subject").locator(".option")).to_have_text(["cat4", "cup4"])
    bench.press("Folders in lab")
    card.get_by_label("2020", exact=True).check()
    expect(bench.summary).to_have_text("12 pictures")
    for subject in "cup", "cells":
        card.get_by_label(subject).check()
    expect(bench.summary).to_have_text("8 pictures")
    card.get_by_label("taken to").fill("2022-05-01")
    card.get_by_label("year from").fill("2021")
    card.get_by_label("year from").press("Enter")
    expect(text).to_have_value(
        'folder UNDER ("home", "lab/2020") AND subject IN ("cup", "cells") AND taken <= 2022-05-01 AND year >= 2021'
    )
    expect(bench.page.locator(".tile-name")).to_have_text(["cells-1.jpg", "cells-2.jpg", "cup-1.jpg", "cup-2.jpg"])
    bench.press("Any subject")
    expect(bench.summary).to_have_text("6 pictures")
    text.fill("yaer = 2022")
    text.press("Enter")
    expect(bench.page.locator(".empty")).to_contain_text("No picture has the key “yaer”")


def test_the_advisor_asks_plain_questions(visit, shown):
    bench = visit('similar(stored("cat-0.jpg"))')
    bench.press("Help me choose")
    bench.dialog.get_by_label("Goal").select_option("One picture that I remember")
    bench.dialog.get_by_label("The color of the light").check()
    advice = shown.advise(goal="target", invariant_to="light_color")
    expect(bench.dialog.get_by_role("status")).to_contain_text("Pictures will be compared by")
    bench.dialog.get_by_text("For experts").click()
    expect(bench.dialog.get_by_role("listitem")).to_have_text(list(advice.reasons))
    bench.press("Search this way")
    bench.expect_text('similar(stored("cat-0.jpg"), goal="target", invariant_to=["light_color"])')
    bench.expect_first({"cat-0.jpg"})
