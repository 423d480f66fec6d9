"""All the features of one image, before a model has normalized them."""

from collections.abc import Sequence

import numpy as np

from coloseek.types.feature_specs import stored_specs
from coloseek_engine.arrays import Arrays, Pixels, nest
from coloseek_engine.channels.features.appearance import describe_appearance
from coloseek_engine.channels.features.registry import FEATURES, Colors
from coloseek_engine.color.reduction import AREA, reduced
from coloseek_engine.color.spaces import SPACES

COLUMN_AREA = AREA // 4  # the pixels that the features of the registry look at


def summarize(small: Pixels, specs: Sequence[str] = ()) -> Arrays:
    """The default set and the added `specs`, of a `reduced` sRGB picture."""
    tiny, wanted = reduced(small, COLUMN_AREA), {spec.column: spec for spec in stored_specs(tuple(specs))}
    colors = {space: Colors.of(tiny, SPACES[space]) for space in {spec.space for spec in wanted.values()}}
    columns = {name: FEATURES[spec.feature].describe(colors[spec.space]) for name, spec in wanted.items()}
    summary = nest("vector", describe_appearance(small)) | columns | {"colorful": np.array([colors["hue"].stability])}
    return {name: values.astype(np.float32, copy=False) for name, values in summary.items()}
