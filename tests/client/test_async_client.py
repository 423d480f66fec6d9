import asyncio
import inspect

import pytest

from coloseek import AsyncClient, Client, errors, like
from tests.imaging.formats import save
from tests.imaging.gallery import PART, jpeg, photo


def test_every_method_has_its_asyncio_form():
    for name, method in inspect.getmembers(Client, callable):
        if not name.startswith("_"):
            assert hasattr(AsyncClient, name), f"add {name} to AsyncClient"
            assert inspect.isgeneratorfunction(method) == inspect.isasyncgenfunction(getattr(AsyncClient, name)), name
    blocking, awaited = (dict(inspect.signature(kind).parameters) for kind in (Client, AsyncClient))
    del awaited["max_calls"]
    assert awaited == blocking


def test_both_forms_agree(server, client):
    queries = [like(jpeg(number), box=PART) for number in range(3)]

    async def use():
        async with AsyncClient(server, max_calls=2) as root:
            async with root.using(client.collection) as other:
                await other.add({str(number): jpeg(number) for number in range(3)})
                await other.wait(settled=True)
                results = await asyncio.gather(*map(other.search, queries))
                listed = [image async for image in other.list_images()]
            with pytest.raises(errors.NotFoundError):
                await root.using("absent").describe()
        return results, listed

    results, listed = asyncio.run(use())
    assert [result.hits[0].image_id for result in results] == ["0", "1", "2"]
    assert [result.hits for result in results] == [client.search(query).hits for query in queries]
    assert listed == list(client.list_images())


def test_a_cancelled_import_drops_its_call_and_sends_no_more(client, relay):
    relay.hold = {"AddImages"}

    async def use():
        async with AsyncClient(relay.address, client.collection, max_calls=1) as distant:
            task = asyncio.create_task(distant.add(dict.fromkeys(map(str, range(300)), save(photo(0)[:1, :1]))))
            assert await asyncio.to_thread(relay.holding.wait, 120)
            task.cancel()
            assert await asyncio.to_thread(relay.given_up.wait, 120)
            await distant.drop_collection(client.collection)  # on the one thread, so the import has ended
            assert task.cancelled()

    asyncio.run(use())
    assert relay.calls["AddImages"] == 1


def test_a_slow_call_holds_up_no_other_and_ends_with_the_client(relay):
    relay.hold = {"ListCollections"}

    async def use():
        async with AsyncClient(relay.address) as distant:
            slow = asyncio.create_task(distant.list_collections())
            assert await asyncio.to_thread(relay.holding.wait, 120)
            await distant.list_collections()
            assert not slow.done()
        with pytest.raises(asyncio.CancelledError):
            await slow

    asyncio.run(use())


def test_a_data_folder(tmp_path):
    async def use():
        async with AsyncClient.local(tmp_path, "shop") as local:
            await local.create_collection("shop")
            return await local.describe()

    assert asyncio.run(use()).name == "shop"
