"""`coloseek overview`."""

from typing import Annotated

import typer

from coloseek.errors import InvalidInputError
from coloseek_services.cli.inputs.arguments import WhereOption, read_query, read_where
from coloseek_services.cli.render.output import plural, say, say_columns, say_json
from coloseek_services.cli.target import Target, with_target


@with_target
def overview(
    target: Target,
    groups: Annotated[int, typer.Option(metavar="N", help="Most groups.")] = 12,
    zoom: Annotated[
        list[int] | None, typer.Option(metavar="N", min=1, help="Divide the group with this number; repeatable.")
    ] = None,
    query: Annotated[str | None, typer.Option(metavar="TEXT", help="Only the images that answer this.")] = None,
    where: WhereOption = None,
) -> None:
    """Divide a collection into groups of similar images."""
    wanted, passing = None if query is None else read_query(query), read_where(where)
    with target.connect() as client:
        seen = client.overview(groups, query=wanted, where=passing)
        for number in zoom or ():
            if number > len(seen.groups):
                raise InvalidInputError(f"there is no group {number} among {plural(len(seen.groups), 'group')}")
            seen = client.overview(groups, query=wanted, where=passing, zoom=seen.groups[number - 1].zoom)
    if target.json:
        listed = [{"image_id": it.image_id, "size": it.size, "sample_ids": it.sample_ids} for it in seen.groups]
        say_json({"images": seen.images, "exact": seen.exact, "groups": listed})
        return
    say(f"{'' if seen.exact else 'About '}{plural(seen.images, 'image')} in {plural(len(seen.groups), 'group')}.")
    if rows := [(n, it.size, it.image_id, "  ".join(it.sample_ids[:3])) for n, it in enumerate(seen.groups, 1)]:
        say_columns([("#", "images", "typical", "others"), *rows], right=(0, 1))
