"""What a user does in the workbench, timed by the page's own clock."""

from collections.abc import Iterator

from playwright.sync_api import Browser, Locator, ViewportSize

_WINDOW = ViewportSize(width=1440, height=900)

# Presses the element, if there is one, and waits for new elements that match, and then for their pictures.
_TIME = """async (element, selector) => {
    const before = new Set(element ? document.querySelectorAll(selector) : []);
    const start = element ? performance.now() : 0;
    element?.click();
    const until = async (isDone) => {
        while (!isDone()) {
            if (performance.now() - start > 60_000) throw new Error(`no new ${selector}`);
            await new Promise(requestAnimationFrame);
        }
        return performance.now() - start;
    };
    const fresh = () => [...document.querySelectorAll(selector)].filter((it) => !before.has(it));
    const inWindow = () => fresh().filter((it) => it.getBoundingClientRect().top < innerHeight);
    const isDrawn = (it) => [...it.querySelectorAll("img")].every((image) => image.complete);
    return [await until(() => fresh().length > 0), await until(() => inWindow().every(isDrawn))];
}"""

_SCROLL = """async () => {
    const grid = document.querySelector(".grid");
    const frame = () => new Promise(requestAnimationFrame);
    const start = performance.now();
    let [height, grown] = [0, start];
    while (performance.now() - grown < 3000) {
        if (grid.offsetHeight !== height) [height, grown] = [grid.offsetHeight, performance.now()];
        scrollTo(0, 1e9);
        await frame();
    }
    const gaps = [];
    scrollTo(0, height / 2);
    for (let last = await frame(), now; gaps.length < 300; last = now) {
        scrollBy(0, 30);
        gaps.push((now = await frame()) - last);
    }
    gaps.sort((a, b) => a - b);
    return {
        "paging to the last picture, ms": grown - start,
        "then, scrolling 30 px a frame: median frame, ms": gaps[150],
        "95th percentile, ms": gaps[285],
        "elements in the page": document.querySelectorAll("*").length,
        "JavaScript heap, MB": performance.memory.usedJSHeapSize / 1e6,
    };
}"""


def timed_steps(browser: Browser, url: str) -> Iterator[tuple[str, list[float]]]:
    """Each step's name, with the milliseconds until it is laid out and until its pictures are there."""
    with browser.new_context(viewport=_WINDOW) as context:
        page = context.new_page()

        def button(name: str) -> Locator:
            return page.get_by_role("button", name=name, exact=True).first

        page.goto(url, wait_until="commit")
        yield "first screen", page.evaluate(f"(selector) => ({_TIME})(null, selector)", ".tile")
        yield "overview", button("Overview").evaluate(_TIME, ".pile")
        yield "map", button("Map").evaluate(_TIME, ".marker")
        button("Pictures").click()
        page.locator(".tile-open").first.click()
        page.keyboard.press("b")
        yield "box", button("Find this thing").evaluate(_TIME, ".tile")
        button("Clear").evaluate(_TIME, ".tile")
        yield "similar", button("Search with this").evaluate(_TIME, ".tile")
        page.get_by_label("Just right").nth(2).click()
        page.get_by_label("Quite wrong").nth(3).click()
        yield "feedback round", button("Refine").evaluate(_TIME, ".tile")
        button("Clear").evaluate(_TIME, ".tile")
        yield "color", button("Color").evaluate(_TIME, ".tile")


def scroll_to_the_end(browser: Browser, url: str) -> dict[str, float]:
    with browser.new_context(viewport=_WINDOW) as context:
        page = context.new_page()
        page.goto(url)
        page.locator(".tile").first.wait_for()
        figures: dict[str, float] = page.evaluate(_SCROLL)
    return figures
