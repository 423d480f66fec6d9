"""What the dashboards show. `render.py` turns this into Grafana's JSON."""

from dataclasses import dataclass

SEARCHES = 'method=~"Search|BatchSearch|Score|Identify|FindDuplicates"'


@dataclass(frozen=True, slots=True)
class Panel:
    title: str
    unit: str  # as Grafana names it
    queries: dict[str, str]  # by legend
    about: str = ""
    headline: bool = False  # one large number, not a graph


def series(name: str, *matchers: str) -> str:
    return name + "{" + ", ".join(['job="coloseek"', 'namespace=~"$namespace"', *matchers]) + "}"


def rate(name: str, *matchers: str, by: str = "") -> str:
    return f"sum by ({by}) (rate({series(name, *matchers)}[$__rate_interval]))"


def highest(name: str, *matchers: str, by: str = "") -> str:
    """Every query replica reports the whole catalog and every process each queue, so a sum would multiply them."""
    return f"max by ({by}) ({series(name, *matchers)})"


def quantile(share: float, name: str, *matchers: str, by: str = "") -> str:
    return f"histogram_quantile({share}, {rate(f'{name}_bucket', *matchers, by=f'le, {by}' if by else 'le')})"


def mean(name: str) -> str:
    return f"{rate(f'{name}_sum')} / {rate(f'{name}_count')}"


def headline(title: str, unit: str, query: str, about: str = "") -> Panel:
    return Panel(title, unit, {title: query}, about, headline=True)


def per(label: str, query: str) -> dict[str, str]:
    return {f"{{{{{label}}}}}": query}


_CALLS, _LATENCY = "coloseek_calls_total", "coloseek_call_seconds"
_HOSTS = 'method!~"Introduce|Ask"'  # those two pass between replicas
_SEARCH_STAGES, _FIT = "coloseek_search_stage_seconds", "coloseek_model_fit_ratio"
_ANSWERED = rate(_CALLS, SEARCHES, 'code!~"INTERNAL|UNAVAILABLE|DATA_LOSS|RESOURCE_EXHAUSTED|DEADLINE_EXCEEDED"')
_LIVE = highest("coloseek_stored_images", 'state="live"')
_PENDING = highest("coloseek_stored_images", 'state=~"uploaded|extracted"', by="state")
_OLDEST = highest("coloseek_oldest_pending_seconds")

SEARCH = [
    headline("Searches", "reqps", rate(_CALLS, SEARCHES)),
    headline("Answered", "percentunit", f"{_ANSWERED} / {rate(_CALLS, SEARCHES)}", "All but the server's faults."),
    headline("Shard coverage", "percentunit", f"min({series('coloseek_shard_coverage_ratio')})"),
    headline("Snapshot lag", "s", highest("coloseek_snapshot_lag_seconds")),
    Panel(
        "Search latency",
        "s",
        {f"p{rank}": quantile(rank / 100, _LATENCY, 'method="Search"') for rank in (50, 95, 99)},
    ),
    Panel(
        "Identify and duplicates, p95",
        "s",
        per("method", quantile(0.95, _LATENCY, 'method=~"Identify|FindDuplicates"', by="method")),
    ),
    Panel("Leaves by kind", "ops", per("kind", rate("coloseek_leaves_total", by="kind"))),
    Panel("Stages, p95", "s", per("stage", quantile(0.95, _SEARCH_STAGES, by="stage")), '"wait" rises under overload.'),
    Panel("Calls by method", "reqps", per("method", rate(_CALLS, _HOSTS, by="method"))),
    Panel("Calls by status", "reqps", per("code", rate(_CALLS, _HOSTS, by="code"))),
    Panel("Latency by method, p95", "s", per("method", quantile(0.95, _LATENCY, _HOSTS, by="method"))),
    Panel("Calls by replica", "reqps", per("instance", rate(_CALLS, _HOSTS, 'component="query"', by="instance"))),
    Panel("Busy threads by stage", "short", per("stage", rate(f"{_SEARCH_STAGES}_sum", by="stage"))),
    Panel(
        "Answering other replicas, p95", "s", per("instance", quantile(0.95, _LATENCY, 'method="Ask"', by="instance"))
    ),
    Panel("Snapshot lag by replica", "s", per("instance", series("coloseek_snapshot_lag_seconds"))),
    Panel("Shard coverage by replica", "percentunit", per("instance", series("coloseek_shard_coverage_ratio"))),
]

INGEST = [
    headline("Pending", "short", f"sum({_PENDING})"),
    headline("Oldest pending write", "s", _OLDEST),
    headline("Failed images", "short", highest("coloseek_stored_images", 'state="failed"')),
    headline("Buried jobs", "short", highest("coloseek_buried_jobs"), "`coloseek status` gives their causes."),
    Panel("Images per second", "short", per("stage", rate("coloseek_images_total", by="stage"))),
    Panel("Queue depth", "short", per("queue", highest("coloseek_queue_depth", by="queue")), "Queued or running."),
    Panel("Oldest pending write", "s", {"age": _OLDEST}),
    Panel(
        "Busy threads by stage",
        "short",
        per("stage", rate("coloseek_ingest_stage_seconds_sum", by="stage")),
        "Seconds spent in the stage, per second.",
    ),
    Panel("Jobs", "ops", {"{{queue}} {{outcome}}": rate("coloseek_jobs_total", by="queue, outcome")}),
    Panel("Job time, p95", "s", per("kind", quantile(0.95, "coloseek_job_seconds", by="kind"))),
    Panel(
        "Fit of new images to the model",
        "percentunit",
        {"mean": mean(_FIT), "p10": quantile(0.1, _FIT)},
        "A lasting fall means that the pictures have changed in kind.",
    ),
    Panel(
        "Writes, p95",
        "s",
        per("method", quantile(0.95, _LATENCY, 'method=~"(Add|Update|Delete)Images"', by="method")),
        "UpdateImages carries metadata, labels, vectors and moves.",
    ),
    Panel("Collections being rebuilt", "short", {"collections": highest("coloseek_rebuilding_collections")}),
]

CAPACITY = [
    headline("Searchable images", "short", _LIVE),
    headline("Collections", "short", highest("coloseek_collections")),
    headline("Index", "decbytes", highest("coloseek_index_bytes"), "Divided among the groups of query replicas."),
    headline("Index per image", "decbytes", f"{highest('coloseek_index_bytes')} / {_LIVE}"),
    Panel("File store", "decbytes", per("state", highest("coloseek_stored_bytes", by="state"))),
    Panel("Segments", "short", {"segments": highest("coloseek_segments")}),
    Panel("Dead rows in segments", "percentunit", {"dead": f"1 - {_LIVE} / {highest('coloseek_segment_rows')}"}),
    Panel("Replicas", "short", per("component", f"sum by (component) ({series('up')})")),
    Panel(
        "Cores in use",
        "short",
        per("component", rate("process_cpu_seconds_total", by="component")),
        'Without the decoders, which are child processes: see "describe" on the ingest dashboard.',
    ),
    Panel(
        "Memory of the largest replica",
        "bytes",
        per("component", highest("process_resident_memory_bytes", by="component")),
        "With the pages of the index that are mapped in.",
    ),
    Panel("Vectors in memory", "bytes", per("instance", series("coloseek_vector_bytes")), "Searching adds up to half."),
    Panel(
        "File descriptors in use",
        "percentunit",
        per("component", f"max by (component) ({series('process_open_fds')} / {series('process_max_fds')})"),
    ),
    Panel("Stores reached", "percentunit", per("source", f"avg by (source) ({series('coloseek_source_up')})")),
    Panel("Images by state", "short", per("state", highest("coloseek_stored_images", by="state"))),
]

DASHBOARDS = {"search": SEARCH, "ingest": INGEST, "capacity": CAPACITY}
