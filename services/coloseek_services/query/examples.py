"""The pixels of a query's examples, whether uploaded or stored."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from coloseek.errors import (
    ColoSeekError,
    InvalidInputError,
    NotFoundError,
    PreconditionError,
    UnreadableImageError,
    about,
)
from coloseek.limits import MAX_EXAMPLES, check_limit
from coloseek.types.boxes import Box, check_inside
from coloseek.v1 import query_pb2
from coloseek.wire import box_from_wire
from coloseek_engine.arrays import Pixels
from coloseek_engine.imaging.decode import LONG_SIDE, decode_example
from coloseek_engine.imaging.files import open_image
from coloseek_engine.search.like import Example
from coloseek_services.catalog.listing import Write
from coloseek_services.catalog.tables import State
from coloseek_services.query.calls import validation
from coloseek_services.runtime.sandbox import CrashError, Sandbox

if TYPE_CHECKING:
    from coloseek_services.query.cluster.corpus import Corpus


@dataclass(frozen=True, slots=True)
class ExampleReader:
    sandbox: Sandbox
    corpus: "Corpus"

    def read_all(self, examples: Sequence[query_pb2.Example]) -> list[Example]:
        """The examples of one leaf, each cut to its box."""
        read = []
        for number, (example, weight) in enumerate(zip(examples, example_weights(examples), strict=True), 1):
            with about(example_name(number, len(examples))):
                read.append(Example(self.read(example), weight))
        return read

    def read(self, example: query_pb2.Example) -> Pixels:
        box = box_from_wire(example.box) if example.HasField("box") else None
        if example.HasField("image_id"):
            return self._stored(example.image_id, box)
        return self.decode(decode_example, example.data, box, LONG_SIDE, example.page)

    def decode(self, decoder: Callable[..., Pixels], *arguments: object) -> Pixels:
        """Users' files are decoded in a child process."""
        try:
            with self.sandbox.child() as child:
                return child.call(decoder, *arguments)
        except CrashError as crash:
            raise UnreadableImageError(f"the example's decoder {crash}") from None

    def _stored(self, image_id: str, box: Box | None) -> Pixels:
        validation.check_id(image_id)
        copy = self.corpus.working_copy(image_id)
        if box:
            check_inside(box, copy.width, copy.height)
            with open_image(copy.data, 0) as image:
                width, height = image.size
            box = box.clipped(copy.width, copy.height).scaled(width / copy.width, height / copy.height)
            box = Box(box.x, box.y, max(box.width, 1), max(box.height, 1))
        return decode_example(copy.data, box)


def example_weights(examples: Sequence[query_pb2.Example]) -> list[float]:
    if not examples:
        raise InvalidInputError("the query needs at least one example")
    check_limit(len(examples), MAX_EXAMPLES, "examples in one leaf")
    weights = [example.weight if example.HasField("weight") else 1.0 for example in examples]
    if not (all(0 <= weight < math.inf for weight in weights) and any(weights)):
        raise InvalidInputError("weights must be finite and not negative, and one at least must be above zero")
    return weights


def example_name(number: int, count: int) -> str:
    """For `about`: a lone example needs no name."""
    return f"example {number}" if count > 1 else ""


def why_not_searchable(image_id: str, history: Sequence[Write]) -> ColoSeekError:
    if not history:
        return NotFoundError(f"there is no image with the id {image_id!r}")
    if history[-1].state == State.FAILED:
        return PreconditionError(f"the image {image_id!r} could not be indexed: {history[-1].failure_message}")
    return PreconditionError(f"the image {image_id!r} is still being indexed")
