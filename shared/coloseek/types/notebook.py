"""A search's result as a notebook shows it."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from coloseek.types.hits import Hit, SearchResult
    from coloseek.types.images import Thumbnail

SHOWN_HITS = 48


def result_html(result: "SearchResult", thumbnails: Mapping[str, "Thumbnail"]) -> str:
    """A hit without a thumbnail is shown by its caption alone."""
    figures = "".join(_figure(hit, thumbnails.get(hit.image_id)) for hit in result.hits[:SHOWN_HITS])
    more = [f"And {len(result.hits) - SHOWN_HITS:,} more."] * (len(result.hits) > SHOWN_HITS)
    notes = "".join(f"<p>{escape(note)}</p>" for note in [*more, *result.notes])
    return f'<div style="display:flex;flex-wrap:wrap;gap:12px">{figures or "No hits."}</div>{notes}'


def _figure(hit: "Hit", thumbnail: "Thumbnail | None") -> str:
    picture = ""
    if thumbnail:
        picture = (
            '<div style="position:relative;width:fit-content;overflow:hidden">'
            f'<img src="data:image/jpeg;base64,{b64encode(thumbnail.jpeg).decode()}" alt="" '
            f'style="display:block;margin:0;max-width:200px;max-height:200px">{"".join(_frames(hit, thumbnail))}</div>'
        )
    caption = f"<figcaption><b>{hit.score:.2f}</b> {escape(hit.image_id)}</figcaption>"
    return f'<figure style="margin:0;width:200px;overflow-wrap:anywhere">{picture}{caption}</figure>'


def _frames(hit: "Hit", thumbnail: "Thumbnail") -> Iterator[str]:
    for box in [place.box for leaf in hit.leaves for place in leaf.occurrences] or [hit.box]:
        part = box.scaled(1 / thumbnail.width, 1 / thumbnail.height)
        yield (
            '<div style="position:absolute;box-sizing:border-box;border:2px solid #ffd400;outline:1px solid #000;'
            f'left:{part.x:.1%};top:{part.y:.1%};width:{part.width:.1%};height:{part.height:.1%}"></div>'
        )
