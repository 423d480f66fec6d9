"""`coloseek inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from coloseek.errors import InvalidInputError
from coloseek_services.cli.inputs.arguments import read_example, read_query
from coloseek_services.cli.render.hits import note_rejected
from coloseek_services.cli.render.output import say, say_json
from coloseek_services.cli.target import Target, with_target


@with_target
def inspect(
    target: Target,
    image: Annotated[Path | None, typer.Argument(metavar="IMAGE", help="Draw its saliency maps and windows.")] = None,
    image_id: Annotated[str | None, typer.Option("--id", metavar="ID", help="The same for a stored image.")] = None,
    model: Annotated[bool, typer.Option("--model", help="Draw the eigenwindows and eigenvalues.")] = False,
    query: Annotated[str | None, typer.Option(metavar="TEXT", help="Draw what a pattern(...) searches for.")] = None,
    page: Annotated[int, typer.Option(metavar="N", help="The page of a TIFF or PDF.")] = 1,
    sheet: Annotated[Path, typer.Option(metavar="PNG", help="Where to draw it.")] = Path("inspect.png"),
) -> None:
    """Draw what ColoSeek sees in an image, what its model has learned, or what a pattern searches for."""
    from coloseek_services.cli.render import inspection_sheets as sheets
    from coloseek_services.cli.render.sheet import check_destination, save_picture

    if sum(given is not None for given in (image, image_id, query)) + model != 1:
        raise InvalidInputError("give either an IMAGE, --id ID, --model or --query TEXT")
    if page != 1 and not image:
        raise InvalidInputError("--page goes with an IMAGE")
    check_destination(sheet)
    facts: dict[str, object]
    with target.connect() as client:
        if model:
            learned = client.inspect_model()
            picture = sheets.draw_model(learned)
            facts = {"eigenvalues": {name: it.eigenvalues.tolist() for name, it in learned.items()}}
        elif query is not None:
            projection = client.back_project(read_query(query))
            note_rejected({0: projection.rejected} if projection.rejected else {})
            picture = sheets.draw_prototypes(projection)
            facts = {"examples": [it.examples for it in projection.prototypes], "rejected": projection.rejected}
        else:
            seen = client.inspect_image(read_example(image, image_id, page=page))
            picture = sheets.draw_image(seen)
            facts = {"windows": {name: layer.windows.tolist() for name, layer in seen.layers.items()}}
    save_picture(picture, sheet)
    if target.json:
        say_json({"sheet": str(sheet), **facts})
    else:
        say(f"Drew {sheet}.")
