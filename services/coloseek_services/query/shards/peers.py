"""The other query replicas: found by DNS, and asked every second who they are and whether they are ready."""

import logging
import random
import socket
import threading
import uuid
from collections.abc import Iterable
from dataclasses import dataclass

import grpc

from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_MESSAGE_BYTES
from coloseek.v1.shard_service_pb2 import IntroduceRequest
from coloseek.v1.shard_service_pb2_grpc import ShardServiceStub
from coloseek_services.query.shards.groups import Group, own_group
from coloseek_services.runtime.access import peer_headers
from coloseek_services.runtime.settings import Settings
from coloseek_services.runtime.tls import peer_credentials
from coloseek_services.runtime.worker import Stopping

ROUND_SECONDS = 1.0
_SILENT_ROUNDS = 2  # a replica that has not answered in so many is no longer waited for
_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.enable_http_proxy", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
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
            while not stopping.wait(ROUND_SECONDS):
                self.call_round()

        if self._names:
            self.call_round()
            threading.Thread(target=run, name="peers", daemon=True).start()

    def call_round(self) -> None:
        for name in self._names:
            self._resolve(name)
        self._all = [peer for peers in self._by_name.values() for peer in peers.values()]
        request = IntroduceRequest()
        calls = [(it, it.stub.Introduce.future(request, ROUND_SECONDS, self.headers)) for it in self._all]
        for peer, call in calls:
            try:
                reply = call.result()
            except grpc.RpcError as error:
                # One that refuses the connection costs nothing to try, and may be back before the next round.
                silent = error.code() == grpc.StatusCode.DEADLINE_EXCEEDED
                peer.ready, peer.silent_rounds = False, peer.silent_rounds + 1 if silent else 0
                if peer.trouble != error.code().name:
                    _log.warning("the replica at %s does not answer: %s", peer.address, error.details())
                peer.trouble = error.code().name
            else:
                peer.group = None if reply.instance == self.instance else Group(reply.group, reply.groups)
                peer.ready, peer.cut_off, peer.silent_rounds, peer.trouble = reply.ready, reply.cut_off, 0, ""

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


def _addresses(host: str, port: int) -> Iterable[str]:
    found = {str(entry[4][0]) for entry in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)}
    return [f"[{it}]:{port}" if ":" in it else f"{it}:{port}" for it in sorted(found)]


def _host_and_port(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    labels = host.rstrip(".").split(".")
    if not (all(0 < len(it) < 64 for it in labels) and "/" not in host and port.isdecimal() and 0 < int(port) < 2**16):
        raise InvalidInputError(f"COLOSEEK_PEERS is a list of HOST:PORT, separated by commas; {text!r} is not one")
    return host.strip("[]"), int(port)
