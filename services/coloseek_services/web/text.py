"""`POST /v1/text/parse` and `/v1/text/format`: query text to a Query, and back. Also `/leaves.js`.

The files that a text names come with the request. The server opens none.
"""

import base64
import json
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from aiohttp import web

from coloseek.errors import InvalidInputError
from coloseek.query.phrasing import phrase
from coloseek.query.registry import LEAVES
from coloseek.query.text import parse
from coloseek.query.tree import Query
from coloseek.v1 import query_pb2
from coloseek.wire.conditions import where_to_wire
from coloseek.wire.records import from_wire
from coloseek.wire.searches import query_to_wire
from coloseek.wire.values import text_to_wire
from coloseek_services.web.bodies import from_json, received, to_json
from coloseek_services.web.guard import API_PREFIX

Json = dict[str, Any]


def routes() -> list[web.RouteDef]:
    return [
        web.post(API_PREFIX + "text/parse", partial(_answer, _parse)),
        web.post(API_PREFIX + "text/format", partial(_answer, _format)),
        web.get("/leaves.js", _leaves),
    ]


async def _leaves(_: web.Request) -> web.Response:
    """The workbench's module of traits, by each leaf's name in JSON."""
    fields = query_pb2.Query.DESCRIPTOR.fields_by_name
    traits = {fields[leaf.kind].json_name: asdict(leaf.traits) for leaf in LEAVES}
    return web.Response(text=f"export const LEAVES = {json.dumps(traits)};", content_type="text/javascript")


async def _answer(convert: Callable[[Json], Json], request: web.Request) -> web.Response:
    async with received(request, convert) as reply:
        return web.json_response(reply)


def _parse(body: Json) -> Json:
    """The reply's fields are those of a SearchRequest."""
    _check_fields(body, "query", "where", "files")
    files, reply = _files(body), Json()

    def file(name: str) -> bytes:
        if name not in files:
            raise InvalidInputError(f'no file {name!r:.80} came with the text; name a stored image by stored("ID")')
        return files[name]

    if "query" in body:
        reply["query"] = to_json(query_to_wire(parse(text_to_wire(body["query"], "query"), file)))
    if "where" in body:
        reply["where"] = [to_json(condition) for condition in where_to_wire(text_to_wire(body["where"], "where"))]
    return reply


def _format(body: Json) -> Json:
    _check_fields(body, "query", "files")
    names = {data: name for name, data in _files(body).items()}

    def name(data: bytes) -> str:
        if data not in names:
            raise InvalidInputError("text names its pictures, so `files` must hold each one that the query does")
        return names[data]

    return {"query": phrase(from_wire(from_json(body.get("query", {}), query_pb2.Query()), Query), name)}


def _check_fields(body: Json, *known: str) -> None:
    if unknown := [key for key in body if key not in known]:
        raise InvalidInputError(f"there is no field {unknown[0]!r:.60}; there are {', '.join(known)}")


def _files(body: Json) -> dict[str, bytes]:
    try:
        return {name: base64.b64decode(data, validate=True) for name, data in body.get("files", {}).items()}
    except (AttributeError, TypeError, ValueError):
        raise InvalidInputError("files maps each name to the file's bytes in base64") from None
