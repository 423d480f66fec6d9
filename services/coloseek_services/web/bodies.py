"""Request bodies as JSON objects, and protobuf's JSON mapping in both directions."""

import asyncio
import json
from typing import Any, TypeVar

from aiohttp import web
from google.protobuf import json_format
from google.protobuf.message import Message

from coloseek.errors import InvalidInputError
from coloseek.limits import MIB

MAX_BODY_BYTES = 96 * MIB  # in base64, that holds 72 MiB of images
_EXCERPT = 300  # protobuf's messages quote the value that they refuse

AnyMessage = TypeVar("AnyMessage", bound=Message)


async def read_object(request: web.Request) -> dict[str, Any]:
    """A form on another site cannot send this content type, which is one more reason to demand it."""
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="send JSON, with the header Content-Type: application/json")
    if (size := request.content_length or 0) > MAX_BODY_BYTES:
        text = f"{size:,} bytes in one request is over the limit of {MAX_BODY_BYTES:,}"
        raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, size, text=text)
    try:
        body = await asyncio.to_thread(json.loads, await request.read() or b"{}")
    except (ValueError, RecursionError, ConnectionError, web.RequestPayloadError) as error:
        raise InvalidInputError(f"the body is not JSON: {error}") from None
    if not isinstance(body, dict):
        raise InvalidInputError("the body must be a JSON object")
    return body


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
