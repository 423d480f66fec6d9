"""Page tokens. A token lists the images already returned, by hash, and the next page is a search without them.

A cursor on the score would not do: an image that is replaced would come twice, and one that is added, or that only a
wider search proposes, would be passed over if it outscored the cursor.
"""

import base64
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest, xxh3_64_intdigest

from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_LISTED_IDS, check_limit
from coloseek.v1.query_service_pb2 import SearchRequest

_HASH = np.dtype("<u8")


def id_hashes(image_ids: Iterable[str]) -> NDArray[np.uint64]:
    return np.array([xxh3_64_intdigest(image_id.encode()) for image_id in image_ids], _HASH)


def next_token(collection: str, request: SearchRequest, earlier: NDArray[np.uint64], image_ids: Iterable[str]) -> str:
    hashes = earlier.tobytes() + id_hashes(image_ids).tobytes()
    return base64.urlsafe_b64encode(_check(collection, request, hashes) + hashes).decode()


def earlier_hits(collection: str, request: SearchRequest) -> NDArray[np.uint64]:
    """The hashes of the ids on earlier pages."""
    try:
        data = base64.urlsafe_b64decode(request.page_token)
    except ValueError:
        data = b""
    check, hashes = data[: _HASH.itemsize], data[_HASH.itemsize :]
    if request.page_token and (check != _check(collection, request, hashes) or len(hashes) % _HASH.itemsize):
        raise InvalidInputError("the page token is damaged, or belongs to another query or collection")
    check_limit(len(hashes) // _HASH.itemsize, MAX_LISTED_IDS, "hits on earlier pages")
    return np.frombuffer(hashes, _HASH)


def _check(collection: str, request: SearchRequest, hashes: bytes) -> bytes:
    """Ties a token to its collection and query."""
    key = xxh3_64_intdigest(request.query.SerializeToString(deterministic=True), xxh3_64_intdigest(collection.encode()))
    return xxh3_64_digest(hashes, key)
