"""The pixels of a query's examples, whether uploaded or stored."""

from collections.abc import Callable
from typing import TypeVar

from coloseek.errors import UnreadableImageError
from coloseek_services.runtime.sandbox import CrashError, Sandbox

_Decoded = TypeVar("_Decoded")


def decode_upload(sandbox: Sandbox, decoder: Callable[..., _Decoded], *arguments: object) -> _Decoded:
    """Users' files are decoded in a child process."""
    try:
        with sandbox.child() as child:
            return child.call(decoder, *arguments)
    except CrashError as crash:
        raise UnreadableImageError(f"the example's decoder {crash}") from None
