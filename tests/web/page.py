"""The workbench in a browser, as a user handles it."""

from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.web.face import encoded

PATIENCE = 45_000  # milliseconds; only a failure waits so long

_DELIVER = """(target, [type, files]) => {
    const data = new DataTransfer();
    for (const [name, bytes] of files) {
        data.items.add(new File([Uint8Array.from(atob(bytes), (it) => it.charCodeAt(0))], name, {lastModified: 1}));
    }
    const options = {bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data};
    target.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, options));
}"""


class Workbench:
    def __init__(self, browser, url, collection, query, **options):
        options = {"viewport": {"width": 1200, "height": 1000}, "reduced_motion": "reduce", **options}
        self.page = page = browser.new_context(**options).new_page()
        self.faults = []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", lambda it: "Content Security Policy" in it.text and self.faults.append(it.text))
        page.on("request", lambda it: it.url.removeprefix("blob:").startswith(url) or self.faults.append(it.url))
        self.text = page.get_by_role("textbox", name="Query")
        self.tiles = page.locator("main .tile")
        self.summary = page.locator(".summary strong")
        self.dialog = page.locator("dialog[open]").last
        self.influences = page.get_by_role("group", name="What else shapes the results")
        self.panel = page.get_by_role("complementary")
        page.goto(f"{url}/?collection={collection}" + (f"#{urlencode({'query': query})}" if query else ""))

    def press(self, name, inside=None):
        (inside or self.page).get_by_role("button", name=name, exact=True).click()

    @contextmanager
    def holding(self, call):
        """The page's next such call gets its answer after the block, which can wait for the call to be made."""
        held = []

        def until_made():
            while not held:
                self.page.wait_for_timeout(10)

        self.page.route(f"**/v1/{call}", lambda route: held.append(route), times=1)
        yield until_made
        until_made()
        held[0].continue_()

    def type_query(self, text):
        self.text.fill(text)
        self.text.press("Enter")

    def tile(self, image_id):
        return self.tiles.filter(has=self.page.get_by_role("button", name=image_id, exact=True))

    def card(self, title):
        return self.panel.get_by_role("region", name=title, exact=True)

    def expect_text(self, text):
        expect(self.text).to_have_value(text)

    def expect_first(self, ids):
        """Waits until these pictures lead the grid, in any order."""
        self.page.wait_for_function(
            """(ids) => !document.querySelector("[aria-busy=true]") && [...document.querySelectorAll(".tile-open")]
                .slice(0, ids.length).filter((it) => ids.includes(it.ariaLabel)).length === ids.length""",
            arg=list(ids),
        )

    def expect_found(self, ids):
        self.expect_first(ids)
        expect(self.summary).to_have_text(f"Found in {len(ids)} picture{'s' * (len(ids) > 1)}")

    def export(self, kind):
        """The text of the exported file."""
        self.press("Save, open or export")
        with self.page.expect_download() as download:
            self.press(f"Export {kind}")
        self.page.keyboard.press("Escape")
        return download.value.path().read_text("utf-8-sig")

    def drag(self, locator, start, end):
        """Between two points, in fractions of the element."""
        locator.hover()
        place = locator.bounding_box()
        start, end = ((place["x"] + x * place["width"], place["y"] + y * place["height"]) for x, y in (start, end))
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()

    def deliver(self, event, files, target=None):
        """Drops or pastes files, given by name."""
        listed = [[name, encoded(data)] for name, data in files.items()]
        (target or self.page.locator("body")).evaluate(_DELIVER, [event, listed])

    def choose_file(self, button, name, data):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})
