from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coloseek import Box, Tls, errors, example, like
from coloseek.client.connection import choose_tls
from coloseek.wire.errors import error_from_status, error_to_status
from coloseek.wire.searches import query_to_wire
from coloseek.wire.values import box_from_wire, metadata_from_wire, metadata_to_wire

VALUES = st.one_of(
    st.text(),
    st.booleans(),
    st.integers(-(2**63), 2**63 - 1),
    st.floats(allow_nan=False, allow_infinity=False),
    st.datetimes(timezones=st.just(UTC)),
    st.lists(st.text()),
)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.text(), VALUES, max_size=5))
def test_metadata_keeps_its_values_and_types(metadata):
    returned = metadata_from_wire(metadata_to_wire(metadata))
    assert returned == metadata
    assert all(type(returned[key]) is type(value) for key, value in metadata.items())


def test_numpy_numbers_and_zoneless_times_are_accepted():
    given = {"count": np.int64(3), "share": np.float32(0.5), "at": datetime(2020, 1, 2)}
    returned = metadata_from_wire(metadata_to_wire(given))
    assert returned == {"count": 3, "share": 0.5, "at": datetime(2020, 1, 2, tzinfo=UTC)}


@pytest.mark.parametrize("value", [2**63, float("nan"), {"nested": 1}, [1, 2], b"bytes", None, "\udce9"])
def test_other_metadata_is_refused_by_its_key(value):
    with pytest.raises(errors.InvalidInputError, match="'price'"):
        metadata_to_wire({"price": value})


@pytest.mark.parametrize(
    "kind", [kind for kind in vars(errors).values() if isinstance(kind, type) and issubclass(kind, Exception)]
)
def test_every_error_keeps_its_type(kind):
    returned = error_from_status(error_to_status(kind("why")))
    assert (type(returned), str(returned)) == (kind, "why")


def test_like_takes_files_bytes_and_boxed_examples(tmp_path):
    (tmp_path / "a").write_bytes(b"first")
    query = like(tmp_path / "a", example(b"second", box=(1, 2, 3, 4), weight=2, page=3))
    first, second = query_to_wire(query).like.examples
    assert (first.data, first.HasField("box"), first.weight, first.page) == (b"first", False, 1, 0)
    assert (second.data, box_from_wire(second.box), second.weight, second.page) == (
        b"second",
        Box(1, 2, 3, 4),
        2,
        2,
    )


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: like(), "at least one"),
        (lambda: like(b"a", b"b", box=(0, 0, 1, 1)), "single file"),
        (lambda: like(b"a", box=(1, 2, 3)), "four numbers"),
        (lambda: like(*[b"a"] * 33), "limit of 32"),
        (lambda: like("no such file.jpg"), "cannot read no such file.jpg"),
        (lambda: example(b"a", weight=-1), "not negative"),
    ],
)
def test_a_wrong_query_is_refused_where_it_is_built(build, cause):
    with pytest.raises(errors.InvalidInputError, match=cause):
        build()


def test_a_token_leaves_the_machine_unencrypted_only_on_request():
    assert choose_tls("search.example:50051", "token", None) == Tls()
    assert choose_tls("search.example:50051", "token", False) is None
    assert choose_tls("search.example:50051", None, None) is None
    assert [choose_tls(f"{host}:1", "token", None) for host in ("localhost", "127.0.0.1", "[::1]")] == [None] * 3
