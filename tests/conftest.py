import pytest

from benchmarks.command_line import compile_kernels
from tests.services.backends import postgres, s3_server  # noqa: F401
from tests.services.processes import serving


def pytest_sessionstart(session):
    """Compiles the kernels once. Two processes that each compile them may get code that rounds differently."""
    if not hasattr(session.config, "workerinput"):
        compile_kernels()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The address of one `coloseek serve` for all tests. Each test uses a collection of its own."""
    with serving(tmp_path_factory.mktemp("server")) as running:
        yield running.address
