"""Gauges that are read when Prometheus asks, from sources that may be slow or away."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future

from prometheus_client import REGISTRY, Metric
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

Source = Callable[[], Iterable[Metric]]
_PATIENCE_SECONDS = 4  # well within a scrape's timeout, so that a hung database does not hide the other metrics
_log = logging.getLogger(__name__)


def gauge(name: str, description: str, value: float) -> Metric:
    return GaugeMetricFamily(name, description, value)


def gauge_by(label: str, name: str, description: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(name, description, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


class Readings(Collector):
    """A source that fails or is late gives no gauges, and reads 0 in `coloseek_source_up`."""

    def __init__(self, patience: float = _PATIENCE_SECONDS) -> None:
        self._patience = patience
        self._sources: dict[str, Source] = {}
        self._latest: dict[str, Future[list[Metric]]] = {}

    def watch(self, name: str, source: Source) -> None:
        self._sources = self._sources | {name: source}

    def describe(self) -> list[Metric]:
        return []

    def collect(self) -> Iterator[Metric]:
        deadline, answered = time.monotonic() + self._patience, {}
        for name, reading in [(name, self._read(name, source)) for name, source in self._sources.items()]:
            try:
                yield from reading.result(max(0, deadline - time.monotonic()))
                answered[name] = 1
            except Exception:
                _log.debug("the %s gauges could not be read", name, exc_info=True)
                answered[name] = 0
        yield gauge_by("source", "coloseek_source_up", "Whether a source of gauges answered this scrape.", answered)

    def _read(self, name: str, source: Source) -> Future[list[Metric]]:
        """Joins a reading that is still under way. The thread is a daemon, unlike a pool's, so it holds up no exit."""
        if (running := self._latest.get(name)) and not running.done():
            return running
        reading = self._latest[name] = Future[list[Metric]]()

        def run() -> None:
            try:
                reading.set_result(list(source()))
            except Exception as error:
                reading.set_exception(error)

        threading.Thread(target=run, name=f"{name}-gauges", daemon=True).start()
        return reading


_readings = Readings()
REGISTRY.register(_readings)
watch = _readings.watch
