"""Files that list images with their vectors: JSONL, or numpy's .npz."""

from collections import Counter
from pathlib import Path
from zipfile import BadZipFile, is_zipfile

import numpy as np
from pydantic import StrictFloat

from coloseek.errors import InvalidInputError
from coloseek.types.vectors import VectorLike
from coloseek_services.cli.inputs.jsonl import OpenObject, read_lines


class _Line(OpenObject):
    id: str
    vector: list[StrictFloat] | None


def read_vector_list(path: Path) -> dict[str, VectorLike | None]:
    """By id. None removes a vector."""
    listed = _read_arrays(path) if is_zipfile(path) else [(it.id, it.vector) for it in read_lines(path, _Line).values()]
    if not listed:
        raise InvalidInputError(f"{path} holds no vectors")
    [(image_id, count)] = Counter(image_id for image_id, _ in listed).most_common(1)
    if count > 1:
        raise InvalidInputError(f"{path} lists the id {image_id} {count} times")
    return dict(listed)


def _read_arrays(path: Path) -> list[tuple[str, VectorLike | None]]:
    try:
        with np.load(path) as arrays:
            ids, vectors = arrays["ids"], arrays["vectors"]
        if ids.ndim == 1 and vectors.ndim == 2 and vectors.dtype.kind in "fiu":
            return list(zip(ids.astype(str).tolist(), vectors, strict=True))
    except (KeyError, ValueError, BadZipFile):
        pass
    raise InvalidInputError(
        f"{path} must hold `ids`, as an array of text, and `vectors`, with a row of numbers for each"
    )
