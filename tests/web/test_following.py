"""Every view follows the collection, whoever changes it."""

from playwright.sync_api import expect

from coloseek import ImageUpdate, Label, similar, stored
from tests.imaging.formats import save
from tests.imaging.gallery import photo
from tests.web.album import BLUE, GREEN, cut, flag


def having(client, name):
    return {it.id for it in client.list_images() for label in it.labels if label.name == name and label.probability}


def test_a_deleted_picture_leaves_the_map_and_the_overview(visit, edited):
    edited.add({"doomed.jpg": cut("cells", 0), "lost.jpg": cut("cells", 1)}, wait=True)
    total = edited.describe().status.images
    bench = visit(collection="edited")
    bench.press("Map")
    bench.page.get_by_title("doomed.jpg").press("Enter")
    bench.press("Delete from the collection")
    bench.press("Delete")
    expect(bench.page.locator(".marker")).to_have_count(total - 1)
    bench.press("Overview")
    expect(bench.summary).to_contain_text(f"{total - 1} pictures")
    edited.delete(["lost.jpg"])
    bench.page.evaluate("() => document.dispatchEvent(new Event('visibilitychange'))")  # in place of waiting
    expect(bench.summary).to_contain_text(f"{total - 2} pictures")


def test_copies_are_shown_side_by_side_and_a_deleted_one_leaves(visit, scratch):
    cat = photo(2)
    files = {"small.jpg": cat[::2, ::2], "cat.jpg": cat, "mirrored.jpg": cat[:, ::-1], "cup.jpg": photo(0)}
    scratch.add({name: save(pixels.copy(), "JPEG", quality=92) for name, pixels in files.items()}, wait=True)
    bench = visit(collection=scratch.collection)
    bench.press("Duplicates")
    expect(bench.summary).to_contain_text("1 picture with copies")
    copies = bench.page.locator(".copies figure")
    expect(copies).to_have_count(3)
    expect(copies.first).to_contain_text("Best copy")
    bench.press("Delete", copies.filter(has_text="small.jpg"))
    bench.press("Delete", bench.dialog)
    expect(copies).to_have_count(2)
    assert {image.id for image in scratch.list_images()} == files.keys() - {"small.jpg"}


def test_removing_a_label_changes_its_search_and_no_other_label(visit, edited):
    face = Label("crew/face", box=(60, 40, 120, 80))
    edited.label({"astronaut-0.jpg": ["crew", "crew/pilot", "old", face], "astronaut-1.jpg": "crew"})
    bench = visit('has_label("crew")', "edited")
    bench.expect_found({"astronaut-0.jpg", "astronaut-1.jpg"})
    bench.press("astronaut-0.jpg")
    expect(bench.dialog.locator(".named-box")).to_have_text(["crew/face"])
    edited.update([ImageUpdate("astronaut-0.jpg", remove_labels=["old"])])  # as another tab would
    bench.press("Remove the label crew")
    expect(bench.dialog.locator(".label-chip")).to_contain_text(["crew/pilot", "crew/face"])
    expect(bench.dialog.locator(".label-chip")).to_have_count(2)
    bench.press("Next picture")
    bench.press("Remove the label crew")
    bench.page.keyboard.press("Escape")
    bench.expect_found({"astronaut-0.jpg"})


def test_a_spread_is_chosen_counted_refused_and_undone(visit, edited):
    copies = {f"a-{n}.png" for n in range(4)}
    edited.add(dict.fromkeys(copies, flag(BLUE, GREEN)), wait=True)
    bench = visit(collection="edited")
    for image_id, label in ("a-0.png", "land/field"), ("astronaut-2.jpg", "person"):
        bench.press(image_id)
        bench.dialog.get_by_label("Add a label").fill(label)
        bench.press("Add")
        expect(bench.dialog.get_by_role("button", name=label, exact=True)).to_be_visible()
        bench.page.keyboard.press("Escape")
    bench.press("Labels")
    entry = bench.page.get_by_role("region", name="land/field")

    def spread_without(image_id):
        bench.press("Spread…", entry)
        expect(bench.dialog.get_by_role("checkbox")).to_have_count(3)
        bench.dialog.get_by_label(image_id).uncheck()
        bench.press("Spread the label")
        expect(entry).to_contain_text("3 pictures, 2 by spreading")
        assert having(edited, "land/field") == copies - {image_id}

    spread_without("a-1.png")
    bench.press("Undo", bench.page.locator(".toast"))
    expect(entry).to_contain_text("1 picture")
    spread_without("a-3.png")
    entry.locator(".pile").click()
    bench.press("a-2.png")
    bench.press("Remove the label land/field")
    expect(bench.dialog.locator(".label-chip")).to_have_text(["not land/field"])
    bench.page.keyboard.press("Escape")
    bench.expect_found({"a-0.png", "a-1.png"})
    assert {it.image_id for it in edited.spread_labels("land/field")} <= {"a-1.png"}
    bench.press("Labels")
    bench.press("Take the spread back", entry)
    expect(entry).to_contain_text("1 picture")
    assert having(edited, "land/field") == {"a-0.png"}
    bench.press("Pictures")
    bench.press("Clear")
    bench.press("a-2.png")
    bench.press("Remove the label not land/field")
    expect(bench.dialog.locator(".label-chip")).to_have_count(0)
    assert not edited.get(["a-2.png"])["a-2.png"].labels


def test_the_detail_is_set_in_the_settings(visit, edited):
    bench = visit(collection="edited")
    bench.press("Settings of the collection")
    for words, detail in ("Up to 1,280 pixels", 2), ("Automatic, by each picture", None):
        with bench.page.expect_response("**/UpdateCollection"):
            bench.dialog.get_by_label("Detail").select_option(words)
        assert edited.describe().detail == detail


def test_the_settings_offer_the_allowed_networks_and_show_what_is_in_force(visit, edited):
    bench = visit(collection="edited")
    bench.press("Settings of the collection")
    picker = bench.dialog.get_by_label("Pretrained network")
    expect(picker.get_by_role("option")).to_have_text(["None", "dinov2-small"])
    bench.page.route("**/UpdateCollection", lambda route: route.abort())
    with bench.page.expect_request("**/UpdateCollection") as request:
        picker.select_option("dinov2-small")
    assert request.value.post_data_json == {"collection": "edited", "network": "dinov2-small"}
    expect(bench.dialog.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(picker).to_have_value("")


def test_an_advised_search_runs_again_when_its_feature_is_ready(visit, edited):
    def ranking():
        return [it.image_id for it in edited.search(similar(stored("cat-0.jpg"), invariant_to="shading"), top=12)]

    before = ranking()
    bench = visit('similar(stored("cat-0.jpg"), invariant_to=["shading"])', "edited")
    names = bench.page.locator(".tile-name")
    expect(names).to_contain_text(before)
    bench.press("Help me choose")
    with bench.page.expect_response("**/AddFeature"):
        bench.press("Prepare it")
    edited.wait(settled=True)
    assert ranking() != before
    expect(names).to_contain_text(ranking())
