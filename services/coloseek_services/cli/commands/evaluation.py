"""`coloseek eval`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coloseek.errors import ColoSeekError, DeadlineExceededError, InvalidInputError, NotFoundError, PreconditionError
from coloseek.types.hits import SURE_SCORE, Hit
from coloseek_engine.evaluation.answers import score_answers, threshold_for
from coloseek_engine.evaluation.scoring import DEPTH, MEAN, Quality, Run, score_run
from coloseek_services.cli.render.output import note, plural, progress_bar, say, say_columns, say_json
from coloseek_services.cli.render.spreadsheet import CsvOption, say_csv
from coloseek_services.cli.target import Target, with_target

if TYPE_CHECKING:
    from coloseek.client.blocking import Client
    from coloseek_services.cli.inputs.batch import LabelledQuery

_RUN_FILE, _QRELS_FILE = "run.trec", "qrels.trec"
_HEADINGS = {"map": "mAP", "p_at_r": "P@R", "boxed_map": "boxed mAP", "f1": "F1"}


@with_target
def evaluate(
    target: Target,
    labels: Annotated[Path, typer.Argument(metavar="FILE", help='A batch file whose lines also have "relevant".')],
    trec: Annotated[
        Path | None, typer.Option(metavar="DIR", help=f"Write {_RUN_FILE} and {_QRELS_FILE} into this folder.")
    ] = None,
    threshold: Annotated[float, typer.Option(metavar="S", help="The score for recall and precision.")] = SURE_SCORE,
    precision: Annotated[float | None, typer.Option(metavar="P", help="Name the threshold that reaches this.")] = None,
    per_query: Annotated[bool, typer.Option("--per-query", help="A row for each query too.")] = False,
    expand: Annotated[bool, typer.Option("--expand", help="Search as `search --expand` does.")] = False,
    csv: CsvOption = False,
) -> None:
    """Score the collection on your own labelled queries."""
    from coloseek_engine.evaluation.trec import qrels_lines, run_lines
    from coloseek_services.cli.inputs.batch import read_labelled

    if not (0 <= threshold <= 1 and (precision is None or 0 < precision <= 1)):
        raise InvalidInputError("--threshold is from 0 to 1, and --precision above 0 and at most 1, such as 0.9")
    queries, run = read_labelled(labels), {}
    with target.connect() as client:
        _check_images(client, queries)
        if trec:
            trec.mkdir(parents=True, exist_ok=True)  # fail before the searches rather than after
        with progress_bar("Searching") as show:
            for done, query in enumerate(queries):
                show(done, len(queries))
                run[query.id] = _hits(client, query, labels, expand)
    by_task = _task_rows(queries, run, threshold)
    by_query = _query_rows(queries, run, threshold) if per_query else []
    if csv:  # which holds one table
        say_csv(list((by_query or by_task)[0]), by_query or by_task)
    else:
        if by_query:
            _say_rows(by_query, target.json)
        if by_query and not target.json:
            say()
        _say_rows(by_task, target.json)
    if precision is not None:
        _say_threshold(queries, run, precision, target.json, csv)
    if trec:
        (trec / _RUN_FILE).write_text("".join(run_lines(run)), "utf-8")
        (trec / _QRELS_FILE).write_text("".join(qrels_lines(queries)), "utf-8")
        note(f"Wrote {trec / _RUN_FILE} and {trec / _QRELS_FILE}")


def _check_images(client: "Client", queries: Sequence["LabelledQuery"]) -> None:
    """Mistyped labels and unfinished imports would pass for poor search."""
    if pending := client.describe().status.pending:
        raise PreconditionError(f"indexing has not finished ({plural(pending, 'image')} pending); try again later")
    wanted = {image_id for query in queries for image_id in query.relevant}
    missing = wanted - {image.id for image in client.get(wanted).values() if image.searchable}
    if wanted and missing == wanted:
        raise NotFoundError(f"the collection has none of the relevant images, such as {min(missing)}")
    if missing:
        note(f"Not searchable, so counted as missed: {plural(len(missing), 'relevant image')}, such as {min(missing)}")


def _hits(client: "Client", query: "LabelledQuery", labels: Path, expand: bool) -> list[Hit]:
    try:
        [result] = client.batch_search([replace(query.line.to_search(labels, DEPTH), expand=expand)])
        if isinstance(result, ColoSeekError):
            raise result
    except (InvalidInputError, NotFoundError) as error:
        raise type(error)(f"{query.place}: {error}") from None
    if not result.complete:
        raise DeadlineExceededError(f"{query.place}: the search ran out of time")
    return result.hits


def _figures(queries: Sequence["LabelledQuery"], run: Run, threshold: float) -> dict[str, dict[str, object]]:
    """By task, and under MEAN."""
    rankings = score_run(queries, run)
    no_ranking = dict.fromkeys(it.name for it in fields(Quality))
    return {
        task: (asdict(rankings[task]) if task in rankings else no_ranking) | asdict(accuracy)
        for task, accuracy in score_answers(queries, run, threshold).items()
    }


def _task_rows(queries: Sequence["LabelledQuery"], run: Run, threshold: float) -> list[dict[str, object]]:
    counts = Counter(query.task for query in queries) | Counter({MEAN: len(queries)})
    rows = [{"task": task, "queries": counts[task], **it} for task, it in _figures(queries, run, threshold).items()]
    return rows if len(rows) > 2 else rows[-1:]


def _query_rows(queries: Sequence["LabelledQuery"], run: Run, threshold: float) -> list[dict[str, object]]:
    return [
        {"query": it.line.id, "task": it.task, "relevant": len(it.relevant), **_figures([it], run, threshold)[MEAN]}
        for it in queries
    ]


def _say_rows(rows: Sequence[dict[str, object]], as_json: bool) -> None:
    if as_json:
        for row in rows:
            say_json(row)
        return
    cells = (
        ["-" if it is None else f"{it:.3f}" if isinstance(it, float) else it for it in row.values()] for row in rows
    )
    numbers = [number for number, key in enumerate(rows[0]) if key not in ("query", "task")]
    say_columns([[_HEADINGS.get(key, key) for key in rows[0]], *cells], right=numbers)


def _say_threshold(queries: Sequence["LabelledQuery"], run: Run, wanted: float, as_json: bool, csv: bool) -> None:
    threshold = threshold_for(queries, run, wanted)
    reached = None if threshold is None else score_answers(queries, run, threshold)[MEAN]
    if as_json:
        say_json({"wanted_precision": wanted, "threshold": threshold, **(asdict(reached) if reached else {})})
    elif reached:
        figures = f"a precision of {reached.precision:.3f} and a recall of {reached.recall or 0:.3f}"
        (note if csv else say)(f"A threshold of {threshold} gives {figures}; search with --min-score {threshold}.")
    else:
        (note if csv else say)(f"No threshold reaches a precision of {wanted:g}.")
