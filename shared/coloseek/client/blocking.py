"""The Python client of the query service. Its methods are in `calls`."""

import copy
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from coloseek.client.calls.base import collection_name
from coloseek.client.calls.duplicates import DuplicateCalls
from coloseek.client.calls.explaining import ExplainCalls
from coloseek.client.calls.exploring import ExploringCalls
from coloseek.client.calls.identifying import IdentifyCalls
from coloseek.client.calls.images import ImageCalls
from coloseek.client.calls.searching import SearchCalls
from coloseek.client.connection import Connection, PathLike, Tls
from coloseek.client.local import local_server


class Client(SearchCalls, IdentifyCalls, DuplicateCalls, ExplainCalls, ImageCalls, ExploringCalls):
    """Calls one collection of a server. It may be shared between threads; close it, or use it in a `with` block.

    A token is sent to another machine only over TLS, unless `tls` is False. A call may take `timeout` seconds.
    While the server restarts or is too busy, calls that are safe to repeat are tried for `retry_for` seconds.
    """

    def __init__(
        self,
        address: str = "localhost:50051",
        collection: str = "default",
        *,
        token: str | None = None,
        tls: Tls | bool | None = None,
        timeout: float | None = 300.0,
        retry_for: float = 60.0,
    ) -> None:
        connection = Connection(address, token, tls, retry_for)
        super().__init__(connection, collection, timeout)
        self._owner: Client | None = None
        self._resources = ExitStack()
        self._resources.callback(connection.channel.close)

    @classmethod
    def local(cls, data: PathLike, collection: str = "default", *, create: bool = True) -> Self:
        """Work on a data folder: through the server that runs on it, or else one that lasts as long as its clients."""
        with ExitStack() as resources:
            address = resources.enter_context(local_server(Path(data), create))
            client = cls(address, collection, timeout=None)
            resources.push(client._resources)
            client._resources = resources.pop_all()
        return client

    def using(self, collection: str) -> Self:
        """A client for another collection on the same connection, which stays this client's to close."""
        other = copy.copy(self)
        other.collection = collection_name(collection)
        other._resources = ExitStack()
        other._owner = self  # were it collected, its local server would stop
        return other

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
