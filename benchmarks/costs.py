"""What a system spends on a suite."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Costs:
    """CPU milliseconds, user plus system, over every process involved."""

    index_ms_per_image: float  # from files to searchable
    search_ms_top_20: float  # mean per query, reading the example included
    search_ms_top_100: float
    index_bytes_per_image: float
    start_up_ms: float | None = None  # a whole one-query command; indexing includes such a start, and searches do not
