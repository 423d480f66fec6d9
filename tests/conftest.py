import signal

import pytest
from threadpoolctl import threadpool_limits

from benchmarks.command_line import compile_kernels
from tests.services.backends import postgres, s3_server  # noqa: F401
from tests.services.processes import serving

# Those that `make test-all` installs, and that a test or a fixture starts.
PROGRAMS = {"redis-server", "initdb", "pg_dump", "weed", "chromium", "openssl", "curl"}

# A shell's background job ignores SIGINT, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A test that cannot find one of PROGRAMS is skipped."""
    report, error = (yield), call.excinfo and call.excinfo.value
    if isinstance(error, FileNotFoundError) and error.filename in PROGRAMS:
        report.outcome, report.longrepr = "skipped", (str(item.path), 0, f"Skipped: needs {error.filename}")
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", str(report.longrepr)
    return report


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Folders of short files come last, so that parallel workers end together."""
    items.sort(key=lambda item: item.path.parent.name in ("colors", "imaging", "numeric", "queries"))


def pytest_sessionstart(session):
    """Compiles the kernels once. Two processes that each compile them may get code that rounds differently."""
    if not hasattr(session.config, "workerinput"):
        compile_kernels()


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """As in a server. On busy cores, more threads spend most of their time waiting for each other."""
    threadpool_limits(1)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The address of one `coloseek serve` for all tests. Each test uses a collection of its own."""
    with serving(tmp_path_factory.mktemp("server"), networks="dinov2-small") as running:
        yield running.address
