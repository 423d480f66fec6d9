"""The costly work on a query's examples: decoding them, and running the collection's network."""

import hashlib
import threading
from collections.abc import Callable
from typing import TypeVar

from cachetools import LRUCache, cached

from coloseek.errors import UnreadableImageError
from coloseek_engine.arrays import pack
from coloseek_engine.channels.network.channel import describe_example
from coloseek_engine.imaging.picture import Picture
from coloseek_services.runtime.sandbox import CrashError, Sandbox

_Decoded = TypeVar("_Decoded")
_REMEMBERED = 128  # examples, for the next page or round of their searches


def decode_upload(sandbox: Sandbox, decoder: Callable[..., _Decoded], *arguments: object) -> _Decoded:
    """Users' files are decoded in a child process."""
    try:
        with sandbox.child() as child:
            return child.call(decoder, *arguments)
    except CrashError as crash:
        raise UnreadableImageError(f"the example's decoder {crash}") from None


def example_key(settings: str, picture: Picture) -> str:
    digest = hashlib.sha256(repr((settings, picture.size)).encode())
    for plane in (picture.pixels, picture.mask):
        digest.update(b"" if plane is None else plane.tobytes())
    return digest.hexdigest()


@cached(LRUCache(_REMEMBERED), key=example_key, lock=threading.Lock(), info=True)
def packed_example(settings: str, picture: Picture) -> bytes:
    return pack(describe_example(settings, picture))
