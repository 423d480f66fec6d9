"""The limits on input, shared by the client and the services. docs/files.md states them for users."""

from coloseek.errors import LimitExceededError

MIB = 2**20

MAX_IMAGE_BYTES = 512 * MIB  # an uncompressed 100-megapixel scan is 286 MiB
MAX_MESSAGE_BYTES = MAX_IMAGE_BYTES + 16 * MIB
SIZE_HEADER = "coloseek-bytes"  # a request that states its size can wait unread for the server's memory
MAX_PIXELS = 210_000_000  # above the 200 megapixels of the largest phone sensors
MAX_SIDE = 100_000
MAX_PAGES = 10_000
MAX_REQUEST_PAGES = 50_000
MAX_BATCH_ITEMS = 1_000
MAX_ID_BYTES = 1_024
MAX_METADATA_KEYS = 64
MAX_METADATA_BYTES = 16_384
MAX_EXAMPLES = 32  # in one leaf
MAX_QUERY_EXAMPLES = 64  # in a whole query, where MIRROR doubles those below it
MAX_QUERY_LEAVES = 64  # likewise
MAX_CORNERS = 10_000  # of an example's polygon
MAX_QUERY_DEPTH = 16
MAX_QUERY_CHARACTERS = 65_536
MAX_CONDITIONS = 64
MAX_CONDITION_VALUES = 10_000
DEFAULT_TOP = 10
MAX_TOP = 10_000
MAX_BATCH_HITS = 100_000
MAX_LISTED_IDS = 100_000  # allowed, excluded, or already returned by earlier pages
MAX_SOURCE_BYTES = 8_192
MAX_DETAIL = 4
MAX_SHARDS = 256
MAX_LABEL_CHARACTERS = 256
MAX_LABELS = 256  # on one image
MAX_LABEL_DEPTH = 16


def check_limit(amount: int, limit: int, unit: str) -> None:
    """Refuse an amount past its limit, naming both."""
    if amount > limit:
        raise LimitExceededError(f"{amount:,} {unit} is over the limit of {limit:,}")


def check_image_bytes(size: int) -> None:
    check_limit(size, MAX_IMAGE_BYTES, "bytes in one image")
