"""`coloseek eval`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coloseek.errors import ColoSeekError, DeadlineExceededError, InvalidInputError, NotFoundError, PreconditionError
from coloseek.types.hits import Hit
from coloseek_services.cli.render.output import note, plural, progress_bar, say_columns, say_json
from coloseek_services.cli.target import Target, with_target

if TYPE_CHECKING:
    from coloseek.client.blocking import Client
    from coloseek_services.cli.inputs.batch import LabelledQuery

_RUN_FILE, _QRELS_FILE = "run.trec", "qrels.trec"


@with_target
def evaluate(
    target: Target,
    labels: Annotated[Path, typer.Argument(metavar="FILE", help='A batch file whose lines also have "relevant".')],
    trec: Annotated[
        Path | None, typer.Option(metavar="DIR", help=f"Write {_RUN_FILE} and {_QRELS_FILE} into this folder.")
    ] = None,
) -> None:
    """Score the collection on your own labelled queries."""
    from coloseek_engine.evaluation.trec import qrels_lines, run_lines
    from coloseek_services.cli.inputs.batch import read_labelled

    queries, run = read_labelled(labels), {}
    with target.connect() as client:
        _check_images(client, queries)
        if trec:
            trec.mkdir(parents=True, exist_ok=True)  # fail before the searches rather than after
        with progress_bar("Searching") as show:
            for done, query in enumerate(queries):
                show(done, len(queries))
                run[query.id] = _hits(client, query, labels)
    _report(queries, run, as_json=target.json)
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
    if missing == wanted:
        raise NotFoundError(f"the collection has none of the relevant images, such as {min(missing)}")
    if missing:
        note(f"Not searchable, so counted as missed: {plural(len(missing), 'relevant image')}, such as {min(missing)}")


def _hits(client: "Client", query: "LabelledQuery", labels: Path) -> list[Hit]:
    from coloseek_engine.evaluation.scoring import DEPTH

    try:
        [result] = client.batch_search([query.line.to_search(labels, DEPTH)])
        if isinstance(result, ColoSeekError):
            raise result
    except (InvalidInputError, NotFoundError) as error:
        raise type(error)(f"{query.place}: {error}") from None
    if not result.complete:
        raise DeadlineExceededError(f"{query.place}: the search ran out of time")
    return result.hits


def _report(queries: Sequence["LabelledQuery"], run: dict[str, list[Hit]], *, as_json: bool) -> None:
    from coloseek_engine.evaluation.scoring import MEAN, score_run

    table, counts = score_run(queries, run), Counter(query.task for query in queries)
    if len(counts) == 1:
        table = {MEAN: table[MEAN]}
    counts[MEAN] = len(queries)
    if as_json:
        for task, quality in table.items():
            say_json({"task": task, "queries": counts[task], **asdict(quality)})
        return
    rows = [
        (task, counts[task], *("-" if figure is None else f"{figure:.3f}" for figure in asdict(quality).values()))
        for task, quality in table.items()
    ]
    say_columns([("task", "queries", "mAP", "P@R", "boxed mAP"), *rows], right=range(1, 5))
