"""One PostgreSQL and one S3 server for a test session, and a database and a prefix of its own for each test."""

import os
import uuid

import pytest

from coloseek_services.catalog.database import Catalog
from coloseek_services.catalog.dialects import parse_url
from deploy.servers import S3, Postgres


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres"), sync=False) as server:
        server.execute("CREATE DATABASE migrated")
        catalog = Catalog(parse_url(server.url("migrated")))
        catalog.migrate()
        catalog.close()
        yield server


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as server:
        yield server


def new_database(postgres, template="migrated"):
    name = f"test_{uuid.uuid4().hex}"
    postgres.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return postgres.url(name)


def new_prefix(s3_server, monkeypatch):
    """Also sets the keys and the endpoint, for this process and its children."""
    variables = s3_server.variables(uuid.uuid4().hex)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    url = variables.pop("COLOSEEK_FILES")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return url
