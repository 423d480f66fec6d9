from datetime import date, datetime

import pytest
from hypothesis import example as explicit
from hypothesis import given, settings
from hypothesis import strategies as st

from coloseek import Prefix, Range, at_least, example, like, mirror, parse, stored
from coloseek.errors import InvalidInputError, LimitExceededError
from coloseek.query.leaves.like import Like
from coloseek.query.tree import And, AtLeast, Mirror, Not, Or
from coloseek.wire.conditions import where_to_wire
from coloseek.wire.searches import query_to_wire

A, B, C = like(b"a"), like(b"b"), like(b"c")
seeded = settings(max_examples=300, deadline=None, derandomize=True)


def read(text):
    """Each file holds its own name."""
    return parse(text, str.encode)


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ('like("a") OR like("b") AND NOT like("c")', A | (B & ~C)),
        ("not LIKE('a') and Like('b') oR like('c')", (~A & B) | C),
        ('(like("a") | like("b")) & ~like("c")', (A | B) & ~C),
        ('atleast(2, like("a"), like("b"), Mirror(90, like("c")),)', at_least(2, A, B, mirror(90, C))),
        ('\ufefflike(“a”,\r\n\xa0box=[1, 2.5, 3, 4e1], BY="shape")', like(b"a", box=(1, 2.5, 3, 40), by="shape")),
        (
            'like(example("a", weight=2), stored("b", box=(1,2,3,4)))',
            like(example(b"a", weight=2), stored("b", box=(1, 2, 3, 4))),
        ),
        (r"like('C:\new\it''s.jpg')", like(rb"C:\new\it's.jpg")),
    ],
)
def test_text_means_what_the_builders_do(text, query):
    assert read(text) == query


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('like("a") AND lkie("b")', r"column 15, .*did you mean like\?"),
        ('like("a") ADN like("b")', r"column 11, .*did you mean AND\?"),
        ('like("a", bx=(1,2,3,4))', r"column 11, .*did you mean box\?"),
        ('like("a")\n AND atlest(1, like("b"))', r"line 2, column 6, .*did you mean ATLEAST\?"),
        ('like("a"', r"column 9, at the end: expected .*'\)'"),
        ('like("a)', "column 6, .*never closed"),
        ("like(cup.jpg)", "column 6, .*quotes"),
        ('like("a", box=(1,2,3))', "column 1, .*four numbers"),
        ('like("a", by="shape", by="color")', "column 23, .*twice"),
        ('ATLEAST(3, like("a"), like("b"))', "count from 1"),
        ('MIRROR(like("a"))', r"write MIRROR\(angle, query\)"),
        ("like(0.jpg)", "quotes"),
        ('like("a") AND stored("b")', "column 15, .*expected a query"),
        ("", "column 1, at the end"),
    ],
)
def test_an_error_points_at_its_column(text, message):
    with pytest.raises(InvalidInputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "NOT " * 16 + 'like("a")',
        "NOT " * 9000 + 'like("a")',
        "[" * 9000 + "]" * 9000,
        " " * 70_000,
        " OR ".join(['like("a")'] * 65),
    ],
    ids=["deep", "very deep", "deep lists", "long", "wide"],
)
def test_depth_and_size_are_limited(text):
    with pytest.raises(LimitExceededError):
        query_to_wire(read(text))


def test_a_strangers_text_can_be_kept_from_files():
    assert parse('like(stored("a"))', files=None) == like(stored("a"))
    masked = f'like(stored("a", mask="{__file__}"))', f'similar(stored("a", MASK="{__file__}"))'
    for text in (*masked, f'like("{__file__}")', f'like(example("{__file__}"))', f'like(example(file="{__file__}"))'):
        with pytest.raises(InvalidInputError):
            parse(text, files=None)


def test_pythons_own_operators_are_refused():
    with pytest.raises(InvalidInputError, match="&"):
        _ = A and B


def test_a_filter_as_text_is_the_same_as_a_dictionary():
    text = 'brand = "x" and "a b" IN (1, 2.5) AND in_stock = TRUE '
    text += 'AND path startswith "2024/" AND at >= 2024-05-01 AND at < 2024-06-01T12:00:00Z'
    moments = Range(at_least=date(2024, 5, 1), below=datetime(2024, 6, 1, 12))
    same = {"brand": "x", "a b": [1, 2.5], "in_stock": True, "path": Prefix("2024/"), "at": moments}
    assert where_to_wire(text) == where_to_wire(same)


def written(query):
    match query:
        case Like((one,)):
            return "like('" + one.data.decode().replace("'", "''") + "')"
        case And(parts) | Or(parts):
            return "(" + f" {type(query).__name__} ".join(map(written, parts)) + ")"
        case Not(part):
            return f"NOT {written(part)}"
        case AtLeast(parts, count):
            return f"ATLEAST({count}, {', '.join(map(written, parts))})"
        case Mirror(angle, part):
            return f"MIRROR({angle}, {written(part)})"


def operators(inner):
    parts = st.lists(inner, min_size=2, max_size=3).map(tuple)
    mirrors = st.builds(Mirror, st.floats(-360, 360), inner)
    return parts.map(And) | parts.map(Or) | inner.map(Not) | st.builds(AtLeast, parts, st.integers(1, 2)) | mirrors


queries = st.recursive(st.text(max_size=4).map(lambda name: like(name.encode())), operators, max_leaves=6)
WORDS = """like( example( stored( ATLEAST( MIRROR( ( ) ) [ ] { } : , , = box= weight= page= by= AND OR NOT IN STARTSWITH
    >= "a" 'shape' "" " 0 2 -1 1.5 1e999 99999999999999999999999 2024-13-01 2024-05-01 0001-01-01T00:00+05:00 true x
    (1,2,3,4) like("a") {[]:1} {1:{}}"""
words = st.sampled_from([*WORDS.split(), "9" * 5000, "\0", "'\ud800'"])


@settings(seeded, max_examples=100)
@given(queries)
def test_a_query_survives_being_written(query):
    assert read(written(query)) == query


@st.composite
def damaged(draw, texts):
    text = draw(texts)
    start = draw(st.integers(0, len(text)))
    return text[:start] + draw(words) + text[start + draw(st.integers(0, 4)) :]


calls = st.recursive(
    words,
    lambda inner: st.builds(
        lambda name, parts: f"{name}({', '.join(map(''.join, parts))})",
        st.sampled_from(["like", "example", "stored", "atleast", "mirror", ""]),
        st.lists(st.tuples(st.sampled_from(["", "", "box=", "weight=", "page=", "by="]), inner), max_size=3),
    ),
    max_leaves=5,
)
conditions = st.builds("k {} {}".format, st.sampled_from(["=", "<", "in", "startswith"]), words)


@settings(seeded, max_examples=400)
@given(st.text() | st.lists(words, max_size=9).map(" ".join) | damaged(queries.map(written)) | calls | conditions)
@explicit("k < 0001-01-01T00+01")
def test_any_text_is_read_or_refused_with_a_reason(text):
    for convert in (lambda: query_to_wire(read(text)), lambda: where_to_wire(text)):
        try:
            convert()
        except InvalidInputError as error:
            assert "\n" not in str(error) and str(error).encode()
