"""`coloseek vectors ...`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from coloseek.types.vectors import Measure, shortened, space_named
from coloseek_services.cli.inputs.arguments import Ids, YesOption, confirm_drop, read_ids, refuse_unknown
from coloseek_services.cli.render.output import note, plural, say, say_columns, say_json, say_updated
from coloseek_services.cli.render.spreadsheet import CsvOption, say_csv
from coloseek_services.cli.target import Target, with_target

app = typer.Typer(help="Declare, give and read your own vectors, which `nearest` compares.")
Name = Annotated[str, typer.Argument(metavar="NAME", help="Such as clip.")]
_READ_AT_ONCE = 1_000


@app.command()
@with_target
def declare(
    target: Target,
    name: Name,
    length: Annotated[int, typer.Argument(metavar="LENGTH", help="How many numbers each has.")],
    measure: Annotated[Measure, typer.Option(help="What makes two vectors near.")] = "cosine",
) -> None:
    """Let a collection's images have a vector of this name."""
    with target.connect() as client:
        client.declare_vector(name, length, measure)
    if target.json:
        say_json({"declared": name})
    else:
        say(f"Declared {name}. Give the vectors with: coloseek vectors import {name} FILE")


@app.command("list")
@with_target
def list_vectors(target: Target, csv: CsvOption = False) -> None:
    """Show the declared vectors, and how many images have each."""
    with target.connect() as client:
        spaces = client.describe().vectors
    columns = "name", "length", "measure", "images"
    if csv:
        say_csv(columns, map(asdict, spaces))
    elif target.json:
        for space in spaces:
            say_json(asdict(space))
    elif spaces:
        say_columns([columns, *(tuple(asdict(it).values()) for it in spaces)], right=(1, 3))
    else:
        note("No vector is declared yet. Declare one: coloseek vectors declare NAME LENGTH")


@app.command("import")
@with_target
def import_vectors(target: Target, name: Name, file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Give the vectors in a JSONL file, with lines such as {"id": "12.jpg", "vector": [0.1, 0.7]}.

    FILE may also come from numpy.savez(FILE, ids=ids, vectors=vectors).
    """
    from coloseek_services.cli.inputs.vector_list import read_vector_list

    listed = read_vector_list(file)
    with target.connect() as client:
        space_named(name, client.describe().vectors)
        say_updated(client.set_vectors(name, listed), "the listed vector", target.json)


@app.command()
@with_target
def export(
    target: Target,
    name: Name,
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID...", help="All by default.")] = None,
) -> None:
    """Print the vectors of this name, as `import` reads them."""
    with target.connect() as client:
        space_named(name, client.describe().vectors)
        wanted = read_ids(ids) if ids else [it.id for it in client.list_images()]
        known: set[str] = set()
        for start in range(0, len(wanted), _READ_AT_ONCE):
            for image in client.get(wanted[start : start + _READ_AT_ONCE], vectors=True).values():
                known.add(image.id)
                if name in image.vectors:
                    say_json({"id": image.id, "vector": shortened(image.vectors[name])})
    refuse_unknown([it for it in wanted if ids and it not in known])


@app.command()
@with_target
def remove(target: Target, name: Name, ids: Ids) -> None:
    """Take the vector of this name from images."""
    with target.connect() as client:
        space_named(name, client.describe().vectors)
        say_updated(client.set_vectors(name, dict.fromkeys(read_ids(ids))), f"no vector {name}", target.json)


@app.command()
@with_target
def drop(target: Target, name: Name, yes: YesOption = False) -> None:
    """Erase every image's vector of this name, and the declaration."""
    with target.connect() as client:
        contents = f"the vector {name} of {plural(space_named(name, client.describe().vectors).images, 'image')}"
        confirm_drop(contents, yes)
        client.drop_vector(name)
    if target.json:
        say_json({"dropped": name})
    else:
        say(f"Dropped {contents}.")
