"""The documented steps, on a PostgreSQL catalog that is as 0.1.0 left it."""

import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic import command, config
from sqlalchemy import MetaData, create_engine, exc, insert, select, text

from coloseek import Client, NewImage, like
from coloseek.errors import UpgradingError
from coloseek_services.catalog.dialects import parse_url
from deploy.servers import Redis
from tests.imaging.gallery import jpeg
from tests.release.contents import ARCHIVE
from tests.services.backends import new_database
from tests.services.processes import eventually, run, serving


@pytest.fixture
def places(tmp_path, postgres):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    url, tables = new_database(postgres, "template1"), MetaData()
    source, target = create_engine(f"sqlite:///{tmp_path}/catalog.sqlite"), create_engine(parse_url(url))
    with source.connect() as old, target.begin() as new:
        settings = config.Config(attributes={"connection": new})
        settings.set_main_option("script_location", "coloseek_services.catalog:migrations")
        command.upgrade(settings, "1")
        tables.reflect(old, only=lambda name, _: name != "alembic_version")
        for table in tables.sorted_tables:
            if rows := old.execute(select(table)).mappings().all():
                new.execute(insert(table), rows)
        for name in new.scalars(text("SELECT sequencename FROM pg_sequences")).all():
            new.execute(text("SELECT setval(:name, 1000)"), {"name": name})
    with Redis(tmp_path / "redis") as redis:
        places = {"catalog": url, "files": tmp_path / "files", "redis": redis.url}
        run("migrate", **places).check_returncode()
        with pytest.raises(exc.IntegrityError, match="recipe"), target.begin() as new:  # as 0.1.0 would install a model
            model = dict(new.execute(select(tables.tables["models"])).mappings().first())
            new.execute(insert(tables.tables["models"]), model | {"id": 999, "serving": False})
        yield places
    source.dispose()
    target.dispose()


def test_a_cluster_upgrades_while_it_takes_writes(tmp_path, places, caplog):
    with (
        serving(tmp_path / "query", "--only", "query", **places) as replica,
        Client(replica.address, "album") as client,
        ThreadPoolExecutor() as pool,
    ):
        collection = client.describe()
        assert (collection.detail, collection.status.upgrading, collection.status.images) == (None, True, 3)
        with Client(replica.address, "album", retry_for=0) as hasty, pytest.raises(UpgradingError, match="0 of 3"):
            hasty.search(like(jpeg(4)))
        client.add([NewImage("fresh", jpeg(4), labels="new")])
        client.delete(["trip/1.jpg"])
        assert [(it.name, it.images) for it in client.list_labels()] == [("cup", 1)]
        caplog.clear()
        waiting = pool.submit(client.search, like(jpeg(0)), min_score=0.5)
        eventually(lambda: "is being upgraded: 0 of 2" in caplog.text)
        with serving(tmp_path / "workers", "--no-web", **places):
            assert [hit.image_id for hit in waiting.result().hits] == ["trip/0.jpg"]
            status = client.wait(settled=True)
        assert (status.upgrading, status.images, status.failed) == (False, 4, 0)
        assert client.search(like(jpeg(4))).hits[0].image_id == "fresh"
