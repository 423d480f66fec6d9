"""What only a database server can do to the catalog: run writers at once, restart, and go away."""

import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from coloseek.errors import AlreadyExistsError, InvalidInputError, PreconditionError, UnavailableError
from coloseek.v1 import query_service_pb2 as calls
from coloseek_services.catalog import collections, listing
from coloseek_services.catalog.database import FORMAT_VERSION, Catalog
from coloseek_services.catalog.dialects import parse_url
from coloseek_services.catalog.tables import State
from coloseek_services.extraction.job import MAX_ATTEMPTS
from coloseek_services.runtime.sandbox import Child
from coloseek_services.runtime.settings import Settings
from coloseek_services.store.storage import open_storage
from deploy.servers import free_ports
from tests.services.backends import new_database
from tests.services.processes import COMMAND, environment


def test_servers_refuse_an_empty_database_until_one_of_many_has_migrated_it(postgres, tmp_path):
    url = new_database(postgres, "template0")
    settings = Settings(catalog=url, files=str(tmp_path))
    with pytest.raises(PreconditionError, match="coloseek migrate"):
        open_storage(settings)
    pods = [subprocess.Popen([*COMMAND, "migrate"], env=environment(catalog=url)) for _ in range(3)]
    assert [pod.wait() for pod in pods] == [0, 0, 0]
    with closing(open_storage(settings).catalog) as catalog:
        assert catalog.format_version() == FORMAT_VERSION
    with pytest.raises(InvalidInputError, match="COLOSEEK_FILES"):
        open_storage(Settings(catalog=url))


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://coloseek:hunter2@127.0.0.1:{port}/postgres",
        "postgres://coloseek:hunter2@127.0.0.1:{closed}/postgres",
        "postgresql://coloseek:a@hunter2@127.0.0.1:{port}/postgres",
        "postgresql://coloseek:a@b/hunter2@127.0.0.1:{port}/postgres",
        "postgresql://coloseek:hunter2@127.0.0.1:{port}/postgres?colour=red",
        "mysql://coloseek:hunter2@127.0.0.1:{port}/postgres",
    ],
)
def test_a_wrong_url_is_one_line_without_the_password(postgres, url):
    with pytest.raises((UnavailableError, InvalidInputError)) as caught:
        Catalog(parse_url(url.format(port=postgres.port, closed=free_ports(1)[0]))).format_version()
    assert "hunter2" not in str(caught.value) and "\n" not in str(caught.value)


def test_ids_are_ordered_by_their_bytes_and_any_text_may_be_looked_for(bench):
    ids = sorted(["a", "B", "_z", "é", "a b", "a-a", "ab", "%", "{x,y}", "NULL", '"', "\\", "\U0001f600"])
    bench.add(dict.fromkeys(ids, b"?"))
    assert list(bench.images()) == ids
    with bench.storage.catalog.read() as db:
        wanted = [*ids, "a\0", *map(str, range(70_000))]  # past either database's limit on parameters
        assert list(listing.histories(db, bench.collection_id, wanted)) == ids
    after = bench.service.ListImages(calls.ListImagesRequest(page_token="a\0"), None).images
    assert [image.id for image in after] == ids[ids.index("a") + 1 :]
    assert not bench.service.ListImages(calls.ListImagesRequest(source="\0"), None).images
    assert not bench.delete("a\0").results[0].existed


def test_versions_commit_in_their_order_under_many_writers(make_bench, remote):
    bench, done = make_bench(**remote), threading.Event()
    key = bench.collection_id

    def watch():
        seen = []
        while not done.wait(0.002):
            with bench.storage.catalog.read() as db:
                now = listing.versions_in_state(db, key, State.UPLOADED, 1000)
                assert now[: len(seen)] == seen and collections.get(db, key).last_version == max(now, default=0)
            seen = now
        return seen

    with ThreadPoolExecutor(7) as pool:
        watcher = pool.submit(watch)
        try:
            replies = list(pool.map(lambda n: bench.add({"same": b"?"}, request_id=str(n // 2)), range(60)))
        finally:
            done.set()
    assert watcher.result() and replies[::2] == replies[1::2]
    assert bench.state().pending == len({reply.results[0].version for reply in replies}) == 30


def test_one_of_many_creates_a_collection(make_bench, remote):
    bench = make_bench(**remote)
    with ThreadPoolExecutor(6) as pool:
        request = calls.CreateCollectionRequest(collection="new")
        tries = [pool.submit(bench.service.CreateCollection, request, None) for _ in range(6)]
    assert sorted(isinstance(it.exception(), AlreadyExistsError) for it in tries) == [False] + [True] * 5


def test_workers_that_all_take_every_job_and_a_writer_never_trip_each_other(make_bench, remote):
    bench, written = make_bench(shards=2, **remote, grace_seconds=60), threading.Event()

    def work():
        while (written.is_set(), jobs := bench.due()) != (True, []):
            for job in jobs:
                bench.run(job)
            written.wait(0.01)

    with ThreadPoolExecutor(3) as pool:
        workers = [pool.submit(work) for _ in range(3)]
        try:
            for number in range(24):
                bench.add({str(number % 10): number})
                bench.delete(str((number + 3) % 10))
        finally:
            written.set()
    assert [worker.result() for worker in workers] == [None] * 3
    assert {key: bench.search(number)[0] for key, number in {"7": 17, "3": 23}.items()} == {"7": "7", "3": "3"}
    assert (sorted(bench.images()), bench.state().images, bench.verify().damage) == (list("0123789"), 7, [])


def test_a_dump_and_a_later_copy_of_the_bucket_restore_the_moment_of_the_dump(
    make_bench, remote, postgres, s3_server, tmp_path
):
    bench, dump = make_bench(**remote, grace_seconds=3600), tmp_path / "catalog.dump"
    bench.add({"a": 1, "b": 2})
    bench.settle()
    bench.add({"pending": 3})
    scores = bench.scores(1)
    subprocess.run([postgres.program("pg_dump"), "--format=custom", "--file", dump, remote["catalog"]], check=True)
    bench.delete("a")
    bench.rebuild()
    bench.settle()
    bench.clean()
    copy, url = s3_server.client("restored"), new_database(postgres, "template0")
    for file in [*bench.files(), bench.files()[0].with_name("coloseek-store")]:
        copy.put(file.name, file.read_bytes())
    subprocess.run([postgres.program("pg_restore"), "--no-owner", "--dbname", url, dump], check=True)
    restored = make_bench(tmp_path / "restored", shards=0, catalog=url, files=f"s3://{s3_server.BUCKET}/restored")
    assert (restored.scores(1), restored.verify().damage) == (scores, [])
    restored.add({"d": 4})
    restored.settle()
    assert [restored.search(number)[0] for number in (1, 3, 4)] == ["a", "pending", "d"]


def test_writes_are_refused_while_it_is_down_and_no_stale_connection_fails_after(make_bench, remote, postgres):
    bench = make_bench(**remote)
    bench.add({"a": 1})
    postgres.restart()
    bench.add({"b": 2})
    postgres.stop()
    try:
        with pytest.raises(UnavailableError, match="catalog is unavailable"):
            bench.add({"c": 3})
    finally:
        postgres.start()
    bench.settle()
    assert [image.id for image in bench.images().values() if image.searchable] == ["a", "b"]


def test_a_catalog_that_goes_away_whenever_an_image_is_decoded_does_not_blame_it(make_bench, monkeypatch):
    bench = make_bench()
    call, write, faults = Child.call, bench.storage.catalog.write, []

    def decode(*arguments, **options):
        faults.append(UnavailableError("away"))
        return call(*arguments, **options)

    def flaky_write():
        if faults:
            raise faults.pop()
        return write()

    bench.add({"a": 1})
    [job] = bench.due()
    with monkeypatch.context() as patch:
        patch.setattr(Child, "call", decode)
        patch.setattr(bench.storage.catalog, "write", flaky_write)
        for _ in range(MAX_ATTEMPTS + 1):
            with suppress(UnavailableError):
                bench.run(job)
    bench.settle()
    assert bench.images()["a"].searchable


def test_the_catalog_may_share_a_database_and_be_one_of_several_hosts(postgres):
    url = new_database(postgres, "template0").replace("@", f"@127.0.0.1:{free_ports(1)[0]},")
    with closing(Catalog(parse_url(f"{url}?application_name=ours"))) as catalog:
        with catalog.write() as db:
            db.exec_driver_sql("CREATE TABLE alembic_version AS SELECT 'a1b2' AS version_num; CREATE TABLE images ()")
        with pytest.raises(PreconditionError, match="another program's table"):
            catalog.migrate()
        with catalog.write() as db:
            db.exec_driver_sql("DROP TABLE images")
        catalog.migrate()
        with catalog.read() as db:
            assert db.exec_driver_sql("SELECT * FROM alembic_version").all() == [("a1b2",)]
        assert catalog.format_version() == FORMAT_VERSION


def test_an_old_sqlite_is_refused_at_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(PreconditionError, match=r"needs 3\.35"):
        open_storage(Settings(data=tmp_path))
