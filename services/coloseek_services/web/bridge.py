"""`POST /v1/METHOD` for every method of a service, passed on to the gRPC server in the name of the HTTP caller."""

import asyncio
import json
import re
from contextlib import AsyncExitStack
from functools import partial
from typing import Any

from aiohttp import web
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from coloseek.client.connection import Cancellation, Connection, current_cancellation
from coloseek.errors import DeadlineExceededError, InvalidInputError
from coloseek_engine.deadline import Deadline
from coloseek_services.runtime.access import RELAYED_HEADER
from coloseek_services.runtime.logs import REQUEST_ID_HEADER
from coloseek_services.web.bodies import from_json, received, to_json
from coloseek_services.web.guard import API_PREFIX

CONNECTION = web.AppKey("connection", Connection)
DEFAULT_TIMEOUT = 300.0

_FORWARDED = "authorization", REQUEST_ID_HEADER
_METADATA = re.compile(r"[ -~]{1,4096}")  # what gRPC can carry
_MAX_TIMEOUT = 86_400


def routes(service: ServiceDescriptor) -> list[web.RouteDef]:
    return [web.post(API_PREFIX + method.name, partial(_forward, method)) for method in service.methods]


async def _forward(method: MethodDescriptor, request: web.Request) -> web.Response:
    deadline = Deadline.after(_timeout(request))
    convert = partial(from_json, message=GetMessageClass(method.input_type)())
    async with AsyncExitStack() as held:
        try:
            async with asyncio.timeout(deadline.seconds_left()):
                message = await held.enter_async_context(received(request, convert))
        except TimeoutError:
            raise DeadlineExceededError("the time ran out before the body was read") from None
        reply = await call(request, method, message, deadline.seconds_left())
    return web.json_response(text=await asyncio.to_thread(lambda: json.dumps(to_json(reply))))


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
    headers.append((RELAYED_HEADER, "http"))
    cancellation = Cancellation()
    current_cancellation.set(cancellation)
    try:
        return await asyncio.to_thread(connection.call, stub, request, timeout, repeatable=False, headers=headers)
    finally:
        cancellation.cancel()


def _timeout(request: web.Request) -> float:
    try:
        seconds = float(request.query.get("timeout", DEFAULT_TIMEOUT))
    except ValueError:
        seconds = 0
    if not 0 < seconds <= _MAX_TIMEOUT:
        raise InvalidInputError(f"timeout is a number of seconds, above 0 and at most {_MAX_TIMEOUT:,}")
    return seconds
