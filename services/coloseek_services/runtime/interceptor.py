"""What surrounds every call: its token is checked, its errors become statuses, and it is counted and logged."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import grpc
from grpc_status import rpc_status

from coloseek.errors import ColoSeekError
from coloseek.wire import DEFAULT_COLLECTION, error_to_status
from coloseek_services.runtime import logs, metrics
from coloseek_services.runtime.access import Access, Grant, Role, current_grant

_OPEN_PREFIX = "/grpc.health.v1.Health/"  # probes carry no token
_HEARTBEAT = "Introduce"  # every replica asks every other each second, which would flood the log
_log = logging.getLogger(__name__)


class Interceptor(grpc.ServerInterceptor):
    """`roles` gives the role that each of ColoSeek's methods needs, by its full path."""

    def __init__(self, access: Access, roles: Mapping[str, Role]) -> None:
        self._access, self._roles = access, roles

    def intercept_service(self, continuation: Callable[[Any], Any], handler_call_details: Any) -> Any:
        path, handler = handler_call_details.method, continuation(handler_call_details)
        if handler is None or path.startswith(_OPEN_PREFIX):
            return handler
        headers = dict(handler_call_details.invocation_metadata)
        call = _Call(path.rpartition("/")[2], headers.get(logs.REQUEST_ID_HEADER, ""))
        try:
            grant = self._access.authenticate(headers.get("authorization", ""))
            if path not in self._roles:  # reflection
                return handler
            grant.require_role(self._roles[path])
        except ColoSeekError as error:
            return _refusal(call, error)
        return grpc.unary_unary_rpc_method_handler(
            lambda request, context: _answer(call, handler.unary_unary, grant, request, context),
            handler.request_deserializer,
            handler.response_serializer,
        )


@dataclass(frozen=True, slots=True)
class _Call:
    method: str
    offered_id: str


def _refusal(call: _Call, error: ColoSeekError) -> Any:
    """A streaming handler, because it is called before the stranger's message has been read."""

    def refuse(_: Any, context: grpc.ServicerContext) -> NoReturn:
        logs.begin_request(call.offered_id)
        _record(call, error.code, 0)
        _abort(error, context)

    return grpc.stream_unary_rpc_method_handler(refuse)


def _answer(
    call: _Call, behavior: Callable[..., Any], grant: Grant, request: Any, context: grpc.ServicerContext
) -> Any:
    started, code = time.monotonic(), "OK"
    request_id = logs.begin_request(call.offered_id, getattr(request, "request_id", ""))
    try:
        if hasattr(request, "collection"):
            grant.require_collection(request.collection or DEFAULT_COLLECTION)
        current_grant.set(grant)
        context.set_trailing_metadata(((logs.REQUEST_ID_HEADER, request_id),))
        return behavior(request, context)
    except ColoSeekError as error:
        code = error.code
        _abort(error, context)
    except Exception:
        code = ColoSeekError.code
        _log.exception("%s failed in request %s", call.method, request_id)
        _abort(ColoSeekError(f"internal error; the server's log has the details under {request_id}"), context)
    finally:
        seconds = time.monotonic() - started
        metrics.CALL_SECONDS.labels(call.method).observe(seconds)
        _record(call, code, seconds)


def _record(call: _Call, code: str, seconds: float) -> None:
    metrics.CALLS.labels(call.method, code).inc()
    if (call.method, code) != (_HEARTBEAT, "OK"):
        logs.trail(f"{call.method}: {code}", method=call.method, code=code, seconds=round(seconds, 4))


def _abort(error: ColoSeekError, context: grpc.ServicerContext) -> NoReturn:
    status = rpc_status.to_status(error_to_status(error))
    context.set_trailing_metadata((*status.trailing_metadata, (logs.REQUEST_ID_HEADER, logs.request_id())))
    context.abort(status.code, status.details)
