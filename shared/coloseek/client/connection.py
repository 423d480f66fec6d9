"""The gRPC channel under a Client: TLS, the token, retries, cancelling, and errors as `coloseek.errors`."""

import ipaddress
import logging
import math
import os
import random
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import grpc
from google.protobuf.message import Message
from google.rpc import status_pb2
from grpc_status import rpc_status

from coloseek.errors import (
    BacklogFullError,
    ColoSeekError,
    DeadlineExceededError,
    InvalidInputError,
    PreconditionError,
    ServerBusyError,
    UnavailableError,
    UpgradingError,
)
from coloseek.limits import MAX_MESSAGE_BYTES, SIZE_HEADER
from coloseek.wire.errors import error_from_status

Request = TypeVar("Request", bound=Message)
Reply = TypeVar("Reply")
PathLike = str | os.PathLike[str]

_FIRST_CONTACT_SECONDS = 1.0  # a server that was never there is more likely a wrong address than a restart
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0
_BACKLOG_PATIENCE = 10  # a backlog falls only when thousands of images have been indexed, which can take minutes
# A frozen or vanished server is dropped after 20 s at most, and its calls go to the others.
KEEPALIVE_OPTIONS = [
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
]
_PASSING = (UnavailableError, BacklogFullError, ServerBusyError)
_REPORT_SECONDS = 5.0
_log = logging.getLogger("coloseek")


@dataclass(frozen=True)
class Tls:
    """PEM files: `ca` signs the server's certificate (else the usual roots do); `cert` and `key` are for mutual TLS."""

    ca: PathLike | None = None
    cert: PathLike | None = None
    key: PathLike | None = None


class Cancellation:
    """How a cancelled asyncio task stops its blocking call: it interrupts the running step and refuses later ones."""

    def __init__(self) -> None:
        self._cancelled = threading.Event()
        self._interrupt: Callable[[], object] | None = None

    def cancel(self) -> None:
        self._cancelled.set()
        if interrupt := self._interrupt:
            interrupt()

    def sleep(self, seconds: float) -> None:
        if self._cancelled.wait(seconds):
            raise CancelledError

    def check(self) -> None:
        self.sleep(0)

    @contextmanager
    def interrupting(self, interrupt: Callable[[], object]) -> Iterator[None]:
        self._interrupt = interrupt
        if self._cancelled.is_set():  # it came while the step was being started
            interrupt()
        try:
            yield
        finally:
            self._interrupt = None


current_cancellation: ContextVar[Cancellation | None] = ContextVar("current_cancellation", default=None)


class Connection:
    def __init__(self, address: str, token: str | None, tls: Tls | bool | None, retry_for: float) -> None:
        self._address, self._retry_for, self._reached = address, retry_for, False
        self._reported_at = -math.inf
        self._headers = (("authorization", f"Bearer {_checked(token)}"),) if token else ()
        self._tls = choose_tls(address, token, tls)
        options = [
            ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
            ("grpc.enable_http_proxy", int(not _is_local(address))),
            ("grpc.lb_policy_name", "round_robin"),  # for a name with several addresses
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 1000),
            ("grpc.dns_min_time_between_resolutions_ms", 5000),
            *([] if address.startswith("unix:") else KEEPALIVE_OPTIONS),
        ]
        if self._tls:
            self.channel = grpc.secure_channel(address, _credentials(self._tls), options)
        else:
            self.channel = grpc.insecure_channel(address, options)

    def call(
        self,
        method: "grpc.UnaryUnaryMultiCallable[Request, Reply]",
        request: Request,
        timeout: float | None,
        *,
        repeatable: bool = True,
        headers: Sequence[tuple[str, str]] = (),
    ) -> Reply:
        """Make a call. One that is harmless to repeat outlasts a restart, a busy spell or a full backlog.

        It waits for an upgrade, and logs how far that is, for as long as it advances.
        """
        start = since = time.monotonic()
        pause, progress = _FIRST_PAUSE, ""
        headers = (*headers, (SIZE_HEADER, str(request.ByteSize())))
        cancellation = current_cancellation.get()
        sleep = cancellation.sleep if cancellation else time.sleep
        while True:
            remaining = None if timeout is None else timeout - (time.monotonic() - start)
            try:
                reply = self._attempt(method, request, remaining, cancellation, (*self._headers, *headers))
            except grpc.RpcError as failure:
                error = self._translate(failure)
            else:
                self._reached = True
                return reply
            patience = self._retry_for if self._reached else min(self._retry_for, _FIRST_CONTACT_SECONDS)
            patience *= _BACKLOG_PATIENCE if isinstance(error, BacklogFullError | UpgradingError) else 1
            now = time.monotonic()
            if isinstance(error, UpgradingError) and str(error) != progress:
                since, progress = now, str(error)
                self._report(progress)
            out_of_time = now + pause > min(since + patience, start + (timeout or math.inf))
            if out_of_time or not repeatable or not isinstance(error, _PASSING):
                raise error
            sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _report(self, progress: str) -> None:
        if time.monotonic() > self._reported_at + _REPORT_SECONDS:
            self._reported_at = time.monotonic()
            _log.warning("Waiting: %s.", progress)

    def _attempt(
        self,
        method: "grpc.UnaryUnaryMultiCallable[Request, Reply]",
        request: Request,
        timeout: float | None,
        cancellation: Cancellation | None,
        headers: tuple[tuple[str, str], ...],
    ) -> Reply:
        if not cancellation:  # a plain call is cheaper than a future
            return method(request, timeout=timeout, metadata=headers)
        cancellation.check()
        call = method.future(request, timeout=timeout, metadata=headers)
        try:
            with cancellation.interrupting(call.cancel):
                return call.result()
        except grpc.FutureCancelledError:
            raise CancelledError from None

    def _translate(self, failure: grpc.RpcError) -> ColoSeekError:
        status = rpc_status.from_call(failure)  # type: ignore[arg-type]  # a failed call is also a grpc.Call
        if status:
            self._reached = True
            return error_from_status(status)
        code = failure.code()
        details = " ".join((failure.details() or "").split())
        if code == grpc.StatusCode.UNAVAILABLE:
            way = "with TLS" if self._tls else "without TLS"
            cause = re.sub(r".*last error: (\w+: )?(\S+: )?", "", details)  # gRPC repeats the code and the address
            return UnavailableError(f"cannot reach {self._address} {way}: {cause}")
        if code == grpc.StatusCode.UNIMPLEMENTED:
            hint = "in a cluster, call an indexing replica to compact, and a query replica for all else"
            return PreconditionError(f"{self._address} does not serve this call; {hint}")
        if code == grpc.StatusCode.DEADLINE_EXCEEDED:
            return DeadlineExceededError(f"{self._address} did not answer in time")
        return error_from_status(status_pb2.Status(code=code.value[0], message=f"{self._address}: {details}"))


def choose_tls(address: str, token: str | None, tls: Tls | bool | None) -> Tls | None:
    """A token leaves this machine unencrypted only if the caller says so."""
    if isinstance(tls, Tls):
        return tls
    wanted = bool(token) and not _is_local(address) if tls is None else tls
    return Tls() if wanted else None


def _is_local(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or address.startswith("unix:")


def _checked(token: str) -> str:
    """gRPC would refuse other characters with a message that quotes the token."""
    if not re.fullmatch(r"[!-~]+", token.strip()):
        raise InvalidInputError("a token holds only printable ASCII characters, without spaces")
    return token.strip()


def _credentials(tls: Tls) -> grpc.ChannelCredentials:
    if bool(tls.cert) != bool(tls.key):
        raise InvalidInputError("mutual TLS needs both the client's certificate and its key")
    try:
        ca, key, cert = (Path(file).read_bytes() if file else None for file in (tls.ca, tls.key, tls.cert))
    except OSError as error:
        raise InvalidInputError(f"cannot read {error.filename}: {error.strerror}") from None
    return grpc.ssl_channel_credentials(ca, key, cert)
