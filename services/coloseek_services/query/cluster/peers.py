"""The other query replicas: found by DNS, greeted every second, and asked about the shards that they hold."""

import logging
import math
import queue
import random
import socket
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import grpc
from grpc_status import rpc_status

from coloseek.client.connection import KEEPALIVE_OPTIONS
from coloseek.errors import ColoSeekError, InvalidInputError, NotFoundError, PreconditionError, UnavailableError
from coloseek.limits import MAX_MESSAGE_BYTES
from coloseek.v1.shard_service_pb2 import AskRequest, AskResponse, IntroduceRequest
from coloseek.v1.shard_service_pb2_grpc import ShardServiceStub
from coloseek.wire.errors import error_from_status
from coloseek_engine.deadline import Deadline
from coloseek_services.query.snapshots.groups import Group, own_group
from coloseek_services.runtime import logs
from coloseek_services.runtime.access import peer_headers
from coloseek_services.runtime.settings import Settings
from coloseek_services.runtime.tls import peer_credentials
from coloseek_services.runtime.worker import Stopping

_ROUND_SECONDS = 1.0
_PAUSE_SECONDS = 1.0
_GREETING_SECONDS = 30
_SILENT_ROUNDS = 5  # a replica that has not answered in so many is no longer waited for
_LONGEST_CALL = 3600.0  # gRPC wants a finite timeout
_LOOK_SECONDS = 0.1  # between two looks for the caller
_HEDGE_SECONDS = 1.0
_HEDGE_SHARE = 1 / 3  # of the time left, if that is sooner
_FINAL = (InvalidInputError, NotFoundError, PreconditionError)  # another replica would say the same
_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.enable_http_proxy", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    *KEEPALIVE_OPTIONS,
]
_log = logging.getLogger(__name__)


@dataclass(eq=False, slots=True)
class Peer:
    address: str
    stub: ShardServiceStub
    group: Group | None = None  # None until it has answered, and for this replica itself
    ready: bool = False
    cut_off: bool = False
    silent_rounds: int = 0
    trouble: str = ""
    greeting: Any = None  # the Introduce call that is under way

    @property
    def is_silent(self) -> bool:
        return self.silent_rounds >= _SILENT_ROUNDS


class Peers:
    def __init__(self, settings: Settings) -> None:
        self.instance = uuid.uuid4().hex
        self.group = own_group(settings)
        self._names = [_host_and_port(it.strip()) for it in (settings.peers or "").split(",") if it.strip()]
        self.headers = peer_headers(settings) if self._names else ()
        self._credentials = peer_credentials(settings) if self._names else None
        self._by_name: dict[tuple[str, int], dict[str, Peer]] = {}
        self._all: list[Peer] = []

    def holding(self, collection_id: int, shard: int) -> list[Peer]:
        """Those worth asking: the ready ones in random order, and then those that may have changed in this round."""
        found = [
            peer for peer in self._all if peer.group and peer.group.holds(collection_id, shard) and not peer.is_silent
        ]
        return sorted(found, key=lambda peer: (not peer.ready, peer.silent_rounds, peer.cut_off, random.random()))

    def coverage(self) -> float:
        """The share of the groups that have a ready replica."""
        ready = {peer.group for peer in self._all if peer.ready and peer.group and peer.group.of == self.group.of}
        return len(ready | {self.group}) / self.group.of

    def watch(self, stopping: Stopping) -> None:
        """Returns after the first round."""

        def run() -> None:
            while not stopping.wait(_PAUSE_SECONDS):
                self._call_round()

        if self._names:
            self._call_round()
            threading.Thread(target=run, name="peers", daemon=True).start()

    def _call_round(self) -> None:
        for name in self._names:
            self._resolve(name)
        self._all = [peer for peers in self._by_name.values() for peer in peers.values()]
        ends = time.monotonic() + _ROUND_SECONDS
        for peer in self._all:
            peer.greeting = peer.greeting or peer.stub.Introduce.future(
                IntroduceRequest(), _GREETING_SECONDS, self.headers
            )
        for peer in self._all:
            self._hear(peer, max(0, ends - time.monotonic()))

    def _hear(self, peer: Peer, seconds: float) -> None:
        """An answer that comes in a later round still counts, so a busy replica is not taken for a frozen one."""
        try:
            reply = peer.greeting.result(seconds)
        except grpc.FutureTimeoutError:
            peer.ready, peer.silent_rounds = False, peer.silent_rounds + 1
            _report(peer, "silence" if peer.is_silent else peer.trouble, "it is silent")
            return
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.DEADLINE_EXCEEDED:
                peer.silent_rounds = 0  # it costs nothing to try, and may be back before the next round
                _report(peer, error.code().name, error.details())
            peer.ready = False
        else:
            peer.group = None if reply.instance == self.instance else Group(reply.group, reply.groups)
            peer.ready, peer.cut_off, peer.silent_rounds, peer.trouble = reply.ready, reply.cut_off, 0, ""
        peer.greeting = None

    def _resolve(self, name: tuple[str, int]) -> None:
        """While DNS fails, the last addresses stand."""
        known = self._by_name.get(name, {})
        try:
            addresses = _addresses(*name)
        except OSError as error:
            _log.log(logging.DEBUG if name in self._by_name else logging.WARNING, "cannot find %s: %s", name[0], error)
            addresses = list(known)
        self._by_name[name] = {it: known.get(it) or self._connect(it, name[0]) for it in addresses}

    def _connect(self, address: str, host: str) -> Peer:
        if self._credentials:  # the certificate names the host, not its addresses
            options = [*_OPTIONS, ("grpc.ssl_target_name_override", host)]
            return Peer(address, ShardServiceStub(grpc.secure_channel(address, self._credentials, options)))
        return Peer(address, ShardServiceStub(grpc.insecure_channel(address, _OPTIONS)))


def _report(peer: Peer, trouble: str, details: str | None) -> None:
    if peer.trouble != trouble:
        _log.warning("the replica at %s does not answer: %s", peer.address, details)
    peer.trouble = trouble


def _addresses(host: str, port: int) -> Iterable[str]:
    found = {str(entry[4][0]) for entry in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)}
    return [f"[{it}]:{port}" if ":" in it else f"{it}:{port}" for it in sorted(found)]


def _host_and_port(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    labels = host.rstrip(".").split(".")
    if not (all(0 < len(it) < 64 for it in labels) and "/" not in host and port.isdecimal() and 0 < int(port) < 2**16):
        raise InvalidInputError(f"COLOSEEK_PEERS is a list of HOST:PORT, separated by commas; {text!r} is not one")
    return host.strip("[]"), int(port)


@dataclass(eq=False, slots=True)
class _Call:
    peer: Peer
    shards: frozenset[int]
    future: Any
    hedge_at: float


class Asking:
    """One question to the holders of some shards. Where one fails or is slow, another is asked.

    It sends at once, so that the caller can do its own share before `answers`.
    """

    def __init__(self, peers: Peers, request: AskRequest, shards: Collection[int], ends: Deadline) -> None:
        self.missing = dict.fromkeys(shards, "no replica that holds it answers")  # with the cause
        self._request = request
        self._ends = ends.within(_LONGEST_CALL)
        self._headers = (*peers.headers, (logs.REQUEST_ID_HEADER, logs.request_id()))
        self._untried = {shard: peers.holding(request.collection_id, shard) for shard in shards}
        self._running: list[_Call] = []
        self._ended = queue.SimpleQueue[_Call]()
        self._send(shards)

    def answers(self) -> list[AskResponse]:
        """Each shard is in one of them, or else in `missing`."""
        found = []
        while self.missing and self._running and self._ends.is_wanted():
            try:
                soonest = min(call.hedge_at for call in self._running) - time.monotonic()
                call = self._ended.get(timeout=min(max(soonest, 0), _LOOK_SECONDS))
            except queue.Empty:
                self._hedge()
                continue
            self._running.remove(call)
            if not call.shards <= self.missing.keys():  # another was quicker for some of them
                self._send(call.shards.difference(*(other.shards for other in self._running)))
            elif reply := self._reply(call):
                found.append(reply)
                self._overtake(call.shards)
        return found

    def close(self) -> None:
        for call in self._running:
            call.future.cancel()

    def _hedge(self) -> None:
        for call in list(self._running):
            if call.hedge_at <= time.monotonic():
                call.hedge_at = math.inf
                self._send(call.shards)
            elif call.peer.is_silent:  # the call may have no deadline
                call.future.cancel()

    def _reply(self, call: _Call) -> AskResponse | None:
        try:
            reply: AskResponse = call.future.result()
        except (grpc.RpcError, grpc.FutureCancelledError):
            error = _error(call)
            if isinstance(error, _FINAL):
                raise error from None
            self.missing |= dict.fromkeys(call.shards, f"{call.peer.address}: {error}")
            self._send(call.shards)
            return None
        return reply

    def _overtake(self, shards: frozenset[int]) -> None:
        """A replica that was overtaken is asked last until it answers the next round."""
        for shard in shards:
            del self.missing[shard]
        for call in self._running:
            if call.hedge_at == math.inf and call.shards <= shards:
                call.peer.ready = False

    def _send(self, shards: Iterable[int]) -> None:
        """One call to each replica, for all the shards that it holds."""
        chosen = defaultdict[Peer, list[int]](list)
        left = self._ends.seconds_left()
        for shard in shards:
            if shard in self.missing and (untried := self._untried[shard]) and left > 0:
                peer = next((it for it in untried if it in chosen), untried[0])
                untried.remove(peer)
                chosen[peer].append(shard)
        for peer, own in chosen.items():
            self._request.shards[:] = own
            future = peer.stub.Ask.future(self._request, left, self._headers)
            call = _Call(peer, frozenset(own), future, time.monotonic() + min(_HEDGE_SECONDS, _HEDGE_SHARE * left))
            self._running.append(call)
            future.add_done_callback(lambda _, call=call: self._ended.put(call))  # type: ignore[misc]


def _error(call: _Call) -> ColoSeekError:
    if call.future.code() in (grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED):
        return UnavailableError("it did not answer in time")
    if status := rpc_status.from_call(call.future):
        return error_from_status(status)
    call.peer.ready = False
    return UnavailableError("it cannot be reached")
