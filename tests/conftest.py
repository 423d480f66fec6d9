import pytest

from tests.services.backends import postgres, s3_server  # noqa: F401
from tests.services.processes import serving


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The address of one `coloseek serve` for all tests. Each test uses a collection of its own."""
    with serving(tmp_path_factory.mktemp("server")) as running:
        yield running.address
