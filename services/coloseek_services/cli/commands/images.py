"""`coloseek get`, `list`, `metadata` and `delete`."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Annotated

import typer

from coloseek.errors import InvalidInputError
from coloseek.types.images import ImageState, ImageUpdate, MetadataValue, StoredImage
from coloseek.types.labels import Label
from coloseek_services.cli.inputs.arguments import Ids, read_ids, refuse_unknown
from coloseek_services.cli.render.output import name_as_text, plural, say, say_columns, say_json, score_text, value_text
from coloseek_services.cli.render.spreadsheet import CsvOption, say_csv
from coloseek_services.cli.target import Target, with_target


@with_target
def get(target: Target, ids: Ids, csv: CsvOption = False) -> None:
    """Show images' state, size, metadata and labels."""
    ids = read_ids(ids)
    with target.connect() as client:
        found = client.get(ids)
    if csv:
        say_images_csv(found.values())
    for number, image in enumerate(() if csv else found.values()):
        if number and not target.json:
            say()
        _say_image(image, target.json)
    refuse_unknown([image_id for image_id in ids if image_id not in found])


@with_target
def list_images(
    target: Target,
    state: Annotated[ImageState | None, typer.Option(help="Only images in this state.")] = None,
    csv: CsvOption = False,
) -> None:
    """List a collection's images."""
    with target.connect() as client:
        if csv:
            say_images_csv(client.list_images(state))
            return
        for image in client.list_images(state):
            if target.json:
                say_json(image_json(image))
            else:
                say(f"{image.state:10}  {_size(image):>11}  {image.id}")


@with_target
def metadata(
    target: Target,
    image_id: Annotated[str, typer.Argument(metavar="ID")],
    changes: Annotated[
        list[str] | None, typer.Argument(metavar="KEY=TEXT...", help="Or KEY:=JSON, for other types than text.")
    ] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="KEY", help="Remove a key; repeatable.")] = None,
) -> None:
    """Change an image's metadata without indexing it again."""
    update = ImageUpdate(name_as_text(image_id), dict.fromkeys(remove or ()) | dict(map(_parse_change, changes or ())))
    with target.connect() as client:
        failures = client.update([update] if update.metadata else []).failures
        found = client.get([update.id])
    refuse_unknown([] if found else [update.id])
    if failures:
        raise failures[update.id]
    _say_image(found[update.id], target.json)


@with_target
def delete(target: Target, ids: Ids) -> None:
    """Remove images from a collection. The files stay where they are."""
    with target.connect() as client:
        items = client.delete(dict.fromkeys(map(name_as_text, ids))).items
    deleted, unknown = ([item.id for item in items if item.existed == existed] for existed in (True, False))
    if target.json:
        say_json({"deleted": deleted, "unknown": unknown})
    elif deleted:
        say(f"Deleted {plural(len(deleted), 'image')}.")
    refuse_unknown(unknown)


def image_json(image: StoredImage) -> dict[str, object]:
    return {
        "id": image.id,
        "state": image.state,
        "error": str(image.error) if image.error else None,
        "searchable": image.searchable,
        "width": image.width,
        "height": image.height,
        "metadata": image.metadata,
        "labels": [asdict(label) for label in image.labels],
        "source": image.origin.source,
        "location": image.origin.location,
        "added_at": image.added_at,
        "version": image.version,
    }


def say_images_csv(images: Iterable[StoredImage]) -> None:
    columns = "id", "state", "error", "searchable", "width", "height", "location", "source", "added_at", "version"
    labelled = (image_json(it) | {"labels": "; ".join(map(_label_text, it.labels))} for it in images)
    say_csv([*columns, "labels"], labelled)


def _say_image(image: StoredImage, as_json: bool) -> None:
    if as_json:
        say_json(image_json(image))
        return
    state = f"{image.state}: {image.error}" if image.error else image.state
    if image.searchable and image.state != "searchable":
        state += " (the image it replaces is still found)"
    facts = [("id", image.id), ("state", state), ("size", _size(image)), ("source", image.origin.source or "-")]
    facts += [("location", image.origin.location)] if image.origin.location else []
    typed = [(f"metadata.{key}", value_text(value)) for key, value in image.metadata.items()]
    labels = [("label", _label_text(label)) for label in image.labels]
    say_columns([*facts, ("added", f"{image.added_at:%Y-%m-%d %H:%M:%S} UTC"), *typed, *labels])


def _label_text(label: Label) -> str:
    place = f", at {label.box}" if label.box else ""
    return f"{label.name}, {score_text(label.probability)}{place}{', spread' * label.spread}"


def _size(image: StoredImage) -> str:
    return f"{image.width}x{image.height}" if image.width else "-"


def _parse_change(change: str) -> tuple[str, MetadataValue | None]:
    """A type is never guessed: sku=007 stays text."""
    from coloseek_services.cli.inputs.jsonl import metadata_value

    key, equals, text = change.partition("=")
    if not equals:
        raise InvalidInputError(f"write KEY=TEXT or KEY:=JSON, not {change!r}")
    try:
        return (key[:-1], metadata_value(json.loads(text))) if key.endswith(":") else (key, text)
    except ValueError as error:
        raise InvalidInputError(f"the value of {key[:-1]!r} is not valid: {error}") from None
