"""Request bodies as JSON objects, and protobuf's JSON mapping in both directions."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from aiohttp import web
from google.protobuf import json_format
from google.protobuf.message import Message

from coloseek.errors import InvalidInputError
from coloseek.limits import MIB
from coloseek_services.runtime.budget import FREE_BYTES, STALL_SECONDS, Budget, arrival_seconds

MAX_BODY_BYTES = 96 * MIB  # in base64, that holds 72 MiB of images
_COPIES = 2  # the message and what gRPC makes of it, each smaller than its base64
_LOOK_SECONDS = 0.02
_EXCERPT = 300  # protobuf's messages quote the value that they refuse

AnyMessage = TypeVar("AnyMessage", bound=Message)
_Value = TypeVar("_Value")


@dataclass(frozen=True, slots=True)
class Room:
    budget: Budget
    converter: Executor  # of one thread: converting takes several times a body's size, and holds the GIL anyway


ROOM = web.AppKey("room", Room)


@asynccontextmanager
async def received(request: web.Request, convert: Callable[[dict[str, Any]], _Value]) -> AsyncIterator[_Value]:
    """What `convert` makes of the body's JSON object. A large body waits unread for memory, and has it for the block.

    A form on another site cannot send this content type, which is one more reason to demand it.
    """
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="send JSON, with the header Content-Type: application/json")
    _check_size(request.content_length or 0)
    body, room = bytearray(), request.app[ROOM]
    with ExitStack() as held:
        is_small = await _read(request, body, FREE_BYTES)
        if not is_small:
            amount = _COPIES * (request.content_length or MAX_BODY_BYTES)
            granted = held.enter_context(room.budget.line_for(amount).claim(amount))
            while not granted.is_set():
                await asyncio.sleep(_LOOK_SECONDS)
            await _read(request, body, MAX_BODY_BYTES)
            _check_size(len(body))
        converter = None if is_small else room.converter
        yield await asyncio.get_running_loop().run_in_executor(converter, lambda: convert(_parse(body)))


async def _read(request: web.Request, body: bytearray, limit: int) -> bool:
    """Reads on until the body ends, which it says, or is past the limit."""
    began = time.monotonic()
    try:
        while len(body) <= limit:
            seconds = min(STALL_SECONDS, began + arrival_seconds(len(body)) - time.monotonic())
            if not (chunk := await asyncio.wait_for(request.content.readany(), seconds)):
                return True
            body += chunk
    except TimeoutError:
        raise web.HTTPRequestTimeout(text=f"the upload stalled after {len(body):,} bytes") from None
    except (ConnectionError, web.RequestPayloadError) as error:
        raise InvalidInputError(f"the body is cut short: {error}") from None
    return False


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        text = f"{size:,} bytes in one request is over the limit of {MAX_BODY_BYTES:,}"
        raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, size, text=text)


def _parse(body: bytearray) -> dict[str, Any]:
    """Empties the body."""
    try:
        value = json.loads(body or b"{}")
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"the body is not JSON: {error}") from None
    body.clear()
    if not isinstance(value, dict):
        raise InvalidInputError("the body must be a JSON object")
    return value


def from_json(value: Any, message: AnyMessage) -> AnyMessage:
    if not isinstance(value, dict):
        raise InvalidInputError(f"a {message.DESCRIPTOR.name} is a JSON object")
    try:
        return json_format.ParseDict(value, message)
    except json_format.ParseError as error:
        raise InvalidInputError(" ".join(str(error).split())[:_EXCERPT]) from None


def to_json(message: Message) -> dict[str, Any]:
    """With zeros and empty lists, so that a caller needs no defaults of its own."""
    return json_format.MessageToDict(message, always_print_fields_with_no_presence=True)
