"""Showing what a search sees: GetPalette, Explain, BackProject, InspectImage and InspectModel."""

from collections.abc import Iterator

import numpy as np

from coloseek.errors import PreconditionError
from coloseek.limits import check_limit
from coloseek.query.examples import Example
from coloseek.query.leaves.pattern import Pattern
from coloseek.query.tree import Query
from coloseek.types.color_terms import MAX_SCHEME_COLORS
from coloseek.v1 import color_pb2, query_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.inspection_pb2 import Components, Layer
from coloseek.wire.arrays import array_to_wire
from coloseek.wire.records import from_wire
from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.channels.color_windows.channel import COLOR_WINDOWS
from coloseek_engine.channels.colormap.explanation import image_palette
from coloseek_engine.channels.pattern.channel import PATTERN
from coloseek_engine.channels.pattern.windows import HARRIS, cut_patterns, pattern_maps
from coloseek_engine.channels.shape.channel import SHAPE, eigenwindows
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.reflection import Reflection
from coloseek_engine.imaging.saliency import saliency_maps
from coloseek_engine.model import Model
from coloseek_engine.search import explanation
from coloseek_engine.search.compiler import check_size
from coloseek_engine.search.leaves import read_pattern
from coloseek_services.query.cluster.corpus import Corpus

_USUAL_COLORS = 6


def palette(corpus: Corpus, request: calls.GetPaletteRequest) -> calls.GetPaletteResponse:
    check_limit(request.colors, MAX_SCHEME_COLORS, "colors in one palette")
    found = image_palette(corpus.picture(from_wire(request.image, Example)), request.colors or _USUAL_COLORS)
    swatches = [color_pb2.Swatch(color=it.hex, share=it.share, name=it.name) for it in found]
    return calls.GetPaletteResponse(swatches=swatches)


def explain(corpus: Corpus, request: calls.ExplainRequest) -> calls.ExplainResponse:
    check_size(query := from_wire(request.query, Query))
    picture = corpus.picture(from_wire(request.image, Example))
    masks = explanation.explain(query, picture)
    evidence = [calls.Evidence(leaf=leaf, mask=array_to_wire(mask)) for leaf, mask in masks.items()]
    absent = 1 - picture.present.mean()
    return calls.ExplainResponse(picture=array_to_wire(picture.pixels), evidence=evidence, absent=absent)


def back_project(corpus: Corpus, request: calls.BackProjectRequest) -> calls.BackProjectResponse:
    model = _model(corpus)
    matcher = read_pattern(from_wire(request.pattern, Pattern), corpus)(model, Reflection())
    pictures = (
        query_pb2.Prototype(picture=array_to_wire(it.picture(model[PATTERN])), cell=it.cell, examples=it.members)
        for it in matcher.sought
    )
    return calls.BackProjectResponse(prototypes=pictures, rejected=matcher.rejected, model=corpus.generation.model_id)


def inspect_image(corpus: Corpus, request: calls.InspectImageRequest) -> calls.InspectImageResponse:
    pixels = corpus.picture(from_wire(request.image, Example)).pixels
    layers = [*_pattern_layers(pixels, _model(corpus)), *_like_layers(pixels)]
    return calls.InspectImageResponse(picture=array_to_wire(pixels), layers=layers)


def inspect_model(corpus: Corpus, _: calls.InspectModelRequest) -> calls.InspectModelResponse:
    model = _model(corpus)
    components = (
        Components(name=name, eigenvalues=array_to_wire(it.eigenvalues), eigenwindows=array_to_wire(pictures))
        for name, it, pictures in (
            ("pattern", model[PATTERN], model[PATTERN].eigenwindows()),
            ("like", model[SHAPE], eigenwindows(model[SHAPE])),
        )
    )
    return calls.InspectModelResponse(components=components, model=corpus.generation.model_id)


def _model(corpus: Corpus) -> Model:
    if corpus.model is None:
        raise PreconditionError("the collection has no model yet: add an image first")
    return corpus.model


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
