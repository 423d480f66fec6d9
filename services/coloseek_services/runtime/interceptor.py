"""What surrounds every call: its token is checked, its errors become statuses, and it is counted."""

import logging
import time
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

import grpc
from grpc_status import rpc_status

from coloseek.errors import ColoSeekError
from coloseek.wire import DEFAULT_COLLECTION, error_to_status
from coloseek_services.runtime import metrics
from coloseek_services.runtime.access import Access, Grant, Role, current_grant

_OPEN_PREFIX = "/grpc.health.v1.Health/"  # probes carry no token
_log = logging.getLogger(__name__)


class Interceptor(grpc.ServerInterceptor):
    """`roles` gives the role that each of ColoSeek's methods needs, by its full path."""

    def __init__(self, access: Access, roles: Mapping[str, Role]) -> None:
        self._access, self._roles = access, roles

    def intercept_service(self, continuation: Callable[[Any], Any], handler_call_details: Any) -> Any:
        path, handler = handler_call_details.method, continuation(handler_call_details)
        if handler is None or path.startswith(_OPEN_PREFIX):
            return handler
        method = path.rpartition("/")[2]
        try:
            grant = self._access.authenticate(dict(handler_call_details.invocation_metadata).get("authorization", ""))
            if path not in self._roles:  # reflection
                return handler
            grant.require_role(self._roles[path])
        except ColoSeekError as error:
            return _refusal(method, error)
        return grpc.unary_unary_rpc_method_handler(
            lambda request, context: _answer(method, handler.unary_unary, grant, request, context),
            handler.request_deserializer,
            handler.response_serializer,
        )


def _refusal(method: str, error: ColoSeekError) -> Any:
    """A streaming handler, because it is called before the stranger's message has been read."""
    return grpc.stream_unary_rpc_method_handler(lambda _, context: _abort(method, error, context))


def _answer(
    method: str, behavior: Callable[..., Any], grant: Grant, request: Any, context: grpc.ServicerContext
) -> Any:
    started = time.monotonic()
    try:
        if hasattr(request, "collection"):
            grant.require_collection(request.collection or DEFAULT_COLLECTION)
        current_grant.set(grant)
        response = behavior(request, context)
    except ColoSeekError as error:
        _abort(method, error, context)
    except Exception:
        _log.exception("%s failed", method)
        _abort(method, ColoSeekError("internal error; the server's log has the details"), context)
    finally:
        metrics.CALL_SECONDS.labels(method).observe(time.monotonic() - started)
    metrics.CALLS.labels(method, "OK").inc()
    return response


def _abort(method: str, error: ColoSeekError, context: grpc.ServicerContext) -> NoReturn:
    metrics.CALLS.labels(method, error.code).inc()
    context.abort_with_status(rpc_status.to_status(error_to_status(error)))
