"""How long a piece of work may go on."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

_LOOK_SECONDS = 0.1  # between two looks for the caller, while waiting


@dataclass(frozen=True, slots=True)
class Deadline:
    """Passes at a time on `time.monotonic`, or as soon as the caller has gone. Long work asks between its steps."""

    at: float = math.inf
    is_wanted: Callable[[], bool] = lambda: True

    @classmethod
    def after(cls, seconds: float, is_wanted: Callable[[], bool] = lambda: True) -> "Deadline":
        return cls(time.monotonic() + seconds, is_wanted)

    def seconds_left(self) -> float:
        return max(0.0, self.at - time.monotonic()) if self.is_wanted() else 0.0

    def has_passed(self) -> bool:
        return self.seconds_left() == 0

    def share(self, fraction: float) -> "Deadline":
        """Passes after this fraction, above 0, of the time that is left."""
        return self.within(fraction * self.seconds_left())

    def within(self, seconds: float) -> "Deadline":
        return replace(self, at=min(self.at, time.monotonic() + seconds))

    def wait(self, attempt: Callable[[float], bool]) -> bool:
        """Calls `attempt(timeout)`, once at least, until it succeeds or the deadline passes. Says which."""
        while not attempt(min(self.seconds_left(), _LOOK_SECONDS)):
            if self.has_passed():
                return False
        return True


NEVER = Deadline()
