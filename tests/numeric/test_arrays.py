import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays_of

from coloseek_engine.arrays import FORMAT_VERSION, FormatError, pack, unpack

ANY_ARRAY = arrays_of.arrays(
    st.sampled_from([np.int8, np.uint16, np.int64, np.float32]), arrays_of.array_shapes(min_dims=0, min_side=0)
)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.dictionaries(st.text(max_size=8), ANY_ARRAY, max_size=4))
def test_round_trip(arrays):
    found = unpack(pack(arrays))
    assert list(found) == list(arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(found[name], array, strict=True)


def test_a_newer_format_is_refused_by_name():
    data = pack({"a": np.arange(3)})
    with pytest.raises(FormatError, match=f"format {FORMAT_VERSION + 1} is newer"):
        unpack(data[:8] + struct.pack("<I", FORMAT_VERSION + 1) + data[12:])


@pytest.mark.parametrize("length", [0, 10, 20, 100])
def test_a_cut_file_is_refused(length):
    with pytest.raises(FormatError):
        unpack(pack({"a": np.arange(300)})[:length])
