"""`coloseek labels ...`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from coloseek.types.images import ImageUpdate
from coloseek.types.labels import Label, label_name
from coloseek_services.cli.inputs.arguments import Ids, read_box, read_ids
from coloseek_services.cli.render.output import note, plural, say_columns, say_json, say_updated, score_text
from coloseek_services.cli.render.spreadsheet import CsvOption, say_csv
from coloseek_services.cli.target import Target, with_target

app = typer.Typer(help="Label images, list the labels, and spread them to similar images.")
Name = Annotated[str, typer.Argument(metavar="LABEL", help="Such as animal/cat.")]
_NONE_YET = "No image has a label yet. Give one: coloseek labels add LABEL ID..."


@app.command()
@with_target
def add(
    target: Target,
    name: Name,
    ids: Ids,
    probability: Annotated[float, typer.Option(metavar="P", help="From 0 to 1.")] = 1.0,
    box: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Label this part, in pixels.")] = None,
) -> None:
    """Give a label to images."""
    label = Label(name, probability, read_box(box))
    _update(
        target,
        [ImageUpdate(image_id, labels=label) for image_id in dict.fromkeys(read_ids(ids))],
        f"the label {label.name}",
    )


@app.command()
@with_target
def remove(target: Target, name: Name, ids: Ids) -> None:
    """Take a label, and all below it, from images. No later spread brings back a spread one."""
    updates = [ImageUpdate(image_id, remove_labels=name) for image_id in dict.fromkeys(read_ids(ids))]
    _update(target, updates, f"no label {label_name(name)}")


@app.command("import")
@with_target
def import_labels(target: Target, file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Give the labels in a JSONL file, with lines such as {"id": "12.jpg", "labels": ["animal/cat"]}."""
    from coloseek_services.cli.inputs.label_list import read_label_list

    updates = [ImageUpdate(image_id, labels=labels) for image_id, labels in read_label_list(file).items()]
    _update(target, updates, "the listed labels")


@app.command("list")
@with_target
def list_labels(target: Target, csv: CsvOption = False) -> None:
    """Show the hierarchy of labels, and how many images have each."""
    with target.connect() as client:
        counts = client.list_labels()
    if csv:
        say_csv(("name", "images", "spread"), map(asdict, counts))
    elif target.json:
        for count in counts:
            say_json(asdict(count))
    elif counts:
        say_columns([("images", "spread", "label"), *((it.images, it.spread, it.name) for it in counts)], right=(0, 1))
    else:
        note(_NONE_YET)


@app.command()
@with_target
def spread(
    target: Target,
    names: Annotated[list[str] | None, typer.Argument(metavar="LABEL...", help="All by default.")] = None,
    store: Annotated[bool, typer.Option("--store", help="Give the labels, and do not just list them.")] = False,
    min_probability: Annotated[float, typer.Option(metavar="P", help="Lowest probability.")] = 0.5,
    top: Annotated[int, typer.Option(metavar="N", help="Most images for each label.")] = 1000,
    csv: CsvOption = False,
) -> None:
    """Find the images that probably deserve a label, from those that have it."""
    with target.connect() as client:
        found = client.spread_labels(*names or (), store=store, min_probability=min_probability, top=top)
    if csv:
        say_csv(("label", "probability", "image_id"), map(asdict, found))
    elif target.json:
        for suggestion in found:
            say_json(asdict(suggestion))
    elif found:
        rows = ((it.label, score_text(it.probability), it.image_id) for it in found)
        say_columns([("label", "probability", "image"), *rows], right=(1,))
        note(f"Stored {plural(len(found), 'label')}." if store else "Nothing was stored; add --store to do so.")
    else:
        note("No other image is likely enough to deserve a label.")


@app.command()
@with_target
def dictionary(
    target: Target,
    examples: Annotated[int, typer.Option(metavar="N", help="Images for each label.")] = 4,
    csv: CsvOption = False,
) -> None:
    """List each label's typical images."""
    with target.connect() as client:
        entries = client.dictionary(examples)
    if csv:
        say_csv(("label", "images", "typical_ids"), map(asdict, entries))
    elif target.json:
        for entry in entries:
            say_json(asdict(entry))
    elif entries:
        rows = ((it.label, it.images, "  ".join(it.typical_ids)) for it in entries)
        say_columns([("label", "images", "typical"), *rows], right=(1,))
    else:
        note(_NONE_YET)


def _update(target: Target, updates: list[ImageUpdate], outcome: str) -> None:
    with target.connect() as client:
        say_updated(client.update(updates), outcome, target.json)
