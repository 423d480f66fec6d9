"""What surrounds every call: it is admitted and received, its errors become statuses, and it is counted and logged."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn
from weakref import WeakValueDictionary

import grpc
from google.protobuf.message import DecodeError
from grpc_status import rpc_status

from coloseek.errors import ColoSeekError, InvalidInputError, ServerBusyError
from coloseek.limits import MAX_MESSAGE_BYTES, MIB, SIZE_HEADER
from coloseek.wire.collections import DEFAULT_COLLECTION
from coloseek.wire.errors import error_to_status
from coloseek_engine.deadline import Deadline
from coloseek_services.runtime import logs, metrics
from coloseek_services.runtime.access import RELAYED_HEADER, Access, Role, current_grant
from coloseek_services.runtime.budget import FREE_BYTES, AbandonedError, Budget, Line, arrival_seconds, current_deadline

_OPEN_PREFIX = "/grpc.health.v1.Health/"  # probes carry no token
_HEARTBEAT = "Introduce"  # every replica asks every other each second, which would flood the log
_COPIES = 3  # of a request, at the peak of its handling
_UNSIZED_AT_ONCE = 4  # from one host to one method
_UNSIZED_BYTES = 32 * MIB  # the size that such a request is given time for
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Method:
    role: Role
    places: threading.Semaphore  # for running calls; the methods of a service share them
    budget: Budget | None  # None for calls between replicas: the first has counted them, and two must not deadlock


class Interceptor(grpc.ServerInterceptor):
    """`methods` are ColoSeek's own, by their full paths."""

    def __init__(self, access: Access, methods: Mapping[str, Method]) -> None:
        self._access, self._methods = access, methods
        self._doors = WeakValueDictionary[tuple[str, str], Line]()
        self._lock = threading.Lock()

    def intercept_service(self, continuation: Callable[[Any], Any], handler_call_details: Any) -> Any:
        """Gives a streaming handler, because that is called before the message has been read."""
        path = handler_call_details.method
        handler = continuation(handler_call_details)
        if handler is None or path.startswith(_OPEN_PREFIX):
            return handler
        headers = dict(handler_call_details.invocation_metadata)
        if path not in self._methods:  # reflection
            try:
                self._access.authenticate(headers.get("authorization", ""))
                return handler
            except ColoSeekError:
                pass
        return grpc.stream_unary_rpc_method_handler(
            partial(self._answer, path, headers, handler), response_serializer=handler.response_serializer
        )

    def _answer(
        self, path: str, headers: Mapping[str, str], handler: Any, stream: Iterator[bytes], call: grpc.ServicerContext
    ) -> Any:
        offered_id = headers.get(logs.REQUEST_ID_HEADER, "")
        logs.begin_request(offered_id)
        current_deadline.set(Deadline.after(call.time_remaining(), call.is_active))
        with _recorded(path.rpartition("/")[2], call), ExitStack() as held:
            grant = self._access.authenticate(headers.get("authorization", ""), RELAYED_HEADER in headers)
            method = self._methods[path]
            grant.require_role(method.role)
            if not method.places.acquire(blocking=False):
                raise ServerBusyError("the server is busy with other calls; try again shortly")
            held.callback(method.places.release)
            request = _parsed(handler, self._receive(path, headers.get(SIZE_HEADER, ""), stream, call, held))
            request_id = logs.begin_request(offered_id, getattr(request, "request_id", ""))
            if hasattr(request, "collection"):
                grant.require_collection(request.collection or DEFAULT_COLLECTION)
            current_grant.set(grant)
            call.set_trailing_metadata(((logs.REQUEST_ID_HEADER, request_id),))
            try:
                return handler.unary_unary(request, call)
            finally:
                del request  # before its memory is given to another

    def _receive(
        self, path: str, size: str, stream: Iterator[bytes], call: grpc.ServicerContext, held: ExitStack
    ) -> bytes:
        """A request that states its size waits unread for its memory. Others are read a few at a time."""
        if not (budget := self._methods[path].budget):
            return _message(stream, call, None)

        def take(amount: int) -> None:
            if amount > FREE_BYTES:
                held.enter_context(budget.line_for(_COPIES * amount).holding(_COPIES * amount))

        if size.isdecimal() and len(size) < 12:
            take(stated := min(int(size), MAX_MESSAGE_BYTES))
            message = _message(stream, call, arrival_seconds(stated) if stated > FREE_BYTES else None)
            if len(message) > stated:
                raise InvalidInputError(f"the request has {len(message):,} bytes, but {SIZE_HEADER} says {stated:,}")
            return message
        with self._lock:
            door = self._doors.setdefault((path, call.peer().rpartition(":")[0]), Line(_UNSIZED_AT_ONCE))
        with door.holding(1):
            message = _message(stream, call, arrival_seconds(_UNSIZED_BYTES))
            take(len(message))
        return message


def _message(stream: Iterator[bytes], call: grpc.ServicerContext, seconds: float | None) -> bytes:
    """gRPC shows no progress, so a stalled upload is known only by the time that all of it takes."""
    cut = threading.Timer(seconds or 0, call.cancel)
    if seconds:
        cut.start()
    try:
        return next(stream)
    except (grpc.RpcError, StopIteration):
        if call.is_active():
            raise InvalidInputError("the call has no request") from None
        raise AbandonedError from None
    finally:
        cut.cancel()


def _parsed(handler: Any, message: bytes) -> Any:
    try:
        return handler.request_deserializer(message)
    except DecodeError as error:
        raise InvalidInputError(f"the request cannot be read: {error}") from None


@contextmanager
def _recorded(method: str, call: grpc.ServicerContext) -> Iterator[None]:
    started, code = time.monotonic(), "OK"
    try:
        yield
    except AbandonedError:
        code = "CANCELLED"
        call.abort(grpc.StatusCode.DEADLINE_EXCEEDED, "the time ran out")
    except ColoSeekError as error:
        code = error.code
        _abort(error, call)
    except Exception:
        code = ColoSeekError.code
        request_id = logs.request_id()
        _log.exception("%s failed in request %s", method, request_id)
        _abort(ColoSeekError(f"internal error; the server's log has the details under {request_id}"), call)
    finally:
        seconds = time.monotonic() - started
        metrics.CALL_SECONDS.labels(method).observe(seconds)
        metrics.CALLS.labels(method, code).inc()
        if (method, code) != (_HEARTBEAT, "OK"):
            logs.trail(f"{method}: {code}", method=method, code=code, seconds=round(seconds, 4))


def _abort(error: ColoSeekError, call: grpc.ServicerContext) -> NoReturn:
    status = rpc_status.to_status(error_to_status(error))
    call.set_trailing_metadata((*status.trailing_metadata, (logs.REQUEST_ID_HEADER, logs.request_id())))
    call.abort(status.code, status.details)
