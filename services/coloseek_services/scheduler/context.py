"""What the services of one process share."""

from collections.abc import Callable
from dataclasses import dataclass, field

from coloseek_services.runtime.budget import Budgets
from coloseek_services.runtime.settings import Settings
from coloseek_services.runtime.worker import Stopping
from coloseek_services.store.storage import Storage


@dataclass(frozen=True, slots=True)
class Context:
    settings: Settings
    storage: Storage
    nudge: Callable[[int], None]  # tells the dispatcher that a collection has changed
    stopping: Stopping
    budgets: Budgets = field(default_factory=Budgets.sharing)
