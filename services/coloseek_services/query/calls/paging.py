"""Page tokens. A token lists the images already returned, by hash, and the next page is a search without them.

A cursor on the score would not do: an image that is replaced would come twice, and one that is added, or that only a
wider search proposes, would be passed over if it outscored the cursor.
"""

import base64

from google.protobuf.message import Message
from xxhash import xxh3_64_digest, xxh3_64_intdigest

from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_LISTED_IDS, check_limit
from coloseek_engine.search.requests import ID_HASH


def next_token(collection: str, query: Message, hashes: bytes) -> str:
    return base64.urlsafe_b64encode(_check(collection, query, hashes) + hashes).decode()


def earlier_hits(collection: str, query: Message, token: str, most: int = MAX_LISTED_IDS) -> bytes:
    """The hashes of the ids on earlier pages."""
    try:
        data = base64.urlsafe_b64decode(token)
    except ValueError:
        data = b""
    check, hashes = data[: ID_HASH.itemsize], data[ID_HASH.itemsize :]
    if token and (check != _check(collection, query, hashes) or len(hashes) % ID_HASH.itemsize):
        raise InvalidInputError("the page token is damaged, or belongs to another query or collection")
    check_limit(len(hashes) // ID_HASH.itemsize, most, "hits on earlier pages")
    return hashes


def _check(collection: str, query: Message, hashes: bytes) -> bytes:
    """Ties a token to its collection and query."""
    key = xxh3_64_intdigest(query.SerializeToString(deterministic=True), xxh3_64_intdigest(collection.encode()))
    return xxh3_64_digest(hashes, key)
