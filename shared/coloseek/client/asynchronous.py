"""The client for asyncio. It runs Client's own methods on threads, since they read and split files as well as call."""

import asyncio
import contextvars
import copy
import functools
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from coloseek.client.blocking import Client
from coloseek.client.connection import Cancellation, PathLike, Tls, current_cancellation

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

MAX_CALLS = 32


def _awaitable(
    method: Callable[Concatenate[Client, Arguments], Result],
) -> Callable[Concatenate["AsyncClient", Arguments], Coroutine[Any, Any, Result]]:
    @functools.wraps(method)
    async def call(self: "AsyncClient", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return await self._run(lambda: method(self._client, *args, **kwargs))

    return call


def _iterable(
    method: Callable[Concatenate[Client, Arguments], Iterator[Result]], step: int = 1
) -> Callable[Concatenate["AsyncClient", Arguments], AsyncIterator[Result]]:
    """`step` items are taken on each trip to a thread."""

    @functools.wraps(method)
    async def call(self: "AsyncClient", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> AsyncIterator[Result]:
        remaining = method(self._client, *args, **kwargs)
        while items := await self._run(lambda: list(islice(remaining, step))):
            for item in items:
                yield item

    return call


class AsyncClient:
    """A Client whose methods are awaited. Cancelling a task cancels its call, its retries and its unsent batches.

    Up to `max_calls` calls run at a time, and the others wait their turn.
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
        max_calls: int = MAX_CALLS,
    ) -> None:
        self._own(Client(address, collection, token=token, tls=tls, timeout=timeout, retry_for=retry_for), max_calls)

    def _own(self, client: Client, max_calls: int) -> None:
        self._client = client
        self._threads = ThreadPoolExecutor(max_calls, "coloseek")
        self._running: set[Cancellation] = set()
        self._is_owner = True

    @classmethod
    @asynccontextmanager
    async def local(
        cls, data: PathLike, collection: str = "default", *, create: bool = True, max_calls: int = MAX_CALLS
    ) -> AsyncIterator[Self]:
        """As `Client.local`, for an `async with` block."""
        client = cls.__new__(cls)
        client._own(await asyncio.to_thread(Client.local, data, collection, create=create), max_calls)
        async with client:
            yield client

    @property
    def collection(self) -> str:
        return self._client.collection

    def using(self, collection: str) -> Self:
        """A client for another collection on the same connection and threads, which stay this client's to close."""
        other = copy.copy(self)
        other._client = self._client.using(collection)
        other._is_owner = False
        return other

    async def close(self) -> None:
        """Cancels the calls that have not finished."""
        if self._is_owner:
            self._threads.shutdown(wait=False, cancel_futures=True)
            for cancellation in self._running:
                cancellation.cancel()
            await asyncio.to_thread(self._client.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _run(self, work: Callable[[], Result]) -> Result:
        cancellation = Cancellation()
        context = contextvars.copy_context()
        context.run(current_cancellation.set, cancellation)
        self._running.add(cancellation)
        try:
            return await asyncio.wrap_future(self._threads.submit(context.run, work))
        finally:
            self._running.remove(cancellation)
            cancellation.cancel()

    search = _awaitable(Client.search)
    batch_search = _awaitable(Client.batch_search)
    score = _awaitable(Client.score)
    identify = _awaitable(Client.identify)
    duplicates = _awaitable(Client.duplicates)
    back_project = _awaitable(Client.back_project)
    inspect_image = _awaitable(Client.inspect_image)
    inspect_model = _awaitable(Client.inspect_model)
    add = _awaitable(Client.add)
    update = _awaitable(Client.update)
    delete = _awaitable(Client.delete)
    get = _awaitable(Client.get)
    list_images = _iterable(Client.list_images, step=100)
    wait = _awaitable(Client.wait)
    retry = _awaitable(Client.retry)
    verify = _awaitable(Client.verify)
    rebuild = _awaitable(Client.rebuild)
    describe = _awaitable(Client.describe)
    list_collections = _awaitable(Client.list_collections)
    create_collection = _awaitable(Client.create_collection)
    drop_collection = _awaitable(Client.drop_collection)
    set_alias = _awaitable(Client.set_alias)
    set_detail = _awaitable(Client.set_detail)
    set_network = _awaitable(Client.set_network)
    drop_alias = _awaitable(Client.drop_alias)
    reshard = _awaitable(Client.reshard)
    label = _awaitable(Client.label)
    list_labels = _awaitable(Client.list_labels)
    thumbnails = _awaitable(Client.thumbnails)
    get_palette = _awaitable(Client.get_palette)
    explain = _awaitable(Client.explain)
    advise = _awaitable(Client.advise)
    list_features = _awaitable(Client.list_features)
    add_feature = _awaitable(Client.add_feature)
    remove_feature = _awaitable(Client.remove_feature)
    declare_vector = _awaitable(Client.declare_vector)
    drop_vector = _awaitable(Client.drop_vector)
    set_vectors = _awaitable(Client.set_vectors)
    facets = _awaitable(Client.facets)
    overview = _awaitable(Client.overview)
    map_images = _awaitable(Client.map_images)
    spread_labels = _awaitable(Client.spread_labels)
    dictionary = _awaitable(Client.dictionary)
    compact = _awaitable(Client.compact)
