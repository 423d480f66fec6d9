"""`POST /v1/METHOD` for every method of a service, made from its descriptor."""

import asyncio
import json
from functools import partial

from aiohttp import web
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from coloseek.errors import InvalidInputError
from coloseek_services.web import upstream
from coloseek_services.web.bodies import from_json, read_object, to_json
from coloseek_services.web.guard import API_PREFIX

_MAX_TIMEOUT = 86_400


def routes(service: ServiceDescriptor) -> list[web.RouteDef]:
    return [web.post(API_PREFIX + method.name, partial(_forward, method)) for method in service.methods]


async def _forward(method: MethodDescriptor, request: web.Request) -> web.Response:
    timeout, body = _timeout(request), await read_object(request)
    message = await asyncio.to_thread(from_json, body, GetMessageClass(method.input_type)())
    reply = await upstream.call(request, method, message, timeout)
    return web.json_response(text=await asyncio.to_thread(lambda: json.dumps(to_json(reply))))


def _timeout(request: web.Request) -> float:
    try:
        seconds = float(request.query.get("timeout", upstream.DEFAULT_TIMEOUT))
    except ValueError:
        seconds = 0
    if not 0 < seconds <= _MAX_TIMEOUT:
        raise InvalidInputError(f"timeout is a number of seconds, above 0 and at most {_MAX_TIMEOUT:,}")
    return seconds
