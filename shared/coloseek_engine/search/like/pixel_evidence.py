"""What one image's thumbnail says about an example: a better pose, and how alike the two are under it."""

import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.kernels.simd import kernel
from coloseek_engine.search.like.alignment import finest_template, refine, slide
from coloseek_engine.search.like.comparison import COLOR_COMPARISONS, DETAIL_COMPARISONS, compare_colors, compare_detail
from coloseek_engine.search.like.example import Appearance
from coloseek_engine.search.like.poses import distance
from coloseek_engine.search.like.sampling import make_mipmap, sample_like

PIXEL_EVIDENCE = ("moved", *DETAIL_COMPARISONS, *COLOR_COMPARISONS)
_COLORS_AT = 1 + len(DETAIL_COMPARISONS)
_COARSE = 2  # the template at which colors are compared


@kernel
def weigh_pixels(
    mosaic: Pixels, image: complex, appearance: Appearance, poses: Array, wanted: Array, firm: bool, evidence: Floats
) -> None:
    """Refine the `wanted` poses in place and fill in their `PIXEL_EVIDENCE`. A `firm` shape pose does not move far."""
    mipmap, templates, size = make_mipmap(mosaic, image), appearance.templates, appearance.size
    for kind in np.flatnonzero(wanted):
        pose = slide(mipmap, templates[1], size, poses[kind]) if kind else poses[kind]
        finest = finest_template(mipmap, templates, size, pose)
        for level, steps in ((min(finest, _COARSE) if kind else max(finest - 2, 0), 3), (finest, 2)):
            pose = refine(mipmap, templates[level], appearance.solvers[level], size, pose, steps)
        moved = distance(pose, poses[kind], size)
        if kind or not firm or moved < 0.2:
            poses[kind] = pose
        evidence[kind, 0] = np.log(0.03 + moved)
        fine, coarse = templates[finest], templates[min(finest, _COARSE)]
        compare_detail(fine, sample_like(mipmap, poses[kind], fine, size, 3), evidence[kind, 1:])
        compare_colors(
            coarse, sample_like(mipmap, poses[kind], coarse, size, 3), appearance.palettes, evidence[kind, _COLORS_AT:]
        )
