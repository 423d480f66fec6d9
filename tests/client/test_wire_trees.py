"""Queries survive the wire, and wrong ones are refused before it."""

from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import coloseek as cs
from coloseek.errors import InvalidInputError
from coloseek.query.leaves.arranged import arranged
from coloseek.types.needs import DOMAINS, GOALS
from coloseek.types.placement import PARTS, Relation
from coloseek.types.taxonomy import INVARIANCES
from coloseek.v1.query_pb2 import Query
from coloseek.wire.records import from_wire
from coloseek.wire.searches import query_to_wire


def maybe(strategy):
    return st.none() | strategy


def called(builder, arguments, **options):
    return st.builds(lambda given, **named: builder(*given, **named), arguments, **options)


SHARES = st.floats(0, 1)
SPANS = st.tuples(SHARES, SHARES).map(sorted).map(tuple)
COLORS = st.sampled_from(["red", "Dark Green", "ivory", "#704214"])
BOXES = maybe(st.tuples(*[st.floats(1, 100)] * 4))
EXAMPLES = st.lists(
    st.builds(cs.example, st.binary(max_size=3), box=BOXES, weight=SHARES, page=st.integers(1, 3))
    | st.builds(cs.stored, st.text(min_size=1, max_size=3), box=BOXES, weight=SHARES),
    min_size=1,
    max_size=2,
)
PLACED = st.one_of(
    called(cs.like, EXAMPLES, by=st.sampled_from(["both", "shape", "color"])),
    called(cs.pattern, EXAMPLES, combine=st.sampled_from(["majority", "all", "each"])),
    st.builds(cs.has_color, COLORS, min_share=maybe(SHARES), tolerance=maybe(SHARES), intensity=maybe(SPANS)),
    st.builds(cs.has_color, hue=st.tuples(SHARES, SHARES), saturation=maybe(SPANS), max_share=maybe(SHARES)),
    st.builds(cs.has_label, st.sampled_from(["a", "A/b c"]), min_probability=maybe(SHARES)),
)
LEAVES = st.one_of(
    PLACED,
    st.builds(cs.palette, st.dictionaries(COLORS, st.floats(0.1, 9), min_size=1)),
    st.builds(cs.sketch, st.binary(max_size=3)),
    called(cs.similar, EXAMPLES, unlike=EXAMPLES, feature=st.sampled_from(["", "Color", "hsv/histogram/cosine"])),
    called(
        cs.similar,
        EXAMPLES,
        goal=maybe(st.sampled_from(GOALS)),
        domain=st.sampled_from(DOMAINS),
        invariant_to=st.sets(st.sampled_from(list(INVARIANCES))),
        occlusion=st.booleans(),
        dark_or_white=st.booleans(),
    ),
    st.builds(
        cs.nearest, st.just("clip"), st.lists(st.floats(-1e9, 1e9, width=32), min_size=1, max_size=4).filter(any)
    ),
    st.builds(cs.nearest, st.just("clip"), st.just(cs.stored('a "b"'))),
    st.builds(cs.within, PLACED, st.sampled_from(list(PARTS))),
    st.builds(arranged, PLACED, st.sampled_from(get_args(Relation)), PLACED),
    st.builds(cs.near, PLACED, COLORS, distance=SHARES),
)
QUERIES = st.recursive(
    LEAVES,
    lambda parts: st.one_of(
        st.builds(lambda a, b: a & ~b, parts, parts),
        st.builds(lambda a, b: a | b, parts, parts),
        st.builds(cs.at_least, st.integers(1, 2), parts, parts),
        st.builds(cs.mirror, st.floats(-360, 360), parts),
    ),
    max_leaves=3,
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(QUERIES)
def test_a_query_comes_back_as_it_was_sent(query):
    assert from_wire(Query.FromString(query_to_wire(query).SerializeToString()), cs.Query) == query


@pytest.mark.parametrize(
    ("text", "built"),
    [
        ('MOSTLY("red")', cs.has_color("red", min_share=0.5)),
        ("hasColor([112, 66, 20], tolerance=5)", cs.has_color("#704214", tolerance=5)),
        ("has_color(hue=(330, 30))", cs.has_color(hue=[330, 30])),
        ('palette("navy", "gold")', cs.palette({"navy": 1, "gold": 1})),
        ('LEFTOF("red", has_label("Cat"))', cs.left_of(cs.has_color("red"), cs.has_label("cat"))),
        ('within("red", (0, 0, 1, 0.5))', cs.within("red", "top")),
        (
            'similar(stored("a"), goal="Object", invariant_to="Light color, shading", occlusion=true)',
            cs.similar(cs.stored("a"), goal="object", invariant_to=["shading", "light_color"], occlusion=True),
        ),
    ],
)
def test_spellings_of_one_query(text, built):
    assert cs.parse(text, files=None) == built


@pytest.mark.parametrize(
    "text",
    [
        "sketch({})",
        "similar({})",
        'similar(stored("a"), unlike={})',
        'similar(stored("a"), UNLIKE=[stored("b"), {}])',
        'similar(stored("a"), unlike={{{}: 1}})',
        'near("red", like({}))',
    ],
)
def test_a_strangers_text_reads_no_file(text, tmp_path):
    (tmp_path / "private.png").write_bytes(b"private")
    with pytest.raises(InvalidInputError, match=r"files cannot be named|an image is a path"):
        cs.parse(text.format(f'"{tmp_path}/private.png"'), files=None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("has_color()", "give a color"),
        ('has_color("red", min_share=30)', "from 0 to 1"),
        ('has_color("red", 0.3)', r"write has_color\(color, min_share=\.\.\."),
        ("has_color((300, 0, 0))", "three numbers to 255"),
        ("palette()", "1 to 16 colors"),
        ('palette({"red": "half"})', "share of 'red'"),
        ('within("red", "behind")', "the parts are top"),
        ('above("red", mostly("blue") OR mostly("green"))', "put AND, OR and NOT outside"),
        ('inside("red", palette("red"))', "has a place"),
        ('near("red", "blue", distance=5)', "distance"),
        ('similar(stored("a"), goal="fun")', "the goal is one of"),
        ('similar(stored("a"), invariant_to=3)', "a word or a list"),
        ('similar(stored("a"), goal="target", feature="color")', "not both"),
        ('has_label("a", min_probability=2)', "min_probability"),
        ('within("red", "top") AND ' + "within(" * 30 + '"red"' + ', "top")' * 30, "levels"),
    ],
)
def test_a_wrong_leaf_names_its_cause(text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        cs.parse(text, files=None)
