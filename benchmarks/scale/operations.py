"""What is timed: every kind of query, feedback, and the other calls, each as the client and the command line put it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path

from PIL import Image

from benchmarks.suite import Query
from coloseek import Choice, Client, like, parse, similar, stored
from coloseek.types.files import page_id

TOP = 20
LABEL, VECTOR = "timed/some", "timed"
_LARGE, _PAGES = (4000, 3000), 4


@dataclass(frozen=True)
class Operation:
    name: str
    call: Callable[[], object]
    arguments: Sequence[str] = ()  # of a command that does the same, if there is one


def operations(client: Client, query: Query, ids: Sequence[str], scratch: Path) -> Iterator[Operation]:
    """One of each kind. The example comes from `query`, and stored images from `ids`, of which there are 100."""
    example, sketch = query.examples[0], scratch / "sketch.png"
    Image.open(example.file).convert("RGB").resize((6, 6)).resize((240, 180), Image.Resampling.NEAREST).save(sketch)
    whole = repr(str(example.file.resolve()))
    part = f"{whole}, box={astuple(example.box)}" if example.box else whole
    texts = {
        "like": f"like({part})",
        "like, stored": f"like(stored({ids[0]!r}))",
        "MIRROR like": f"MIRROR(90, like({part}))",
        "like AND NOT color": f"like({part}) AND NOT has_color('blue', min_share=0.3)",
        "like within a part": f"within(like({part}), 'top')",
        "pattern": f"pattern({part})",
        "similar": f"similar({whole})",
        "similar, stored": f"similar(stored({ids[0]!r}))",
        "has_color": "has_color('red', min_share=0.1)",
        "palette": "palette({'#704214': 0.6, 'ivory': 0.4})",
        "above": "above('blue', 'green')",
        "inside": "inside('red', 'green')",
        "sketch": f"sketch({str(sketch)!r})",
        "has_label": f"has_label({LABEL!r})",
        "nearest": f"nearest({VECTOR!r}, stored({ids[0]!r}))",
    }
    for name, text in texts.items():
        yield Operation(name, partial(client.search, parse(text), TOP), ["search", "--query", text, "--top", str(TOP)])
    thing = like(example.file, box=example.box)
    yield Operation("like, filtered", partial(client.search, thing, TOP, only=ids))
    expand = ["search", "--query", texts["like"], "--expand", "--top", str(TOP)]
    yield Operation("like, expanded", partial(client.search, thing, TOP, expand=True), expand)
    Image.open(example.file).convert("RGB").resize(_LARGE).save(large := scratch / "large.jpg")
    yield Operation("like, 12 megapixels", partial(client.search, like(large), TOP), ["search", str(large)])
    for name, file in (("", example.file), (", 12 megapixels", large)):
        yield Operation(f"identify{name}", partial(client.identify, file), ["identify", str(file)])
        yield Operation(f"duplicates of a file{name}", partial(client.duplicates, file), ["duplicates", str(file)])
    yield from _feedback(client, texts["like"], ids)
    yield Operation("overview", client.overview, ["overview"])
    yield Operation("map of 100", partial(client.map_images, 100))
    yield Operation("score 20", partial(client.score, thing, ids[:TOP]))
    yield Operation("list 1,000", lambda: next(iter(client.list_images())))
    yield Operation("get", partial(client.get, ids[:1]), ["get", ids[0]])
    yield Operation("status", client.describe, ["status"])


def writes(client: Client, query: Query, scratch: Path) -> Iterator[Operation]:
    """They leave the collection as it was."""
    picture = Image.open(query.examples[0].file).convert("RGB")
    kinds = {
        "a photo": ("timed.jpg", [picture]),
        "12 megapixels": ("large.jpg", [picture.resize(_LARGE)]),
        f"{_PAGES} PDF pages": ("timed.pdf", [picture.resize((595, 842))] * _PAGES),
    }
    for kind, (name, pages) in kinds.items():
        (folder := scratch / kind).mkdir(exist_ok=True)
        pages[0].save(folder / name, append_images=pages[1:])
        ids = [page_id(name, number + 1) for number in range(len(pages))]
        yield Operation(f"add {kind}", partial(client.add, {name: folder / name}, wait=True), ["index", str(folder)])
        yield Operation(f"delete {kind}", partial(client.delete, ids), ["delete", *ids])


def _feedback(client: Client, like_text: str, ids: Sequence[str]) -> Iterator[Operation]:
    category = similar(stored(ids[0]))
    similar_text = f"similar(stored({ids[0]!r}))"
    for goal, text, count in (
        ("object", like_text, 5),
        ("category", similar_text, 80),
        ("associative", similar_text, 80),
    ):
        shown = [hit.image_id for hit in client.search(parse(text), count).hits]
        said = {image_id: 2 if number % 2 == 0 else -2 for number, image_id in enumerate(shown)}
        judged = [word for image_id, level in said.items() for word in ("--judge", f"{image_id}={level}")]
        yield Operation(
            f"feedback: {goal}",
            partial(client.search, parse(text), TOP, goal=goal, judgements=said),  # type: ignore[arg-type]
            ["search", "--query", text, "--goal", goal, "--top", str(TOP), *judged],
        )
    choices = [Choice(ids[start : start + 9], closest=ids[start]) for start in range(0, 54, 9)]
    yield Operation("feedback: target", partial(client.search, category, 9, choices=choices))
