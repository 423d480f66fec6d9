"""The gRPC server behind the HTTP face, called from the event loop in the name of each HTTP caller."""

import asyncio
import re
from typing import Any

from aiohttp import web
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from coloseek.client.cancellation import Cancellation, current_cancellation
from coloseek.client.connection import Connection
from coloseek_services.runtime.logs import REQUEST_ID_HEADER

CONNECTION = web.AppKey("connection", Connection)
DEFAULT_TIMEOUT = 300.0

_FORWARDED = "authorization", REQUEST_ID_HEADER
_METADATA = re.compile(r"[ -~]{1,4096}")  # what gRPC can carry


async def call(
    caller: web.Request, method: MethodDescriptor, request: Message, timeout: float = DEFAULT_TIMEOUT
) -> Any:
    """When the caller hangs up, the call is cancelled too."""
    connection = caller.app[CONNECTION]
    stub = connection.channel.unary_unary(
        f"/{method.containing_service.full_name}/{method.name}",
        type(request).SerializeToString,
        GetMessageClass(method.output_type).FromString,
    )
    headers = [(name, caller.headers[name]) for name in _FORWARDED if _METADATA.fullmatch(caller.headers.get(name, ""))]
    cancellation = Cancellation()
    current_cancellation.set(cancellation)
    try:
        return await asyncio.to_thread(connection.call, stub, request, timeout, repeatable=False, headers=headers)
    finally:
        cancellation.cancel()
