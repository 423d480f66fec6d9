"""What one image's thumbnail says about an example: a better pose, and how alike the two are under it."""

from typing import NamedTuple

import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.kernels.simd import kernel
from coloseek_engine.search.like.alignment import REFINED, Templates, finest_template, refine, slide
from coloseek_engine.search.like.blocks import BLOCKS, compare_blocks
from coloseek_engine.search.like.comparison import COLORS, DETAIL, compare_colors, compare_detail
from coloseek_engine.search.like.evidence import EITHER, LOWERS, Evidence, qualified, record_of
from coloseek_engine.search.like.poses import distance, square
from coloseek_engine.search.like.sampling import make_mipmap, resolution, sample_like
from coloseek_engine.search.like.window_evidence import COLOR_POSE, NEGATIVE_POSE

_WHOLE = (
    Evidence("moved", "both", LOWERS),  # how far refining took the pose
    Evidence("sharpness", "both", EITHER),  # the thumbnail's pixels for each of the finest template's
    *DETAIL,
    *COLORS,
)
PIXEL_EVIDENCE = (*_WHOLE, *qualified("fine", BLOCKS), *qualified("coarse", BLOCKS))
WHOLE_RECORD, BLOCKS_RECORD = record_of(_WHOLE), record_of(BLOCKS)
_COLORS_AT, _COARSE_BLOCKS_AT = 2, 4  # templates


class Appearance(NamedTuple):
    """An example's pixels, ready for verification."""

    size: complex
    templates: Templates
    solvers: Templates
    ratings: Templates  # of each template's blocks
    palettes: Floats


@kernel
def weigh_pixels(
    mosaic: Pixels,
    image: complex,
    appearance: Appearance,
    poses: Array,
    wanted: Array,
    firm: Array,
    whole: Array,
    blocks: Array,
) -> None:
    """Refine the `wanted` poses in place, of which the `firm` ones do not move far, and fill in their records.

    Those are one of `WHOLE_RECORD` and two of `BLOCKS_RECORD` for each pose.
    """
    mipmap = make_mipmap(mosaic, image)
    templates = appearance.templates
    size = appearance.size
    for kind in np.flatnonzero(wanted):
        pose = slide(mipmap, templates[1], size, poses[kind]) if kind == COLOR_POSE else poses[kind]
        sign = -1.0 if kind == NEGATIVE_POSE else 1.0
        level = min(finest_template(mipmap, templates, size, pose), REFINED)
        for at, steps in ((min(level, _COLORS_AT) if kind == COLOR_POSE else max(level - 2, 0), 3), (level, 2)):
            pose = refine(mipmap, templates[at], appearance.solvers[at], size, pose, steps, sign)
        moved = distance(pose, poses[kind], size)
        evidence = whole[kind, 0]
        if not firm[kind] or moved < 0.2:
            poses[kind] = pose
        pose, fine, coarse = poses[kind], templates[level], templates[min(level, _COLORS_AT)]
        compare_detail(fine, sample_like(mipmap, pose, fine, size, 3), evidence)
        compare_colors(coarse, sample_like(mipmap, pose, coarse, size, 3), appearance.palettes, evidence)
        finest = finest_template(mipmap, templates, size, pose)
        for number, at in enumerate((finest, min(max(finest - 1, 0), _COARSE_BLOCKS_AT))):
            compare_blocks(mipmap, pose, templates[at], appearance.ratings[at], size, sign, blocks[kind, number])
        covered = size.real * size.imag * square(pose[1]) * resolution(mipmap)
        evidence.moved = np.log(0.03 + moved)
        evidence.sharpness = np.log(min(covered / templates[finest][0].size, 4) + 0.1)
