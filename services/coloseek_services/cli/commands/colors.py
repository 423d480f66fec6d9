"""`coloseek palette` and `coloseek explain`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from coloseek_services.cli.inputs.arguments import IdOption, ImageArgument, read_example, read_query
from coloseek_services.cli.render.output import note, say, say_columns, say_json
from coloseek_services.cli.render.spreadsheet import CsvOption, say_csv
from coloseek_services.cli.target import Target, with_target


@with_target
def palette(
    target: Target,
    image: ImageArgument = None,
    image_id: IdOption = None,
    box: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Only this part, in pixels.")] = None,
    colors: Annotated[int, typer.Option(metavar="N", help="Most colors.")] = 6,
    sheet: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw them.")] = None,
    csv: CsvOption = False,
) -> None:
    """List the main colors of an image."""
    example = read_example(image, image_id, box)
    with target.connect() as client:
        swatches = client.get_palette(example, colors)
    if csv:
        say_csv(("share", "color", "name"), map(asdict, swatches))
    elif target.json:
        say_json({"colors": [asdict(swatch) for swatch in swatches]})
    else:
        say_columns(((f"{it.share:.1%}", it.color, it.name) for it in swatches), right=(0,))
    if sheet:
        from coloseek_services.cli.render.inspection_sheets import draw_palette
        from coloseek_services.cli.render.sheet import check_destination, save_picture

        check_destination(sheet)
        save_picture(draw_palette(swatches), sheet)
        note(f"Drew {sheet}.")


@with_target
def explain(
    target: Target,
    query: Annotated[str, typer.Option(metavar="TEXT", help="""Such as 'has_color("red")'.""")],
    image: ImageArgument = None,
    image_id: IdOption = None,
    sheet: Annotated[Path, typer.Option(metavar="PNG", help="Where to draw it.")] = Path("explain.png"),
) -> None:
    """Draw the pixels of an image that answer a query about color."""
    from coloseek_services.cli.render.inspection_sheets import draw_evidence
    from coloseek_services.cli.render.sheet import check_destination, save_picture

    check_destination(sheet)
    wanted = read_query(query)
    example = read_example(image, image_id)
    with target.connect() as client:
        explanation = client.explain(wanted, example)
    save_picture(draw_evidence(explanation), sheet)
    if target.json:
        say_json({"sheet": str(sheet), "shares": explanation.shares})
        return
    for leaf, share in explanation.shares.items():
        say(f"Leaf {leaf + 1} covers {share:.1%} of the image.")
    say(f"Drew {sheet}.")
