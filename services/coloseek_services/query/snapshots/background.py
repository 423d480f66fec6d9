"""Work that may hang on something that is away, and so must not hold up its caller or the process's exit."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

_Result = TypeVar("_Result")


def attempted(work: Callable[[], _Result], outcome: Future[_Result] | None = None) -> Future[_Result]:
    """Works in this thread, and keeps the result or the error."""
    outcome = outcome or Future()
    try:
        outcome.set_result(work())
    except Exception as error:
        outcome.set_exception(error)
    return outcome


def in_background(work: Callable[[], _Result]) -> Future[_Result]:
    """A pool's threads would be joined at exit."""
    outcome = Future[_Result]()
    threading.Thread(target=attempted, args=[work, outcome], name="background", daemon=True).start()
    return outcome
