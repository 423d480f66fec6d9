"""The gRPC server behind the HTTP face, called from the event loop with each caller's own token."""

import asyncio
from typing import Any

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from coloseek.cancellation import Cancellation, current_cancellation
from coloseek.connection import Connection
from coloseek_services.runtime.access import Access

DEFAULT_TIMEOUT = 300.0


class Upstream:
    """`access` is the one that the server at `address` applies."""

    def __init__(self, address: str, access: Access) -> None:
        self._address, self._access = address, access
        self._connections: dict[str | None, Connection] = {}

    def connection(self, authorization: str) -> Connection:
        """Refuses strangers, before their body is read. Roles and collections are for the server to check."""
        self._access.authenticate(authorization)
        token = None if self._access.grants is None else authorization.partition(" ")[2].strip()
        if token not in self._connections:
            self._connections[token] = Connection(self._address, token, tls=False, retry_for=0)
        return self._connections[token]

    def close(self) -> None:
        for connection in self._connections.values():
            connection.channel.close()


async def call(
    connection: Connection, method: MethodDescriptor, request: Message, timeout: float = DEFAULT_TIMEOUT
) -> Any:
    """When the HTTP client hangs up, the call is cancelled too."""
    stub = connection.channel.unary_unary(
        f"/{method.containing_service.full_name}/{method.name}",
        type(request).SerializeToString,
        GetMessageClass(method.output_type).FromString,
    )
    cancellation = Cancellation()
    current_cancellation.set(cancellation)
    try:
        return await asyncio.to_thread(connection.call, stub, request, timeout, repeatable=False)
    finally:
        cancellation.cancel()
