"""Every kind of leaf, alone and combined, in Python, as text and over plain gRPC."""

import io
from itertools import combinations

import grpc
import numpy as np
import pytest
from google.protobuf.json_format import ParseDict
from PIL import Image

from coloseek import (
    above,
    at_least,
    below,
    example,
    has_color,
    has_label,
    inside,
    left_of,
    like,
    mirror,
    mostly,
    near,
    nearest,
    palette,
    parse,
    right_of,
    similar,
    sketch,
    some,
    stored,
    within,
)
from coloseek.errors import InvalidInputError, NotFoundError, PreconditionError, UnreadableImageError
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.query_service_pb2_grpc import QueryServiceStub
from tests.imaging.formats import save
from tests.queries.landscapes import (
    BLUE,
    GREEN,
    LANDSCAPES,
    LEFT,
    RIGHT,
    SPOT,
    YELLOW,
    drawing,
    halves,
    landscape,
)
from tests.queries.scenes import file

ASTRONAUT = like(file("a"))
MEADOWS = {"meadow", "meadow, spot", "meadow, left"}
PEOPLE = {"meadow, left", "desert, right", "dusk, left"}
UNPAINTED = 0, 0, 0, 0
FILES = {"astronaut.png": file("a"), "desert.jpg": landscape("desert"), "sketch.png": drawing(BLUE, GREEN)}
# One of each kind, built and written.
LEAVES = {
    'like("astronaut.png")': ASTRONAUT,
    'has_color("green", min_share=0.3)': has_color("green", min_share=0.3),
    'palette({"#285adc": 0.5, "yellow": 0.5})': palette({"#285adc": 0.5, "yellow": 0.5}),
    'sketch("sketch.png")': sketch(FILES["sketch.png"]),
    'similar("desert.jpg", unlike=[stored("dusk")])': similar(FILES["desert.jpg"], unlike=stored("dusk")),
    'has_label("place")': has_label("place"),
    'nearest("mood", stored("dusk"))': nearest("mood", stored("dusk")),
    'within(like("astronaut.png"), "left")': within(ASTRONAUT, "left"),
    'above("blue", "green")': above("blue", "green"),
}


def scores(client, query):
    return {hit.image_id: hit.score for hit in client.search(query, 20).hits}


def found(client, query):
    return {hit.image_id for hit in client.search(query, 20, min_score=0.5).hits}


def best(client, query, count=1):
    return {hit.image_id for hit in client.search(query, count).hits}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (mostly("purple"), {"dusk", "dusk, left"}),
        (some("red") & ~ASTRONAUT, {"meadow, spot"}),
        (has_color("blue", max_share=0.1), {"dusk", "dusk, left"}),
        (has_color(hue=(40, 70), saturation=(0.3, 1), min_share=0.2), {"desert", "desert, right"}),
        (has_color(YELLOW, min_share=0.2) & ASTRONAUT, {"desert, right"}),
        (ASTRONAUT & ~has_color("blue", min_share=0.3), {"dusk, left"}),
        (within(mostly("green"), "top"), {"upturned"}),
        (within(ASTRONAUT, "right"), {"desert, right"}),
        (within(has_label("person"), "bottom left"), {"meadow, left"}),
        (above("blue", "green"), MEADOWS),
        (below("blue", "green"), {"upturned"}),
        (mirror(0, above("blue", "green")), MEADOWS | {"upturned"}),
        (mirror(90, within(has_label("person"), "left")), {"meadow, left", "desert, right"}),
        (below(ASTRONAUT, has_color("blue", min_share=0.3)), {"meadow, left", "desert, right"}),
        (inside(ASTRONAUT, mostly("purple")), {"dusk, left"}),
        (near("red", "blue") & ~ASTRONAUT, {"meadow, spot"}),
        (left_of(has_label("person"), has_label("person")) | right_of("purple", "yellow") & ~ASTRONAUT, set()),
        (has_label("place") & ASTRONAUT, {"meadow, left"}),
        (at_least(2, has_label("place/desert"), mostly("purple"), ASTRONAUT), {"dusk, left"}),
    ],
)
def test_predicates_find_what_they_say(landscapes, query, expected):
    assert found(landscapes, query) == expected


def test_rankings_put_the_right_images_first(landscapes):
    assert best(landscapes, palette({"blue": 1, "yellow": 1}), 2) == {"desert", "desert, right"}
    assert best(landscapes, palette(*landscapes.get_palette(stored("dusk")))) == {"dusk"}
    assert best(landscapes, sketch(drawing(GREEN, BLUE))) == {"upturned"}
    assert best(landscapes, similar(landscape("desert"))) == best(landscapes, similar(stored("desert"))) == {"desert"}
    assert best(landscapes, similar(stored("dusk, left", box=(300, 0, 300, 225)))) == {"dusk"}


@pytest.mark.parametrize("hidden", [UNPAINTED, (*BLUE, 0)])
def test_what_a_sketch_leaves_unpainted_does_not_matter(landscapes, hidden):
    transparent = scores(landscapes, sketch(drawing(hidden, (*YELLOW, 255))))
    assert transparent == pytest.approx(scores(landscapes, sketch(drawing((255, 255, 255), YELLOW))))
    assert transparent["desert"] > 0.5 > transparent["meadow"]


def test_a_sketch_is_read_as_a_viewer_shows_it(landscapes):
    exif = Image.Exif()
    exif[0x0112] = 3  # upside down
    Image.fromarray(halves(UNPAINTED, (*GREEN, 255))).save(turned := io.BytesIO(), "PNG", exif=exif)
    assert best(landscapes, sketch(turned.getvalue())) == {"upturned"}


def test_mirror_reflects_sketches_and_examples(landscapes):
    for leaf in sketch(drawing(BLUE, GREEN)), similar(stored("meadow"), feature="layout"):
        hits = {hit.image_id: hit for hit in landscapes.search(mirror(0, leaf), 20).hits}
        assert (hits["meadow"].mirrored, hits["upturned"].mirrored) == (False, True)
        assert hits["upturned"].score > max(0.5, scores(landscapes, leaf)["upturned"])


def test_a_negative_example_pushes_its_kind_down(landscapes):
    plain = scores(landscapes, similar(stored("meadow")))
    against = scores(landscapes, similar(stored("meadow"), unlike=[stored("desert")]))
    assert against["desert, right"] < plain["desert, right"]
    assert against["meadow, spot"] > against["desert, right"]


def test_each_leaf_reports_its_own_place(landscapes):
    [hit] = landscapes.search(some("red") & ~ASTRONAUT, 1).hits
    assert hit.box.overlap(SPOT) > 0.5
    [hit] = landscapes.search(within(ASTRONAUT, "right") & has_label("person"), 1).hits
    assert [leaf.box.overlap(RIGHT) > 0.8 for leaf in hit.leaves] == [True, True]


@pytest.mark.parametrize("text", LEAVES)
def test_text_builds_the_same_leaf_and_scoring_equals_finding(landscapes, text):
    assert parse(text, FILES.__getitem__) == LEAVES[text]
    hits = landscapes.search(LEAVES[text], 20).hits
    assert landscapes.score(LEAVES[text], LANDSCAPES).hits == {hit.image_id: hit for hit in hits}
    assert landscapes.search(LEAVES[text], where={"name": hits[-1].image_id}).hits == hits[-1:]


def test_any_two_leaves_combine(landscapes):
    alone = {text: scores(landscapes, leaf) for text, leaf in LEAVES.items()}
    for first, second in combinations(LEAVES, 2):
        query = parse(f"{first} AND NOT {second} OR {second} AND {first}", FILES.__getitem__)
        a, b = alone[first], alone[second]
        expected = {name: max(min(a[name], 1 - b[name]), min(a[name], b[name])) for name in LANDSCAPES}
        assert scores(landscapes, query) == pytest.approx(expected, abs=1e-6), (first, second)


def plain_search(server, client, query):
    with grpc.insecure_channel(server) as channel:
        request = ParseDict({"collection": client.collection, "query": query, "top": 20}, calls.SearchRequest())
        return {hit.image_id: hit.score for hit in QueryServiceStub(channel).Search(request).hits}


def test_plain_messages_mean_what_the_builders_do(server, landscapes):
    thing = {
        "like": {"examples": [{"image_id": "dusk, left", "box": {"x": 40, "y": 240, "width": 190, "height": 190}}]}
    }
    blue, built_thing = {"has_color": {"name": "blue"}}, like(stored("dusk, left", box=LEFT))
    pairs = [
        (blue, has_color("blue")),
        ({"has_color": {"range": {"hue": {"high": 70}}, "max_share": 0}}, has_color(hue=(0, 70), max_share=0)),
        ({"palette": {"swatches": [{"color": "purple", "share": 3}]}}, palette("purple")),
        ({"similar": {"examples": [{"image_id": "dusk"}]}}, similar(stored("dusk"))),
        (
            {"similar": {"examples": [{"image_id": "dusk"}], "needs": {"goal": "GOAL_TARGET"}}},
            similar(stored("dusk"), goal="target"),
        ),
        ({"has_label": {"name": "Place / Desert"}}, has_label("place/desert")),
        ({"within": {"query": thing, "part": {"width": 0.5, "height": 1}}}, within(built_thing, "left")),
        ({"arranged": {"first": blue, "relation": "RELATION_ABOVE", "second": thing}}, above("blue", built_thing)),
    ]
    for message, built in pairs:
        combined = {"any_of": {"queries": [message, {"all_of": {"queries": [thing, {"negated": blue}]}}]}}
        expected = scores(landscapes, built | built_thing & ~has_color("blue"))
        assert plain_search(server, landscapes, combined) == expected


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"has_color": {}}, "give a color"),
        ({"has_color": {"name": "blurple"}}, "no color 'blurple'"),
        ({"has_color": {"name": "red", "min_share": "NaN"}}, "min_share"),
        ({"palette": {"swatches": [{"color": "red"}]}}, "above 0"),
        ({"sketch": {}}, "empty"),
        ({"similar": {"unlike": [{"image_id": "dusk"}]}}, "at least one example"),
        ({"similar": {"examples": [{"image_id": "dusk"}], "feature": "hsv"}}, "SPACE/FEATURE/MEASURE"),
        ({"similar": {"examples": [{"image_id": "dusk"}], "needs": {"goal": 9}}}, "no goal 9"),
        ({"similar": {"examples": [{"image_id": "dusk"}] * 32, "unlike": [{"image_id": "dusk"}] * 33}}, "limit of 64"),
        ({"has_label": {"name": "a//b"}}, "label's name"),
        ({"within": {"query": {"has_color": {"name": "red"}}}}, "a part is"),
        ({"within": {"part": {"width": 1, "height": 1}}}, "empty"),
        ({"within": {"query": {"negated": {"has_label": {"name": "a"}}}, "part": {"width": 1}}}, "NOT"),
        ({"arranged": {"first": {"has_label": {"name": "a"}}, "second": {"has_label": {"name": "b"}}}}, "no relation"),
    ],
)
def test_the_server_checks_what_no_builder_made(server, landscapes, query, cause):
    with pytest.raises(grpc.RpcError) as refusal:
        plain_search(server, landscapes, query)
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert cause in refusal.value.details()


@pytest.mark.parametrize(
    ("query", "error", "cause"),
    [
        (sketch(drawing(UNPAINTED, UNPAINTED)), InvalidInputError, "nothing is painted"),
        (sketch(drawing(UNPAINTED, (*BLUE, 255))[:60]), UnreadableImageError, "damaged|truncated"),
        (similar(stored("nowhere")), NotFoundError, "nowhere"),
        (similar(stored("dusk"), unlike=[stored("meadow"), b"text"]), UnreadableImageError, "unlike: example 2"),
        (similar(stored("dusk"), feature="luv/wavelet/cosine"), PreconditionError, "luv/wavelet"),
    ],
)
def test_an_example_that_cannot_be_used_is_named(landscapes, query, error, cause):
    with pytest.raises(error, match=cause):
        landscapes.search(query)


def test_every_leaf_finds_nothing_in_an_empty_collection(client):
    client.create_collection(client.collection)
    for text, leaf in LEAVES.items():
        if "stored" not in text:
            assert client.search(leaf).hits == []
    assert client.list_labels() == []
    assert client.get_palette(landscape("dusk"))[0].name == "purple"


def test_a_key_that_no_image_has_is_named(landscapes):
    result = landscapes.search(mostly("purple"), where={"name": "dusk", "nmae": "dusk"})
    assert (result.hits, result.unknown_keys) == ([], ["nmae"])
    assert landscapes.search(mostly("purple"), where={"name": "night"}).unknown_keys == []


def test_a_palette_has_the_images_colors_and_shares(landscapes):
    for image in stored("meadow, spot"), landscape("meadow, spot"):
        shares = {swatch.name: swatch.share for swatch in landscapes.get_palette(image, 3)}
        assert shares == pytest.approx({"green": 0.5, "blue": 0.463, "red": 0.037}, abs=0.015)
    assert [it.name for it in landscapes.get_palette(example(landscape("meadow, spot"), box=SPOT), 1)] == ["red"]


def test_an_explanation_marks_the_pixels_that_answer_each_leaf(landscapes):
    query = ASTRONAUT | ~some("red") & within("blue", "left") | mirror(0, within("green", "top right"))
    explanation = landscapes.explain(query | above("red", "green") | palette("blue", "green"), stored("meadow, spot"))
    expected = {1: 0.037, 2: 0.231, 3: 0.25, 4: 0.537, 5: 0.963}
    assert explanation.shares == pytest.approx(expected, abs=0.005)
    assert np.allclose(explanation.picture[explanation.masks[2] > 0].mean(axis=0), BLUE, atol=5)
    with pytest.raises(InvalidInputError, match="names no color"):
        landscapes.explain(ASTRONAUT, stored("dusk"))


def test_thumbnails_are_small_and_never_enlarged(landscapes, client):
    thumbnails = landscapes.thumbnails(["dusk", "nowhere", "meadow"], 100)
    assert list(thumbnails) == ["dusk", "meadow"]
    picture = Image.open(io.BytesIO(thumbnails["meadow"].jpeg))
    assert (picture.size, thumbnails["meadow"].width, thumbnails["meadow"].height) == ((100, 75), 600, 450)
    assert np.allclose(picture.getpixel((50, 10)), BLUE, atol=8)
    client.add({"tiny": save(halves(BLUE, GREEN, (40, 30)), "PNG"), "broken": b"text"}, wait=True)
    assert [Image.open(io.BytesIO(it.jpeg)).size for it in client.thumbnails(["tiny", "broken"]).values()] == [(40, 30)]
