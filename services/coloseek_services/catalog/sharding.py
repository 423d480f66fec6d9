"""Which shard an image belongs to. It depends on the id alone, so that any process can tell."""

from xxhash import xxh3_64_intdigest

from coloseek.errors import InvalidInputError

MAX_SHARDS = 256


def id_hash(image_id: str) -> int:
    """63 bits, which fit a signed column."""
    return xxh3_64_intdigest(image_id.encode()) >> 1


def shard_of(image_id: str, shards: int) -> int:
    return id_hash(image_id) % shards


def check_shards(shards: int) -> None:
    if not 1 <= shards <= MAX_SHARDS:
        raise InvalidInputError(f"a collection has 1 to {MAX_SHARDS} shards, not {shards}")
