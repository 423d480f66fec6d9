import operator
from datetime import UTC, date, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from coloseek import Prefix, Range
from coloseek.wire.conditions import condition_from_wire, where_to_wire
from coloseek_engine.search.filters import MetadataIndex

BOUNDS = {"at_least": operator.ge, "above": operator.gt, "at_most": operator.le, "below": operator.lt}
texts = st.text("ab\U0010ffff", max_size=2)
MIDNIGHT = datetime(2024, 1, 1, tzinfo=UTC)
times = [MIDNIGHT + timedelta(hours=hours, microseconds=tick) for hours in (0, 24) for tick in (-1, 0, 1)]
scalars = texts | st.sampled_from([0, 1, 1.0, 1.5, 2**53 + 1, 2.0**53, True, False, *times])
operands = scalars | st.sampled_from([date(2023, 12, 31), date(2024, 1, 1), date.min, date.max])
ranges = st.dictionaries(st.sampled_from(list(BOUNDS)), operands, min_size=1, max_size=2).map(lambda it: Range(**it))
keys = st.sampled_from("kl")


def holds(compare, stored, operand):
    def kind(value):
        return float if type(value) is int else type(value)

    values = stored if isinstance(stored, list) else [stored]
    if type(operand) is date:
        values = [value.date() for value in values if isinstance(value, datetime)]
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
    st.dictionaries(keys, operands | st.lists(operands, max_size=3) | ranges | texts.map(Prefix), min_size=1),
)
def test_a_filter_agrees_with_testing_every_image(images, where):
    mask = MetadataIndex(len(images), enumerate(images)).passing(list(map(condition_from_wire, where_to_wire(where))))
    assert mask.tolist() == [all(passes(it.get(key), wanted) for key, wanted in where.items()) for it in images]
