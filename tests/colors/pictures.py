import numpy as np
from PIL import ImageColor

from benchmarks.colors import columns
from coloseek.types.color_terms import ColorTerm
from coloseek_engine.channels.colormap.channel import map_colors
from coloseek_engine.channels.colormap.has_color import ColorMatcher
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.search.ranking import score_rows

WIDTH, HEIGHT = 400, 300


def picture(background, *patches):
    """A patch is a color, and then x, y, width and height in shares of the picture."""
    pixels = np.full((HEIGHT, WIDTH, 3), ImageColor.getrgb(background), np.uint8)
    for fill, x, y, width, height in patches:
        rows, columns = (
            slice(round(y * HEIGHT), round((y + height) * HEIGHT)),
            slice(round(x * WIDTH), round((x + width) * WIDTH)),
        )
        pixels[rows, columns] = ImageColor.getrgb(fill)
    return pixels


def snapshot_of(*pictures, segments=1):
    return columns.snapshot_of(columns.stacked([map_colors(Picture(it)) for it in pictures]), len(pictures), segments)


def color(name="", min_share=None, max_share=None, **term):
    return ColorMatcher(ColorTerm(name, **term), min_share, max_share)


def hits(query, *pictures):
    return score_rows(snapshot_of(*pictures), query, np.arange(len(pictures)))


def scores(query, *pictures):
    return [hit.score for hit in hits(query, *pictures)]


def holds(query, *pictures):
    return [score >= 0.5 for score in scores(query, *pictures)]
