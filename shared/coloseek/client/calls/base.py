"""What every group of a Client's methods works with."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from coloseek.client.connection import Connection
from coloseek.limits import MAX_BATCH_ITEMS
from coloseek.v1.query_service_pb2_grpc import QueryServiceStub
from coloseek.wire.values import text_to_wire

Item = TypeVar("Item")


class Calls:
    def __init__(self, connection: Connection, collection: str, timeout: float | None) -> None:
        self.collection = collection_name(collection)
        self._connection, self._call, self._timeout = connection, connection.call, timeout
        self._channel = connection.channel
        self._stub = QueryServiceStub(connection.channel)

    def _limit(self, timeout: float | None) -> float | None:
        return self._timeout if timeout is None else timeout


def collection_name(name: str) -> str:
    return text_to_wire(name, "a collection's name")


def batches(items: Iterable[Item], size: int = MAX_BATCH_ITEMS) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
