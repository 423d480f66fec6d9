"""`nearest`: the caller's own vectors."""

import io
import json
import os
from dataclasses import dataclass
from pathlib import Path

from coloseek.errors import InvalidInputError
from coloseek.query.examples import Example
from coloseek.query.tree import Call, Leaf, Traits
from coloseek.types.vectors import VectorLike, as_floats, check_numbers, shortened, vector_name

_MOST_FILE_BYTES = 2**20


@dataclass(frozen=True)
class Nearest(Leaf):
    kind = "nearest"
    traits = Traits("Vector", ranks=True, files=("vector",))
    name: str
    vector: tuple[float, ...] = ()
    image_id: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "vector", tuple(as_floats(vector_name(self.name), self.vector)))
        if self.image_id and self.vector:
            raise InvalidInputError("nearest takes a vector or an image's id, not both")
        if not self.image_id:
            check_numbers(self.name, self.vector)

    def call(self) -> Call:
        return Call(
            self.kind, [self.name, Example(image_id=self.image_id) if self.image_id else shortened(self.vector)]
        )


def nearest(name: str, vector: VectorLike | Example | str | os.PathLike[str], /) -> Nearest:
    """Rank the images that were given a vector of this name by how near it is to this one.

    nearest("clip", model.encode("a beach at night"))
    nearest("clip", stored("12.jpg"))
    nearest("clip", "beach.npy")  # or a JSON list
    """
    if isinstance(vector, Example):
        if not (vector.image_id and vector.is_whole):
            raise InvalidInputError('nearest takes numbers, or a whole image of the collection as stored("ID")')
        return Nearest(name, image_id=vector.image_id)
    return Nearest(name, _read(name, vector) if isinstance(vector, str | os.PathLike | bytes) else vector)  # type: ignore[arg-type]


def _read(name: str, file: str | os.PathLike[str] | bytes) -> object:
    import numpy as np

    try:
        with io.BytesIO(file) if isinstance(file, bytes) else Path(file).open("rb") as stream:
            data = stream.read(_MOST_FILE_BYTES)
        return np.load(io.BytesIO(data)) if data.startswith(b"\x93NUMPY") else json.loads(data)
    except OSError as error:
        raise InvalidInputError(f"the vector's file {error.filename!r:.200} cannot be read: {error.strerror}") from None
    except (ValueError, MemoryError, RecursionError):
        raise InvalidInputError(f"the file for {name!r} must hold one vector, as .npy or as a JSON list") from None
