"""The file store in a bucket, and its cache."""

import os
import random
import socket
import uuid
from pathlib import Path

import psutil
import pytest

from coloseek.errors import DataLossError, InvalidInputError, PreconditionError, UnavailableError
from coloseek.limits import MIB
from coloseek_services.runtime import bucket
from coloseek_services.runtime.bucket import BucketStore
from coloseek_services.runtime.disk_cache import DiskCache
from coloseek_services.runtime.files import FolderStore
from coloseek_services.runtime.settings import Settings
from coloseek_services.store.storage import open_storage
from deploy.servers import free_ports
from tests.services.backends import modest_provider, new_prefix


@pytest.fixture
def url(s3_server, monkeypatch):
    return new_prefix(s3_server, monkeypatch)


def new_name():
    return f"{uuid.uuid4().hex}.segment"


@pytest.mark.parametrize("size", [100, 9 * MIB])
def test_both_stores_keep_the_same_promise(tmp_path, places, size):
    store, name, content = open_storage(Settings(data=tmp_path, **places)).store, new_name(), random.randbytes(size)
    store.write(name, [content[:10], memoryview(content)[10:]])
    mapped = store.map(name)
    assert (store.read(name, 5, 20), store.read(name, size - 5, 20)) == (content[5:25], content[-5:])
    assert bytes(store.map_original(name)) == content
    for _ in range(2):
        store.delete(name)
    assert bytes(mapped) == content
    for use in (store.map, store.map_original, lambda name: store.read(name, 0, 1)):
        with pytest.raises(DataLossError, match="is missing"):
            use(name)


def test_a_mapped_file_holds_no_descriptor_and_is_unmapped_with_its_last_view(tmp_path):
    def is_held():
        return name in Path("/proc/self/maps").read_text(), any(name in it.path for it in psutil.Process().open_files())

    store, name = FolderStore(tmp_path), new_name()
    store.write(name, [b"content"])
    part = store.map(name)[3:]
    assert (bytes(part), part.readonly, is_held()) == (b"tent", True, (True, False))
    del part
    assert is_held() == (False, False)


def test_a_provider_that_is_slow_and_has_no_bulk_delete(url, s3_server, monkeypatch, tmp_path):
    """The upload takes longer than the silence after which a write is given up."""
    monkeypatch.setattr(bucket, "_WRITE_SECONDS", 0.2)
    with modest_provider(s3_server.port, 2 * MIB) as endpoint:
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        store, name, content = BucketStore(url, DiskCache(tmp_path, MIB)), new_name(), random.randbytes(MIB)
        store.create()
        store.write(name, [content])
        assert bytes(store.map_original(name)) == content
        store.delete(name)
        assert name not in store.names()


def test_a_file_cut_short_costs_only_the_records_beyond_the_cut(bench):
    blobs = bench.storage.save(bench.collection_id, {"copies": [b"a", b"b", b"c"]})["copies"]
    [path] = bench.files("copies")
    path.write_bytes(path.read_bytes()[: blobs[1].offset])
    assert [isinstance(it, DataLossError) for it in bench.storage.read_each(blobs)] == [False, True, True]
    with pytest.raises(DataLossError, match="cut short"):
        bench.storage.read(blobs[2])


def test_a_damaged_copy_in_the_cache_is_fetched_again(make_bench, url, tmp_path):
    bench = make_bench(files=url)
    name = bench.storage.save_one(bench.collection_id, "model", b"the model")
    bench.storage.map(name)
    cached = tmp_path / "cache" / name
    cached.write_bytes(cached.read_bytes().replace(b"model", b"muddl"))
    assert bench.storage.map(name) == b"the model" and b"the model" in cached.read_bytes()


def test_the_cache_keeps_its_bound_what_is_mapped_and_what_is_not_its_own(tmp_path):
    cache, names = DiskCache(tmp_path, 300), [new_name() for _ in range(5)]
    (tmp_path / "notes.txt").write_bytes(bytes(1000))
    held = cache.put(names[0], 100, [b"0" * 100])
    for age, name in enumerate(names[1:3]):
        cache.put(name, 100, [bytes(100)])
        os.utime(tmp_path / name, (0, (tmp_path / name).stat().st_mtime - 10 + age))
    os.utime(tmp_path / names[0], (0, 0))
    assert cache.get(names[1]) is not None
    cache.put(names[3], 100, [bytes(100)])
    assert {path.name for path in tmp_path.iterdir()} == {"notes.txt", names[0], names[1], names[3]}
    assert len(cache.put(names[4], 1000, [bytes(1000)])) == 1000
    assert {path.name for path in tmp_path.iterdir()} == {"notes.txt", names[0], names[4]}
    assert held == b"0" * 100


def test_a_download_that_breaks_off_leaves_nothing(tmp_path):
    def chunks():
        yield b"half"
        raise UnavailableError("away")

    with pytest.raises(UnavailableError):
        DiskCache(tmp_path, 300).put(new_name(), 8, chunks())
    assert not list(tmp_path.iterdir())


def test_a_bucket_that_is_gone_or_mistyped_is_not_taken_for_lost_files(make_bench, url, tmp_path, s3_server):
    bench = make_bench(files=url)
    bench.add({"a": 1})
    with pytest.raises(PreconditionError, match="mistyped"):
        open_storage(Settings(data=tmp_path, files=url + "x"))
    bucket = s3_server.client(url.rpartition("/")[2])
    kept = {it["path"]: bytes(bucket.get(it["path"]).bytes()) for page in bucket.list() for it in page}
    for name in kept:
        bucket.delete(name)
    with pytest.raises(UnavailableError, match="is not there"):
        bench.settle()
    for name, content in kept.items():
        bucket.put(name, content)
    bench.settle()
    assert bench.images()["a"].searchable


@pytest.mark.parametrize("fault", ["closed", "silent", "wrong key"])
def test_a_bucket_out_of_reach_is_unavailable_and_no_key_is_told(url, tmp_path, monkeypatch, fault):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        if port := {"closed": free_ports(1)[0], "silent": silent.getsockname()[1]}.get(fault):
            monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
        with pytest.raises(UnavailableError) as caught:
            BucketStore(url, DiskCache(tmp_path, 0)).read(new_name(), 0, 1)
    assert "hunter2" not in str(caught.value) and "\n" not in str(caught.value)


@pytest.mark.parametrize("wrong", ["s3://", "s3://key:hunter2@bucket/prefix", "s3://bucket/a?secret=hunter2"])
def test_a_malformed_url_is_refused_unquoted(url, tmp_path, wrong):
    with pytest.raises(InvalidInputError, match="must look like s3://BUCKET/PREFIX") as caught:
        BucketStore(wrong, DiskCache(tmp_path, 0))
    assert "hunter2" not in str(caught.value)
