import operator
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from coloseek import Prefix, Range
from coloseek.v1.image_pb2 import Image
from coloseek.wire import metadata_to_wire
from coloseek.wire.searches import where_to_wire
from coloseek_services.query.filtering import MetadataIndex, read_filters

BOUNDS = {"at_least": operator.ge, "above": operator.gt, "at_most": operator.le, "below": operator.lt}
texts = st.text("ab\U0010ffff", max_size=2)
times = [datetime(year, 1, 1, tzinfo=UTC) for year in (1900, 2024)]
scalars = texts | st.sampled_from([0, 1, 1.0, 1.5, 2**53 + 1, 2.0**53, True, False, *times])
ranges = st.dictionaries(st.sampled_from(list(BOUNDS)), scalars, min_size=1, max_size=2).map(lambda it: Range(**it))
keys = st.sampled_from("kl")


def holds(compare, stored, operand):
    def kind(value):
        return float if type(value) is int else type(value)

    values = stored if isinstance(stored, list) else [stored]
    return any(kind(value) is kind(operand) and compare(value, operand) for value in values)


def passes(stored, wanted):
    if isinstance(wanted, Range):
        bounds = {name: getattr(wanted, name) for name in BOUNDS}
        return all(holds(BOUNDS[name], stored, bound) for name, bound in bounds.items() if bound is not None)
    if isinstance(wanted, Prefix):
        return holds(str.startswith, stored, wanted.text)
    return any(holds(operator.eq, stored, one) for one in (wanted if isinstance(wanted, list) else [wanted]))


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.lists(st.dictionaries(keys, scalars | st.lists(texts, max_size=3), min_size=1), min_size=8, max_size=12),
    st.dictionaries(keys, scalars | st.lists(scalars, max_size=3) | ranges | texts.map(Prefix), min_size=1),
)
def test_a_filter_agrees_with_testing_every_image(images, where):
    stored = [Image(metadata=metadata_to_wire(metadata)).SerializeToString() for metadata in images]
    mask = MetadataIndex(len(images), enumerate(stored)).passing(read_filters(where_to_wire(where)))
    assert mask.tolist() == [all(passes(it.get(key), wanted) for key, wanted in where.items()) for it in images]
