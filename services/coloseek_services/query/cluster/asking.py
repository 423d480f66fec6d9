"""One question to the replicas that hold some shards. Where one fails or is slow, another is asked."""

import math
import queue
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import grpc
from grpc_status import rpc_status

from coloseek.errors import ColoSeekError, InvalidInputError, NotFoundError, PreconditionError, UnavailableError
from coloseek.v1.shard_service_pb2 import AskRequest, AskResponse
from coloseek.wire.errors import error_from_status
from coloseek_engine.deadline import Deadline
from coloseek_services.query.cluster.peers import Peer, Peers
from coloseek_services.runtime import logs

_LONGEST_CALL = 3600.0  # gRPC wants a finite timeout
_LOOK_SECONDS = 0.1  # between two looks for the caller
_HEDGE_SECONDS = 1.0
_HEDGE_SHARE = 1 / 3  # of the time left, if that is sooner
_FINAL = (InvalidInputError, NotFoundError, PreconditionError)  # another replica would say the same


@dataclass(eq=False, slots=True)
class _Call:
    peer: Peer
    shards: frozenset[int]
    future: Any
    hedge_at: float


class Asking:
    """Sends at once, so that the caller can do its own share before `answers`."""

    def __init__(self, peers: Peers, request: AskRequest, shards: Collection[int], ends: Deadline) -> None:
        self.missing = dict.fromkeys(shards, "no replica that holds it answers")  # with the cause
        self._request, self._ends = request, ends.within(_LONGEST_CALL)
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
        chosen, left = defaultdict[Peer, list[int]](list), self._ends.seconds_left()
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
