"""`coloseek search` and `overview`."""

import sys
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coloseek.errors import InvalidInputError, NotFoundError, PreconditionError, UnreadableImageError
from coloseek.limits import MAX_TOP
from coloseek.query.leaves.like import Likeness, like
from coloseek.query.leaves.similar import similar
from coloseek.query.searches import Search
from coloseek.types.feedback import Goal
from coloseek.types.hits import SURE_SCORE, SearchResult
from coloseek_services.cli.inputs.arguments import (
    WhereOption,
    read_example,
    read_ids,
    read_judgements,
    read_query,
    read_where,
)
from coloseek_services.cli.render.hits import (
    csv_columns,
    csv_rows,
    note_caveats,
    note_expansion,
    note_rejected,
    only_ranks,
    result_json,
    say_hits,
    totals_json,
    totals_text,
)
from coloseek_services.cli.render.output import (
    name_as_text,
    note,
    perhaps_compiling,
    plural,
    progress_bar,
    say,
    say_columns,
    say_json,
)
from coloseek_services.cli.render.spreadsheet import CsvOption, say_csv
from coloseek_services.cli.target import Target, with_target

if TYPE_CHECKING:
    from coloseek.client.blocking import Client


JudgeOption = Annotated[
    list[str] | None, typer.Option(metavar="ID=LEVEL", help="Feedback, from -2 (wrong) to 2 (right); repeatable.")
]


@dataclass(frozen=True)
class Output:
    json: bool = False
    csv: bool = False
    all_hits: bool = False


@with_target
def search(
    target: Target,
    image: Annotated[Path | None, typer.Argument(metavar="IMAGE", help="The example.")] = None,
    image_id: Annotated[str | None, typer.Option("--id", metavar="ID", help="A stored image as the example.")] = None,
    box: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="The part to look for, in pixels.")] = None,
    mask: Annotated[Path | None, typer.Option(metavar="FILE", help="An image that is white on the thing.")] = None,
    polygon: Annotated[str | None, typer.Option(metavar="'X,Y X,Y ...'", help="Corners around the thing.")] = None,
    page: Annotated[int, typer.Option(metavar="N", help="The page of a TIFF or PDF example.")] = 1,
    by: Annotated[Likeness, typer.Option(help="What to compare.")] = "both",
    whole: Annotated[bool, typer.Option("--similar", help="Rank by likeness of the whole image.")] = False,
    query: Annotated[
        str | None, typer.Option(metavar="TEXT", help="""Such as 'like("a.jpg") AND NOT mostly("red")'.""")
    ] = None,
    batch: Annotated[Path | None, typer.Option(metavar="FILE", help="Run a JSONL file of queries.")] = None,
    top: Annotated[int, typer.Option(metavar="N", min=1, max=MAX_TOP, envvar="COLOSEEK_TOP", help="Most hits.")] = 10,
    all_hits: Annotated[bool, typer.Option("--all", help="Every sure hit in place of --top, with totals.")] = False,
    expand: Annotated[bool, typer.Option("--expand", help="Search again from the best hits, to find more.")] = False,
    min_score: Annotated[
        float, typer.Option(metavar="S", min=0, max=1, envvar="COLOSEEK_MIN_SCORE", help="Lowest score.")
    ] = 0.0,
    where: WhereOption = None,
    only: Annotated[list[str] | None, typer.Option(metavar="ID", help="Search just this image; repeatable.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="ID", help="Leave an image out; repeatable.")] = None,
    judge: JudgeOption = None,
    goal: Annotated[Goal | None, typer.Option(help="How to learn from the feedback.")] = None,
    allow_partial: Annotated[bool, typer.Option("--allow-partial", help="Answer even if a shard does not.")] = False,
    allow_stale: Annotated[bool, typer.Option("--allow-stale", help="Answer even without the catalog.")] = False,
    occurrences: Annotated[bool, typer.Option("--occurrences", help="List every place in each hit.")] = False,
    metadata: Annotated[bool, typer.Option("--metadata", help="Give each hit's metadata and file.")] = False,
    csv: CsvOption = False,
    page_token: Annotated[str, typer.Option(metavar="TOKEN", help="Go on from an earlier --json result.")] = "",
    sheet: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw the examples and the hits.")] = None,
) -> None:
    """Find the images that show what an example shows, or that answer a query."""
    judgements = read_judgements(judge) if judge else None
    has_example = bool(image) or image_id is not None
    given = sum(it is not None for it in (image, image_id, query, batch))
    if given > 1 or not (given or judgements):
        raise InvalidInputError("give either an IMAGE, --id ID, --query TEXT or --batch FILE")
    if (page != 1 and not image) or ((box or mask or polygon or by != "both" or whole) and not has_example):
        raise InvalidInputError(
            "--box, --mask, --polygon, --by and --similar go with an IMAGE or --id, and --page with an IMAGE"
        )
    if whole and by != "both":
        raise InvalidInputError("--by does not go with --similar; write --query 'similar(..., feature=...)'")
    options = Search(
        top=top,
        where=read_where(where),
        only=read_ids(only) if only else None,
        exclude=read_ids(exclude or ()),
        min_score=min_score,
        page_token=page_token,
        occurrences=occurrences,
        with_metadata=metadata or csv,
        expand=expand,
        allow_partial=allow_partial,
        allow_stale=allow_stale,
        goal=goal,
        judgements=judgements,
    )
    output = Output(target.json, csv, all_hits)
    if batch:
        if sheet or page_token or judge:
            raise InvalidInputError("--sheet, --page-token and --judge go with one search, not with --batch")
        return _search_batch(target, batch, options, output)
    wanted = None if query is None else read_query(query)
    if has_example:
        example = read_example(image, image_id, box, page, mask, polygon)
        wanted = similar(example) if whole else like(example, by=by)
    name = name_as_text(str(image or image_id or query or "feedback"))
    with target.connect() as client:
        return search_one(client, name, replace(options, query=wanted), sheet, output)


@with_target
def overview(
    target: Target,
    groups: Annotated[int, typer.Option(metavar="N", help="Most groups.")] = 12,
    zoom: Annotated[
        list[int] | None, typer.Option(metavar="N", min=1, help="Divide the group with this number; repeatable.")
    ] = None,
    query: Annotated[str | None, typer.Option(metavar="TEXT", help="Only the images that answer this.")] = None,
    where: WhereOption = None,
    judge: JudgeOption = None,
    csv: CsvOption = False,
) -> None:
    """Divide a collection into groups of similar images."""
    wanted = None if query is None else read_query(query)
    passing = read_where(where)
    with target.connect() as client:
        divide = partial(client.overview, groups, query=wanted, where=passing, judgements=read_judgements(judge or []))
        seen = divide()
        for number in zoom or ():
            if number > len(seen.groups):
                raise InvalidInputError(f"there is no group {number} among {plural(len(seen.groups), 'group')}")
            seen = divide(zoom=seen.groups[number - 1].zoom)
    listed = [{"image_id": it.image_id, "size": it.size, "sample_ids": it.sample_ids} for it in seen.groups]
    if csv:
        say_csv(("image_id", "size", "sample_ids"), listed)
        return
    if target.json:
        say_json({"images": seen.images, "exact": seen.exact, "groups": listed})
        return
    say(f"{'' if seen.exact else 'About '}{plural(seen.images, 'image')} in {plural(len(seen.groups), 'group')}.")
    if rows := [(n, it.size, it.image_id, "  ".join(it.sample_ids[:3])) for n, it in enumerate(seen.groups, 1)]:
        say_columns([("#", "images", "typical", "others"), *rows], right=(0, 1))


def search_one(client: "Client", name: str, wanted: Search, sheet: Path | None, output: Output) -> None:
    try:
        with perhaps_compiling():
            result = _answer(client, name, wanted, output)
    except UnreadableImageError as error:
        raise UnreadableImageError(f"{name}: {error}") from None
    if output.csv:
        say_csv(csv_columns(wanted), csv_rows(result, wanted))
    if not wanted.allow_stale and (pending := client.describe().status.pending):  # only the catalog knows
        note(f"Not searched, because indexing has not finished: {plural(pending, 'image')}.")
    if sheet and not isinstance(wanted.query, str):
        from coloseek_services.cli.render.sheet import save_sheet

        query = wanted.query if result.expanded_query is None else result.expanded_query
        save_sheet(client, query, result.hits, sheet, only_ranks(wanted))
        note(f"Picture of the hits: {sheet}")


def _narrowed(options: Search, line: Search) -> Search:
    """The options hold on top of a batch line's own filters."""
    only = options.only
    if line.only is not None:
        only = list(set(line.only).intersection(line.only if only is None else only))
    where = read_where(text for text in (line.where, options.where) if isinstance(text, str))
    return replace(options, query=line.query, where=where, only=only, exclude=[*options.exclude, *line.exclude])


def _search_batch(target: Target, batch: Path, options: Search, output: Output) -> None:
    from coloseek_services.cli.inputs.batch import BatchLine
    from coloseek_services.cli.inputs.jsonl import read_lines

    lines = read_lines(batch, BatchLine)
    failures = 0
    rows: list[dict[str, object]] = []
    if not lines:
        raise InvalidInputError(f"{batch} holds no queries")
    with target.connect() as client, progress_bar("Searching", wanted=output.csv or not sys.stdout.isatty()) as show:
        if not options.allow_stale:
            client.describe()  # a missing collection is no one line's fault
        for done, (number, line) in enumerate(lines.items()):
            show(done, len(lines))
            if not (output.json or output.csv):
                say(f"== {line.id}")
            try:
                result = _answer(client, line.id, _narrowed(options, line.to_search(batch, options.top)), output)
                rows += ({"query": line.id} | row for row in (csv_rows(result, options) if output.csv else ()))
            except (InvalidInputError, NotFoundError, PreconditionError) as error:
                failures += 1
                note(f"error: {batch}, line {number}: {error}")
                if output.json:
                    say_json({"id": line.id, "error": str(error), "hits": []})
    if output.csv:
        say_csv(["query", *csv_columns(options)], rows)
    if failures:
        raise typer.Exit(1)


def _answer(client: "Client", query_id: str | int, wanted: Search, output: Output) -> SearchResult:
    """Prints all but CSV, whose columns depend on every answer."""
    start = time.perf_counter()
    result = _all_hits(client, wanted) if output.all_hits else client.search(**vars(wanted))
    took_ms = round(1000 * (time.perf_counter() - start), 1)
    if output.json:
        totals = {"totals": totals_json(result, wanted)} if output.all_hits else {}
        say_json({"id": query_id, "took_ms": took_ms, **result_json(result, wanted), **totals})
    else:
        if not output.csv:
            say_hits(result, wanted)
        if output.all_hits:
            (note if output.csv else say)(totals_text(result, wanted))
        note_expansion(result, wanted)
        note_rejected(result.rejected)
        if result.learned:
            note(result.learned.summary)
    note_caveats(result)
    if not result.complete:
        note(f"The search for {query_id} ran out of time, so hits may be missing.")
    return result


def _all_hits(client: "Client", wanted: Search) -> SearchResult:
    """Every page of the sure hits, or of those from a `min_score`."""
    if only_ranks(wanted) and not wanted.min_score:
        raise InvalidInputError("this search only ranks, so no hit is sure; give --all a --min-score, or use --top")
    wanted = replace(wanted, top=MAX_TOP, min_score=wanted.min_score or SURE_SCORE)
    pages = [first := client.search(**vars(wanted))]
    if first.expanded_query is not None:
        wanted = replace(wanted, query=first.expanded_query, expand=False)
    while pages[-1].hits and (token := pages[-1].next_page_token):
        pages.append(client.search(**vars(replace(wanted, page_token=token))))
    hits = sorted((hit for page in pages for hit in page), key=lambda hit: (-hit.score, hit.image_id))
    missing = sorted({shard for page in pages for shard in page.missing_shards})
    return replace(first, hits=hits, complete=pages[-1].complete, next_page_token="", missing_shards=missing)
