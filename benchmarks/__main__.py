"""python -m benchmarks SUITE [SYSTEM...]: score and time ColoSeek and its peers, one after the other."""

import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.command_line import FORMS, run_coloseek
from benchmarks.costs import Costs
from benchmarks.in_process import run_library
from benchmarks.peers.running import PEERS, run_peer
from benchmarks.scoring import Quality, read_run, score_run
from benchmarks.suite import read_suite
from coloseek_services.cli.render.output import note, say, say_columns, say_json

_SYSTEMS = {**dict.fromkeys(FORMS, run_coloseek), "library": run_library, **dict.fromkeys(PEERS, run_peer)}
_DEFAULT_SYSTEMS = ("embedded", "sift", "histogram")
_SYSTEMS_HELP = f"Any of {', '.join(_SYSTEMS)}; by default {', '.join(_DEFAULT_SYSTEMS)}."
_AVX2 = {
    "NUMBA_CPU_NAME": "x86-64-v3",
    "NUMBA_CPU_FEATURES": "+avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENCV_CPU_DISABLE": "AVX512-SKX,AVX512-CLX,AVX512-ICL",
    "OPENCV_IPP": "avx2",
    "FAISS_OPT_LEVEL": "avx2",
    "FAISS_SIMD_LEVEL": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
}


def compare(
    folder: Annotated[Path, typer.Argument(metavar="SUITE", exists=True, help="Holds images/ and queries.jsonl.")],
    systems: Annotated[list[str] | None, typer.Argument(metavar="SYSTEM...", help=_SYSTEMS_HELP)] = None,
    runs: Annotated[Path, typer.Option(metavar="DIR", help="Where each system's hits are kept.")] = Path("build/runs"),
    avx2: Annotated[bool, typer.Option("--avx2", help="Keep every system from using AVX-512.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON line for each system.")] = False,
) -> None:
    """Score and time ColoSeek, embedded, on Redis, with a network or as a bare library, beside its peers."""
    if unknown := set(systems or ()) - set(_SYSTEMS):
        raise typer.BadParameter(f"unknown system {min(unknown)}. {_SYSTEMS_HELP}")
    if avx2 and not _AVX2.items() <= os.environ.items():  # the libraries read them as they load
        os.execve(sys.executable, sys.orig_argv, os.environ | _AVX2)
    suite = read_suite(folder)
    runs.mkdir(parents=True, exist_ok=True)
    qualities, costs = {}, {}
    for name in systems or _DEFAULT_SYSTEMS:
        note(f"Running {name} on {len(suite.images):,} images and {len(suite.queries):,} queries")
        run_file = runs / f"{name}.jsonl"
        costs[name] = _SYSTEMS[name](name, suite, run_file)
        qualities[name] = score_run(suite.queries, read_run(run_file))
        if as_json:
            by_task = {task: asdict(quality) for task, quality in qualities[name].items()}
            say_json({"system": name, **asdict(costs[name]), "quality": by_task})
    if not as_json:
        _say_qualities(qualities)
        say()
        _say_costs(costs)


def _say_qualities(qualities: dict[str, dict[str, Quality]]) -> None:
    header = ["mAP", *next(iter(qualities.values())), "boxed", "P@R"]
    rows = []
    for name, by_task in qualities.items():
        figures = [quality.map for quality in by_task.values()] + [by_task["mean"].boxed_map, by_task["mean"].p_at_r]
        rows.append([name, *(f"{figure:.3f}" if figure is not None else "-" for figure in figures)])
    say_columns([header, *rows], right=range(1, len(header)))


def _say_costs(costs: dict[str, Costs]) -> None:
    header = ("CPU ms", "index/image", "search top 20", "search top 100", "start-up", "index bytes/image")
    rows = [
        (
            name,
            *(f"{ms:.1f}" for ms in (cost.index_ms_per_image, cost.search_ms_top_20, cost.search_ms_top_100)),
            f"{cost.start_up_ms:,.0f}" if cost.start_up_ms else "-",
            f"{cost.index_bytes_per_image:,.0f}",
        )
        for name, cost in costs.items()
    ]
    say_columns([header, *rows], right=range(1, len(header)))


if __name__ == "__main__":
    typer.run(compare)
