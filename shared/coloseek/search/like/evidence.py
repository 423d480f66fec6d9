"""All the evidence that one image gives for an example: a few poses, and a row of numbers for each.

It reads only the example, the model and that image.
"""

import numpy as np

from coloseek.arrays import Array, Floats, frozen
from coloseek.index.neighbors import scan_rows
from coloseek.index.segment import Segment
from coloseek.search.like.alignment import Mipmap, finest_template, make_mipmap, refine, slide
from coloseek.search.like.comparison import COLOR_EVIDENCE, PIXEL_EVIDENCE, compare_colors, compare_pixels
from coloseek.search.like.example import TRAITS, Pattern, PreparedExample, Probes
from coloseek.search.like.votes import agreement, best_seeds, cast_votes, grow_pose, new_scratch, square, support
from coloseek.simd import kernel
from coloseek.windows.thumbnail import read_thumbnail

SLACK = {"shape": np.array([0.35, 0.3, 0.55], np.float32), "color": np.array([0.7, 0.4, 0.7], np.float32)}
_SHAPE_SLACK, _COLOR_SLACK = SLACK["shape"], SLACK["color"]
_TIGHT_SLACK = np.array([0.25, 0.06, 0.45], np.float32)
_SHAPE_POSES, _COLOR_POSES = 2, 2
IMAGE_EVIDENCE = ("all shapes", "central shapes", "all colors", "salient colors", "best color")
POSE_EVIDENCE = (
    "from color",
    "loose support",
    "loose count",
    "tight support",
    "tight count",
    "coverage",
    "color support",
    "turn",
    "upright",
    "skew",
    "zoom",
    "size in image",
)
EVIDENCE = TRAITS + IMAGE_EVIDENCE + POSE_EVIDENCE + PIXEL_EVIDENCE + COLOR_EVIDENCE
_IMAGE_AT = len(TRAITS)
_POSE_AT = _IMAGE_AT + len(IMAGE_EVIDENCE)
_PIXEL_AT = _POSE_AT + len(POSE_EVIDENCE)
_COLOR_AT = _PIXEL_AT + len(PIXEL_EVIDENCE)
_COUNT = len(EVIDENCE)


def gather_evidence(example: PreparedExample, segment: Segment, row: int) -> tuple[Array, Floats]:
    """Poses (n, 3) and their `EVIDENCE`; there is always at least one."""
    width, height = segment.sizes[row].tolist()
    votes = []
    for kind, probes in example.probes.items():
        table = segment.tables[kind]
        neighbors = scan_rows(
            np.array([row]), table.starts, table.cells, table.codes, table.places, probes.blocks, probes.floors, 3
        )
        votes.append(cast_votes(neighbors, probes.centers, probes.frames, probes.floors, max(width, height)))
    mipmap = make_mipmap(read_thumbnail(segment.thumbnail(row)))
    salience = example.probes["shape"].salience, example.probes["color"].salience
    return _examine(*votes, *salience, mipmap, complex(width, height), *example.pattern)


@kernel
def _examine(
    shapes, colors, shape_salience, color_salience, mipmap, image, size, templates, lumas, solvers, palettes, traits
):
    scratch, shrink = new_scratch(), np.sqrt(mipmap[0].shape[0] * mipmap[0].shape[1] / (image.real * image.imag))
    agreed, color_agreed = np.ones(len(shapes), np.float32), np.ones(len(colors), np.float32)
    evidence = np.zeros((_SHAPE_POSES + _COLOR_POSES, _COUNT), np.float32)
    poses, count = np.zeros((len(evidence), 3), np.complex128), 0
    evidence[:, :_IMAGE_AT] = traits
    evidence[:, _IMAGE_AT] = np.log1p(support(shapes, agreed, scratch)[0])
    evidence[:, _IMAGE_AT + 1] = np.sqrt(_mean_vote(shapes, agreed, shape_salience)[1])
    mean, salient, best = _mean_vote(colors, color_agreed, color_salience)
    evidence[:, _IMAGE_AT + 2], evidence[:, _IMAGE_AT + 3], evidence[:, _IMAGE_AT + 4] = mean, salient, best

    seeds, supports = best_seeds(shapes, _SHAPE_SLACK, 24, _SHAPE_POSES, scratch)
    for number in range(_SHAPE_POSES):
        if seeds[number] >= 0 and supports[number] > 0.6 * supports[0]:
            poses[count] = grow_pose(shapes, seeds[number], _SHAPE_SLACK, 2.0, agreed) * shrink
            count += 1
    from_shape = count
    seeds, supports = best_seeds(colors, _COLOR_SLACK, 8, _COLOR_POSES, scratch)
    for number in range(_COLOR_POSES):
        if seeds[number] >= 0 and supports[number] > 0.7 * supports[0]:
            rough = grow_pose(colors, seeds[number], _COLOR_SLACK, 1e6, color_agreed) * shrink
            rough[1], rough[2] = abs(rough[1]), 0
        elif number == 0:
            rough = np.array([image / 2, min(image.real / size.real, image.imag / size.imag), 0]) * shrink
        else:
            break
        poses[count] = slide(mipmap, templates[1], size, rough)
        count += 1

    for number in range(count):
        pose, row = poses[number], evidence[number]
        finest = finest_template(templates, size, pose)
        for level in (max(finest - 2, 0) if number < from_shape else min(finest, 2), finest):
            pose = refine(mipmap, templates[level], lumas[level], solvers[level], size, pose, 3)
        compare_pixels(mipmap, templates[finest], size, pose, row[_PIXEL_AT:])
        compare_colors(mipmap, templates[min(finest, 2)], palettes, size, pose, row[_COLOR_AT:])
        poses[number] = pose = pose / shrink
        row = row[_POSE_AT:]
        row[0] = number >= from_shape
        for at, slack in ((1, _SHAPE_SLACK), (3, _TIGHT_SLACK)):
            agreement(shapes, pose, 0j, slack, agreed)
            weight, windows = support(shapes, agreed, scratch)
            row[at], row[at + 1] = np.log1p(weight), np.log1p(windows)
        row[5] = _coverage(shapes, agreed, size)
        upright = np.array([pose[0], pose[1], pose[2]])
        agreement(colors, upright, 0j, _COLOR_SLACK, color_agreed)
        row[6] = _mean_vote(colors, color_agreed, color_salience)[0]
        zoom = np.sqrt(square(pose[1]))
        row[7], row[8], row[9] = (
            pose[1].real / zoom,
            np.exp(-20 * (1 - pose[1].real / zoom)),
            np.sqrt(square(pose[2])) / zoom,
        )
        row[10], row[11] = abs(np.log(zoom)), np.log(zoom * np.sqrt(size.real * size.imag / (image.real * image.imag)))
    return poses[:count], evidence[:count]


@kernel
def _mean_vote(votes: Array, agreed: Floats, salience: Floats) -> tuple[float, float, float]:
    """Of each probe's heaviest agreeing vote: the mean, the mean by salience, and the greatest."""
    best = np.zeros(len(salience) + 1, np.float32)
    for number in range(len(votes)):
        best[votes[number].probe] = max(best[votes[number].probe], votes[number].weight * agreed[number])
    return best.mean(), (best[:-1] * salience).sum(), best.max()


@kernel
def _coverage(votes: Array, agreed: Floats, size: complex) -> float:
    """The share of a 6×6 grid over the example that holds an agreeing vote."""
    tiles = np.zeros((6, 6), np.float32)
    for number in range(len(votes)):
        row, column = (
            int(5.99 * (votes[number].source.imag / size.imag + 0.5)),
            int(5.99 * (votes[number].source.real / size.real + 0.5)),
        )
        tiles[row, column] = max(tiles[row, column], agreed[number])
    return np.sqrt(tiles.mean())
