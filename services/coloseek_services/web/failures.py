"""Every failure as an HTTP status and one shape of JSON."""

import logging

from aiohttp import web
from aiohttp.typedefs import Handler

from coloseek.errors import ColoSeekError, InvalidInputError, LimitExceededError, NotFoundError

# As google/rpc/code.proto maps them.
_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}
_log = logging.getLogger(__name__)


@web.middleware
async def as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ColoSeekError as error:
        return _reply(error, _STATUSES.get(error.code, 500))
    except (web.HTTPNotFound, web.HTTPForbidden):  # the second is for a folder of static files
        return _reply(NotFoundError("there is no such path; docs/http.md lists them"), 404)
    except web.HTTPClientError as refusal:
        kind = LimitExceededError if refusal.status == 413 else InvalidInputError
        reply = _reply(kind(refusal.text), refusal.status)
        if refusal.status == 408:
            reply.force_close()
        if allowed := refusal.headers.get("Allow"):
            reply.headers["Allow"] = allowed
        return reply
    except Exception:
        _log.exception("an HTTP request failed")
        return _reply(ColoSeekError("internal error; the server's log has the details"), 500)


def _reply(error: ColoSeekError, status: int) -> web.Response:
    body = {"error": {"code": status, "status": error.code, "reason": error.reason, "message": str(error)}}
    return web.json_response(body, status=status, headers=_HEADERS.get(status))
