"""`coloseek index`."""

import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coloseek.errors import InvalidInputError, NotFoundError, PreconditionError
from coloseek_services.cli.commands.collection import SHARDS_HELP, DetailOption, read_detail
from coloseek_services.cli.inputs.network_option import NetworkOption, change_network, read_network
from coloseek_services.cli.render.output import note, plural, say, say_json
from coloseek_services.cli.target import Target, with_target

if TYPE_CHECKING:
    from coloseek.client.blocking import Client
    from coloseek_services.cli.importing.run import Report

WatchOption = Annotated[bool, typer.Option("--watch", help="Keep up with the folder until Ctrl-C.")]
_RARE = ("moved", "repaired", "ignored")  # counts that are shown only if there are any
_IGNORED_SHOWN = 20  # a folder may hold a sidecar file for every photo


@with_target
def index(
    target: Target,
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A folder, s3://BUCKET/PREFIX or a JSONL list.")],
    prefix: Annotated[str, typer.Option(metavar="NAME", help="Put NAME/ before each id.", show_default=False)] = "",
    detail: DetailOption = None,
    network: NetworkOption = None,
    shards: Annotated[int | None, typer.Option(metavar="N", help=f"For a new collection: {SHARDS_HELP}")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would be done.")] = False,
    allow_removal: Annotated[bool, typer.Option("--allow-removal", help="Remove missing images, even many.")] = False,
    moved_from: Annotated[str | None, typer.Option(metavar="OLD", help="Where this source used to be.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if any file failed.")] = False,
    watch: WatchOption = False,
) -> None:
    """Make a folder searchable. A later run does only the difference."""
    from coloseek_services.cli.importing import plan, run, sources

    old_source = sources.source_name(moved_from) if moved_from else None
    network = None if dry_run else read_network(target, network)
    if watch:
        from coloseek_services.cli.importing.watching import keep_up

        check_watchable(source)
        if dry_run or strict:
            raise InvalidInputError("--dry-run and --strict go with one run, not with --watch")
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with target.connect(create=True) as client, suppress(KeyboardInterrupt):
            _require_settings(client, detail, shards, network)
            for number, report in enumerate(keep_up(client, source, prefix, old_source, allow_removal)):
                _say_report(report, target.json, dry_run=False)
                sys.stdout.flush()
                if not number:
                    note(f"Watching {source}; Ctrl-C stops.")
        return
    listing = sources.list_source(source, prefix)
    try:
        client = target.connect(create=not dry_run)
    except NotFoundError:  # a dry run before the first real one
        _say_report(run.preview(plan.make_plan(listing, [], lambda *_: [])), target.json, dry_run=True)
        return
    with client:
        if not dry_run and (detail, shards, network) != (None, None, None):
            _require_settings(client, detail, shards, network)
        if dry_run:
            report = run.preview(run.compare(client, listing, old_source, allow_removal))
        else:
            try:
                report = run.synchronize(client, listing, old_source, allow_removal)
            except KeyboardInterrupt:
                note("Interrupted. What was sent is kept; run the same command to go on.")
                raise
    _say_report(report, target.json, dry_run=dry_run)
    if report.failed and (
        strict or not (report.added or report.changed or report.moved or report.repaired or report.skipped)
    ):
        raise InvalidInputError(f"{len(report.failed):,} of the files could not be indexed")


def index_folder(client: "Client", folder: str) -> None:
    """Index with the default options, for commands that do so on the way, and report on standard error."""
    from coloseek_services.cli.importing import run, sources

    note_report(run.synchronize(client, sources.list_source(folder)))


def note_report(report: "Report") -> None:
    _note_causes(report)
    note(_summary(report))


def check_watchable(source: str | None) -> None:
    if not (source and Path(source).is_dir()):
        raise InvalidInputError("--watch needs a folder" + (f", and {source!r} is none" if source else ""))


def _require_settings(client: "Client", detail: str | None, shards: int | None, network: str | None) -> None:
    try:
        existing = client.describe()
    except NotFoundError:
        shards = 1 if shards is None else shards
        client.create_collection(client.collection, detail=read_detail(detail), shards=shards, network=network)
        return
    if shards not in (None, existing.shards):
        raise PreconditionError(f"{existing.name} has {plural(existing.shards, 'shard')}; see `coloseek reshard`")
    wanted = existing.detail if detail is None else read_detail(detail)
    if network is not None:  # first, since the server may refuse it
        change_network(client, network)
    if wanted != existing.detail:
        client.set_detail(wanted)


def _say_report(report: "Report", as_json: bool, *, dry_run: bool) -> None:
    _note_causes(report)
    changes = {
        "add": report.added,
        "change": report.changed,
        "move": report.moved,
        "repair": report.repaired,
        "remove": report.removed,
    }
    if as_json:
        causes = {"failures": report.failed, "ignored_files": report.ignored, "former_ids": report.former_ids}
        say_json({**_counts(report), **causes, **({"plan": changes} if dry_run else {})})
    elif dry_run:
        for verb, ids in changes.items():
            for image_id in ids:
                former = report.former_ids.get(image_id) if verb != "remove" else None
                say(f"{verb:6}  {former} -> {image_id}" if former else f"{verb:6}  {image_id}")
        say(f"Dry run: {_summary(report)}")
    else:
        say(_summary(report))


def _note_causes(report: "Report") -> None:
    for image_id, cause in list(report.ignored.items())[:_IGNORED_SHOWN]:
        note(f"ignored: {image_id}: {cause}")
    if len(report.ignored) > _IGNORED_SHOWN:
        note(f"ignored: {len(report.ignored) - _IGNORED_SHOWN:,} more, which --json lists")
    for image_id, cause in report.failed.items():
        note(f"failed: {image_id}: {cause}")


def _counts(report: "Report") -> Mapping[str, int]:
    names = ("added", "changed", "moved", "repaired", "removed", "skipped", "failed", "ignored")
    return {name: len(getattr(report, name)) for name in names}


def _summary(report: "Report") -> str:
    return ", ".join(f"{count:,} {name}" for name, count in _counts(report).items() if count or name not in _RARE)
