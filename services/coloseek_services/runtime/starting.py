"""What a process does before it loads its libraries, which takes longer than most commands do."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

# Work is spread over threads and processes, so libraries must not start pools of their own.
SINGLE_THREADED = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


def configure_process() -> None:
    """By default the collector takes a fifth of the time that loading does, and finds next to nothing."""
    gc.set_threshold(50_000)
    os.environ.update(SINGLE_THREADED)


@contextmanager
def loading() -> Iterator[None]:
    """For the imports of an entry point. What they make stays for good, so the collector need never look at it."""
    configure_process()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
