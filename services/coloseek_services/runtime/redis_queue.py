"""The queue between processes: a Redis stream with one consumer group. All key names are here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import redis

from coloseek.errors import InvalidInputError, UnavailableError
from coloseek_services.runtime.queue import DEAD_LETTERS_KEPT, Delivery

_GROUP = "workers"
_CONSUMER = "any"  # leases go by idle time, and Redis would remember the name of every pod that ever ran
_SOCKET_SECONDS = 5  # must exceed the longest blocking read
# A marker keeps a job from being queued twice. It expires in case Redis loses the stream but not the marker.
_MARKER_LEASES = 30
# Redis refuses a script with this first line wherever it refuses writes, so a queue that takes no job raises an alert.
_DEPTH = "#!lua\nreturn redis.call('XLEN', KEYS[1])"
_REPLY_OPTIONS = ("protocol", "decode_responses", "legacy_responses")  # of a URL that the host shares with us
_PUT = """
for i = 2, #KEYS do
    if redis.call('SET', KEYS[i], '', 'NX', 'PX', ARGV[1]) then
        redis.call('XADD', KEYS[1], '*', 'job', ARGV[i])
    end
end
"""


def connect(url: str) -> redis.Redis:
    """A client that connects on first use."""
    place, _, query = url.partition("?")
    options = [it for it in query.split("&") if it.partition("=")[0] not in _REPLY_OPTIONS]
    try:
        return redis.Redis.from_url(
            f"{place}?{'&'.join(options)}", socket_timeout=_SOCKET_SECONDS, socket_connect_timeout=_SOCKET_SECONDS
        )
    except ValueError:
        raise InvalidInputError(
            "the Redis URL must look like redis://HOST:PORT/0, rediss://... or unix://..."
        ) from None


class RedisQueue:
    def __init__(self, client: redis.Redis, name: str, lease: float) -> None:
        self.name, self.lease = name, lease
        self._redis: Any = client  # its own annotations do not tell the replies' types
        self._stream = f"coloseek:{{{name}}}:jobs"  # the braces keep a queue's keys in one cluster slot
        self._dead = f"coloseek:{{{name}}}:dead"
        self._lease_ms = round(lease * 1000)

    def put(self, jobs: Sequence[bytes]) -> None:
        keys = [self._stream, *map(self._marker, jobs)]
        with self._reachable():
            self._redis.eval(_PUT, len(keys), *keys, self._lease_ms * _MARKER_LEASES, *jobs)

    def take(self, timeout: float) -> Delivery | None:
        with self._reachable():
            try:
                return self._reclaim() or self._read(timeout)
            except redis.ResponseError as error:
                if not str(error).startswith(("NOGROUP", "UNBLOCKED")):
                    raise
            with suppress(redis.ResponseError):  # another worker was quicker
                self._redis.xgroup_create(self._stream, _GROUP, id="0", mkstream=True)
            return self._read(timeout)

    def heartbeat(self, delivery: Delivery) -> None:
        self._set_idle(delivery, 0)

    def acknowledge(self, delivery: Delivery) -> None:
        with self._reachable():
            self._removal(delivery).delete(self._marker(delivery.job)).execute()

    def hand_back(self, delivery: Delivery, delay: float) -> None:
        self._set_idle(delivery, max(0, self._lease_ms - round(delay * 1000)))

    def bury(self, delivery: Delivery, cause: str) -> None:
        with self._reachable():
            removal = self._removal(delivery).set(self._marker(delivery.job), "", px=self._lease_ms)
            removal.xadd(self._dead, {"job": delivery.job, "cause": cause}, maxlen=DEAD_LETTERS_KEPT).execute()

    def dead_letters(self) -> list[tuple[bytes, str]]:
        with self._reachable():
            return [(fields[b"job"], fields[b"cause"].decode()) for _, fields in self._redis.xrange(self._dead)]

    def depth(self) -> int:
        with self._reachable():
            return int(self._redis.eval(_DEPTH, 1, self._stream))

    def wake(self) -> None:
        """Blocking reads are short, and run out by themselves."""

    def _marker(self, job: bytes) -> str:
        return f"coloseek:{{{self.name}}}:queued:{job.hex()}"

    def _reclaim(self) -> Delivery | None:
        for stale in self._redis.xpending_range(self._stream, _GROUP, "-", "+", 1, idle=self._lease_ms):
            receipts = [stale["message_id"]]
            for receipt, fields in self._redis.xclaim(self._stream, _GROUP, _CONSUMER, self._lease_ms, receipts):
                return Delivery(fields[b"job"], receipt.decode(), stale["times_delivered"] + 1)
        return None

    def _read(self, timeout: float) -> Delivery | None:
        block = max(1, round(min(timeout, _SOCKET_SECONDS / 2) * 1000))
        for _, [(receipt, fields)] in self._redis.xreadgroup(_GROUP, _CONSUMER, {self._stream: ">"}, 1, block):
            return Delivery(fields[b"job"], receipt.decode(), 1)
        return None

    def _set_idle(self, delivery: Delivery, idle_ms: int) -> None:
        with self._reachable():
            self._redis.xclaim(self._stream, _GROUP, _CONSUMER, 0, [delivery.receipt], idle=idle_ms, justid=True)

    def _removal(self, delivery: Delivery) -> Any:
        return self._redis.pipeline().xack(self._stream, _GROUP, delivery.receipt).xdel(self._stream, delivery.receipt)

    @contextmanager
    def _reachable(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            if isinstance(error, redis.ResponseError):  # after a failover, only a new connection finds the new primary
                self._redis.connection_pool.disconnect(inuse_connections=False)
            raise UnavailableError(f"Redis is unavailable: {error}") from error
