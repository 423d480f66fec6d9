"""The pictures of `coloseek inspect`, `explain` and `palette`."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from coloseek.types.color_terms import Swatch
from coloseek.types.inspection import BackProjection, Components, Explanation, ImageInspection, Layer
from coloseek_engine.arrays import Pixels
from coloseek_services.cli.render.output import plural

_PANEL, _GAP, _CAPTION = 480, 16, 26
_WINDOW, _PITCH, _CHART = 32, 34, 240
_BACKGROUND, _TEXT, _LINE = "#18181b", "#e4e4e7", "#4ade80"
_CORNERS = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2
_DECADES = 4  # of the eigenvalues' chart


def draw_image(seen: ImageInspection) -> Image.Image:
    picture, zoom = _as_panel(seen.picture)
    panels = [
        (
            f"{name}, {plural(len(layer.windows), 'window')}" if len(layer.windows) else name,
            _layer(picture, layer, zoom),
        )
        for name, layer in seen.layers.items()
    ]
    return _arranged(panels, columns=3)


def draw_model(learned: Mapping[str, Components]) -> Image.Image:
    caption = "{}: a row for each cell, with its eigenwindows and its eigenvalues (logarithmic; the largest is {:.3g})"
    return _arranged([(caption.format(name, it.eigenvalues.max()), _cells(it)) for name, it in learned.items()], 1)


def draw_prototypes(projection: BackProjection) -> Image.Image:
    panels = [
        (
            f"cell {it.cell}, from example {', '.join(str(number + 1) for number in it.examples)}",
            Image.fromarray(it.picture).resize((256, 256)),
        )
        for it in projection.prototypes
    ]
    return _arranged(panels, columns=4)


def draw_evidence(explanation: Explanation) -> Image.Image:
    """The pixels that answer keep their color. The others fade into a checkerboard, so that any color stands out."""
    picture, _ = _as_panel(explanation.picture)
    squares = np.where((np.indices(picture.size[::-1]) // 8).sum(axis=0) % 2, 105, 135).astype(np.uint8)
    faded = Image.blend(Image.fromarray(squares), picture.convert("L"), 0.2).convert("RGB")
    panels = [
        (
            f"leaf {leaf + 1}: {explanation.shares[leaf]:.1%}",
            Image.composite(picture, faded, Image.fromarray(mask).resize(picture.size)),
        )
        for leaf, mask in explanation.masks.items()
    ]
    return _arranged([("image", picture), *panels], columns=3)


def draw_palette(swatches: Sequence[Swatch]) -> Image.Image:
    panels = [(f"{it.share:.1%}  {it.name}  {it.color}", Image.new("RGB", (256, 128), it.color)) for it in swatches]
    return _arranged(panels, columns=3)


def _as_panel(pixels: Pixels) -> tuple[Image.Image, float]:
    zoom = _PANEL / max(pixels.shape[:2])
    height, width = (max(1, round(side * zoom)) for side in pixels.shape[:2])
    return Image.fromarray(pixels).resize((width, height)), zoom


def _layer(picture: Image.Image, layer: Layer, zoom: float) -> Image.Image:
    canvas = picture.copy()
    if layer.saliency is not None:
        levels = (layer.saliency * (255 / max(layer.saliency.max(), 1e-9))).astype(np.uint8)
        canvas = Image.blend(picture, Image.fromarray(levels).resize(picture.size).convert("RGB"), 0.85)
    pen = ImageDraw.Draw(canvas)
    for x, y, side, angle in layer.windows.tolist():
        corners = (complex(x, y) + side * np.exp(1j * angle) * _CORNERS) * zoom
        pen.polygon([(corner.real, corner.imag) for corner in corners], outline=_LINE)
    return canvas


def _cells(components: Components) -> Image.Image:
    cells, count = components.eigenvalues.shape
    canvas = Image.new("RGB", (count * _PITCH + _GAP + _CHART, cells * _PITCH), _BACKGROUND)
    shares = np.maximum(components.eigenvalues / max(components.eigenvalues.max(), 1e-9), 10.0**-_DECADES)
    heights = _WINDOW * (1 + np.log10(shares) / _DECADES)
    bar = _CHART // count
    pen = ImageDraw.Draw(canvas)
    for cell, number in np.ndindex(cells, count):
        window = Image.fromarray(components.eigenwindows[cell, number]).resize((_WINDOW, _WINDOW))
        canvas.paste(window, (number * _PITCH, cell * _PITCH))
        left, bottom = count * _PITCH + _GAP + number * bar, cell * _PITCH + _WINDOW
        pen.rectangle((left, bottom - max(0, round(heights.item(cell, number))), left + bar - 2, bottom), _LINE)
    return canvas


def _arranged(panels: Sequence[tuple[str, Image.Image]], columns: int) -> Image.Image:
    across = max(256, *(panel.width for _, panel in panels)) + _GAP
    down = max(panel.height for _, panel in panels) + _CAPTION + _GAP
    size = min(len(panels), columns) * across + _GAP, math.ceil(len(panels) / columns) * down + _GAP
    sheet = Image.new("RGB", size, _BACKGROUND)
    for number, (caption, panel) in enumerate(panels):
        left, top = _GAP + number % columns * across, _GAP + number // columns * down
        ImageDraw.Draw(sheet).text((left, top), caption, _TEXT, ImageFont.load_default(14))
        sheet.paste(panel, (left, top + _CAPTION))
    return sheet
