"""The `similar` leaf."""

from collections.abc import Callable, Sequence

from coloseek.errors import about
from coloseek.query.leaves.similar import Similar
from coloseek.v1 import query_pb2
from coloseek.wire.records import from_wire
from coloseek_engine.arrays import Arrays
from coloseek_engine.channels.features.channel import FEATURES
from coloseek_engine.channels.features.matcher import SimilarMatcher, describe
from coloseek_engine.imaging.reflection import Reflection
from coloseek_engine.model import Model
from coloseek_engine.search.algebra import Formula, named_leaves
from coloseek_services.query.examples import ExampleReader, example_name, example_weights

_Describe = Callable[[Model, Reflection], Arrays]


def read_similar(message: query_pb2.Similar, reader: ExampleReader) -> Callable[[Model, Reflection], SimilarMatcher]:
    leaf, weights = from_wire(message, Similar), example_weights(message.examples)
    rows = read_rows(message.examples, reader)
    if message.unlike:
        with about("unlike"):
            weights += [-weight for weight in example_weights(message.unlike)]
            rows += read_rows(message.unlike, reader)
    return lambda model, reflection: SimilarMatcher(
        model[FEATURES], [row(model, reflection) for row in rows], weights, leaf.needs, leaf.feature or None
    )


def notes(formula: Formula) -> list[str]:
    matchers = (forms[0].matcher for forms in named_leaves(formula))
    return list(dict.fromkeys(it.note for it in matchers if isinstance(it, SimilarMatcher) and it.note))


def read_rows(examples: Sequence[query_pb2.Example], reader: ExampleReader) -> list[_Describe]:
    """A whole stored image has been described already, so its pixels are read only for MIRROR."""
    whole = {example.image_id for example in examples if example.image_id and not example.HasField("box")}
    stored = reader.corpus.features(whole) if whole else {}

    def read(example: query_pb2.Example) -> _Describe:
        if not example.HasField("box") and (row := stored.get(example.image_id)):
            return lambda model, reflection: (
                row if reflection == Reflection() else describe(model[FEATURES], reflection.apply(reader.read(example)))
            )
        pixels = reader.read(example)
        return lambda model, reflection: describe(model[FEATURES], reflection.apply(pixels))

    found = []
    for number, example in enumerate(examples, 1):
        with about(example_name(number, len(examples))):
            found.append(read(example))
    return found
