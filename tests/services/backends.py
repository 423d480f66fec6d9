"""One PostgreSQL and one S3 server for a test session, and a database and a prefix of its own for each test."""

import os
import threading
import time
import uuid
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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


@contextmanager
def modest_provider(port, rate):
    """Stands before the S3 server on that port. It takes `rate` bytes a second, and does not know bulk deletes."""

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body, size = bytearray(), int(self.headers.get("Content-Length", 0))
            while len(body) < size and (piece := self.rfile.read(min(size - len(body), rate // 20))):
                body += piece
                time.sleep(len(piece) / rate)
            if "?delete" in self.path:
                self.send_error(501)
                return
            with closing(HTTPConnection("127.0.0.1", port)) as behind:
                behind.request(self.command, self.path, body, dict(self.headers))
                reply = behind.getresponse()
                self.send_response_only(reply.status)
                for key, value in reply.getheaders():
                    if key != "Transfer-Encoding":
                        self.send_header(key, value)
                self.end_headers()
                self.wfile.write(reply.read())

        do_GET = do_PUT = do_POST = do_DELETE = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
