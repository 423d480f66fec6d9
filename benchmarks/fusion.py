"""python -m benchmarks.fusion SUITE HOST_RUN COLOSEEK_RUN: what a host gains by adding ColoSeek to its ranking.

The runs are those that `python -m benchmarks SUITE dino embedded` keeps. Nothing here is fitted: k = 60 is the usual
constant of reciprocal rank fusion, and 0.5 is where a score means "it is there".
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.scoring import Quality, RunHit, read_run, score_run
from benchmarks.suite import Query, read_suite
from coloseek.fusion import reciprocal_rank_fusion, sure_first
from coloseek_services.cli.render.output import say_columns

Hits = Sequence[RunHit]


def _ids(hits: Hits) -> list[str]:
    return [hit.image_id for hit in hits]


_RANKINGS: dict[str, Callable[[Hits, Hits], list[str]]] = {
    "host alone": lambda host, _: _ids(host),
    "ColoSeek alone": lambda _, ours: _ids(ours),
    "reciprocal rank": lambda host, ours: reciprocal_rank_fusion(_ids(host), _ids(ours)),
    "sure first, then host": lambda host, ours: sure_first(ours, _ids(host)),
    "sure first, then reciprocal rank": lambda host, ours: sure_first(
        ours, reciprocal_rank_fusion(_ids(host), _ids(ours))
    ),
}


def score_fusions(queries: Sequence[Query], host_run: Path, coloseek_run: Path) -> dict[str, dict[str, Quality]]:
    host, ours = _answers(queries, host_run), _answers(queries, coloseek_run)
    return {
        name: score_run(queries, {key: [RunHit(found, 0) for found in rank(host[key], ours[key])] for key in host})
        for name, rank in _RANKINGS.items()
    }


def _answers(queries: Sequence[Query], path: Path) -> dict[str, Hits]:
    run = read_run(path)
    if missing := [query.id for query in queries if query.id not in run]:
        raise typer.BadParameter(f"{path} has no answer to {missing[0]}")
    return {query.id: [hit for hit in run[query.id] if hit.image_id not in query.exclude] for query in queries}


def compare(
    suite: Annotated[Path, typer.Argument(exists=True, help="Holds queries.jsonl.")],
    host_run: Annotated[Path, typer.Argument(exists=True)],
    coloseek_run: Annotated[Path, typer.Argument(exists=True)],
) -> None:
    """The mAP of a host's ranking, alone and fused with ColoSeek's."""
    table = score_fusions(read_suite(suite).queries, host_run, coloseek_run)
    header = ["mAP", *next(iter(table.values()))]
    rows = [[name, *(f"{quality.map:.3f}" for quality in by_task.values())] for name, by_task in table.items()]
    say_columns([header, *rows], right=range(1, len(header)))


if __name__ == "__main__":
    typer.run(compare)
