"""Answering InspectImage and InspectModel."""

from collections.abc import Iterator

import numpy as np

from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.inspection_pb2 import Components, Layer
from coloseek.wire.arrays import array_to_wire
from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.channels.color_windows.channel import COLOR_WINDOWS
from coloseek_engine.channels.pattern.channel import PATTERN
from coloseek_engine.channels.pattern.windows import HARRIS, cut_patterns, pattern_maps
from coloseek_engine.channels.shape.channel import SHAPE, eigenwindows
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.saliency import saliency_maps
from coloseek_engine.model import Model


def inspect_image(pixels: Pixels, model: Model) -> calls.InspectImageResponse:
    """`pixels` are no larger than the pictures that `pattern` cuts its windows from."""
    layers = [*_pattern_layers(pixels, model), *_like_layers(pixels)]
    return calls.InspectImageResponse(picture=array_to_wire(pixels), layers=layers)


def inspect_model(model_id: int, model: Model) -> calls.InspectModelResponse:
    components = (
        Components(name=name, eigenvalues=array_to_wire(it.eigenvalues), eigenwindows=array_to_wire(pictures))
        for name, it, pictures in (
            ("pattern", model[PATTERN], model[PATTERN].eigenwindows()),
            ("like", model[SHAPE], eigenwindows(model[SHAPE])),
        )
    )
    return calls.InspectModelResponse(components=components, model=model_id)


def _pattern_layers(pixels: Pixels, model: Model) -> Iterator[Layer]:
    patterns = cut_patterns(pixels)
    left, top, side = patterns.places.T
    windows = np.column_stack([left + side / 2, top + side / 2, side, np.zeros(len(side))])
    local = patterns.accepted(model[PATTERN].thresholds)[1:]
    yield _layer("pattern: global", None, windows[:1])
    for name, saliency in pattern_maps(pixels).items():
        own = (patterns.detectors[local] == saliency.detector) & (
            (side[local] == saliency.side) | (saliency.detector == HARRIS)
        )
        yield _layer(f"pattern: {name}", saliency.values, windows[local[own]])


def _like_layers(pixels: Pixels) -> Iterator[Layer]:
    for name, values in saliency_maps(pixels).items():
        yield _layer(f"like: {name}", values, np.empty((0, 4)))
    picture = Picture(pixels)
    for channel in (SHAPE, COLOR_WINDOWS):
        yield _layer(f"like: {channel.name}", None, channel.stored_windows(picture).places)


def _layer(name: str, saliency: Floats | None, windows: Array) -> Layer:
    values = None if saliency is None else array_to_wire(saliency)
    return Layer(name=name, saliency=values, windows=array_to_wire(windows.astype(np.float32)))
