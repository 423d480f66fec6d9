"""`coloseek failed`, `verify`, `rebuild` and `compact`."""

from dataclasses import asdict
from typing import Annotated

import typer

from coloseek.errors import DataLossError
from coloseek_services.cli.commands.images import image_json, say_images_csv
from coloseek_services.cli.inputs.training_option import TrainingOption, read_training
from coloseek_services.cli.render.output import name_as_text, note, plural, progress_bar, readable_bytes, say, say_json
from coloseek_services.cli.render.spreadsheet import CsvOption
from coloseek_services.cli.target import Target, with_target


@with_target
def failed(
    target: Target,
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID...", help="Only these images.")] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Try them again first, and list what still fails.")] = False,
    csv: CsvOption = False,
) -> None:
    """List the images that could not be indexed, with the cause."""
    chosen = set(map(name_as_text, ids)) if ids else None
    with target.connect() as client:
        if retry:
            retried = client.retry(chosen)
            client.wait()
            note(f"Retried {plural(retried, 'image')}.")
        images = [image for image in client.list_images("failed") if chosen is None or image.id in chosen]
    if csv:
        say_images_csv(images)
        return
    for image in images:
        if target.json:
            say_json(image_json(image))
        else:
            say(f"{image.id}: {image.error}")
    if not images:
        note("No failed images.")


@with_target
def verify(target: Target) -> None:
    """Check the checksum of every stored file of a collection."""
    with target.connect() as client:
        result = client.verify()
    if target.json:
        say_json(asdict(result))
    else:
        say(f"Checked {plural(result.files, 'file')} ({readable_bytes(result.bytes)}): {len(result.damage)} damaged.")
        for damage in result.damage:
            lost = ", ".join(damage.image_ids)
            say(
                f"{damage.file}: {damage.cause}. "
                + (f"Run `coloseek index` on their source, or add again: {lost}" if lost else "Run `coloseek rebuild`.")
            )
    if result.upgrading:
        note("The index is from an earlier version, and is being made again. Searches wait for that.")
    if result.damage:
        raise DataLossError(f"found {plural(len(result.damage), 'damaged file')}")


@with_target
def rebuild(target: Target, pattern_training: TrainingOption = None) -> None:
    """Remake the model and the index from the working copies. Searches go on meanwhile."""
    training = None if pattern_training is None else read_training(pattern_training)
    with target.connect() as client, progress_bar("Rebuilding") as show:
        client.rebuild(pattern_training=training)
        status = client.wait(settled=True, on_progress=lambda now: show(now.rebuilt, now.images))
        lost = [image.id for image in client.list_images("failed") if image.damaged and not image.searchable]
    if target.json:
        say_json(asdict(status))
    else:
        say(f"Rebuilt the index of {plural(status.images, 'image')}.")
    if lost:
        raise DataLossError(
            f"left out {plural(len(lost), 'image')} whose stored data is damaged, such as {lost[0]}: "
            "`coloseek failed` lists them, and `coloseek index` on their source repairs them"
        )


@with_target
def compact(target: Target) -> None:
    """Merge the index and erase what is left of deleted images. In a cluster, call an indexing replica."""
    with target.connect() as client:
        segments = client.compact()
    if target.json:
        say_json({"segments": segments})
    else:
        say(f"Compacted the index into {plural(segments, 'segment')}.")
