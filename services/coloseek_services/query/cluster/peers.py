"""The other query replicas: found by DNS, and asked every second who they are and whether they are ready."""

import logging
import random
import socket
import threading
import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import grpc

from coloseek.client.connection import KEEPALIVE_OPTIONS
from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_MESSAGE_BYTES
from coloseek.v1.shard_service_pb2 import IntroduceRequest
from coloseek.v1.shard_service_pb2_grpc import ShardServiceStub
from coloseek_services.query.snapshots.groups import Group, own_group
from coloseek_services.runtime.access import peer_headers
from coloseek_services.runtime.settings import Settings
from coloseek_services.runtime.tls import peer_credentials
from coloseek_services.runtime.worker import Stopping

_ROUND_SECONDS = 1.0
_PAUSE_SECONDS = 1.0
_GREETING_SECONDS = 30
_SILENT_ROUNDS = 5  # a replica that has not answered in so many is no longer waited for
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
        self.instance, self.group = uuid.uuid4().hex, own_group(settings)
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
