"""The registry of features (Worring and Gevers §4.1, §4.3): each turns a picture in any space into a row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coloseek.types.feature_specs import stored_specs
from coloseek_engine.arrays import Array, Arrays, Floats, Pixels, nest
from coloseek_engine.channels.features.appearance import Cutout, describe_appearance
from coloseek_engine.color.axes import Axes, Bins, bins, points, positions_of
from coloseek_engine.color.reduction import AREA, reduced
from coloseek_engine.color.spaces import SPACES, Space
from coloseek_engine.imaging.picture import Picture

# About how many bins there are for one, two and three axes.
_COARSE, _USUAL, _FINE = (8, 25, 36), (32, 121, 180), (96, 529, 1331)
_PRESENT = 0.25  # a pattern card has the colors with this much of an even share
_DOMINANT, _DOMINANT_ROUNDS = 6, 3
_DISTANCES = (1, 3, 5, 7)
_WAVELET_SIDE, _WAVELETS_KEPT = 16, 40
_REGION_SHARES = (0.005, 0.05)  # between small, middling and large regions

COLUMN_AREA = AREA // 4  # the pixels that the features of the registry look at


@dataclass(frozen=True)
class Colors:
    """A picture in one space."""

    axes: Axes
    shape: tuple[int, ...]  # height and width
    positions: Floats  # (axes, pixels), from 0 to 1
    weights: Floats  # (pixels,), with a sum of 1
    stability: float  # the mean of the weights before that

    @classmethod
    def of(cls, pixels: Pixels, space: Space, presence: Floats | None = None) -> "Colors":
        values = space.convert(pixels).reshape(-1, len(space.axes))
        weights = space.stability(pixels).ravel()
        positions = np.array([axis.position(values[:, number]) for number, axis in enumerate(space.axes)])
        if presence is not None:
            weights = weights * presence.ravel() / presence.mean()
        return cls(space.axes, pixels.shape[:2], positions, weights / weights.sum(), float(weights.mean()))

    @property
    def points(self) -> Floats:
        return points(self.axes, self.positions)

    @property
    def places(self) -> Floats:
        """(2, pixels): how far down and across each pixel's center is, from 0 to 1."""
        return (np.indices(self.shape).reshape(2, -1) + 0.5) / np.array(self.shape)[:, None]


def _bins(axes: Axes, about: tuple[int, ...] = _USUAL) -> Bins:
    return bins(axes, about[len(axes) - 1])


def _fine_bins(axes: Axes) -> Bins:
    return _bins(axes, _FINE)


def _means(values: Floats, weights: Floats, groups: Array, count: int) -> tuple[Floats, Array]:
    """The weighted mean of (n, k) values in each group, and the group's weight."""
    totals = np.bincount(groups, weights, count)
    sums = np.array([np.bincount(groups, column * weights, count) for column in values.T])
    return (sums / (totals + 1e-12)).T, totals


def histogram(colors: Colors) -> Floats:
    """Eq. 20, with each pixel shared among the bins around it, so that their edges do not matter."""
    return _bins(colors.axes).shares(colors.positions, colors.weights)[0]


def fine_histogram(colors: Colors) -> Floats:
    """The model joins these bins into clusters that fit the collection."""
    return _fine_bins(colors.axes).shares(colors.positions, colors.weights)[0]


def cumulative_histogram(colors: Colors) -> Floats:
    shares = histogram(colors).reshape(_bins(colors.axes).shape)
    for axis in range(shares.ndim):
        shares = shares.cumsum(axis)
    return shares.ravel()


def pattern_card(colors: Colors) -> Floats:
    """Which colors are there, whatever their amounts."""
    shares = histogram(colors)
    return (shares > _PRESENT / len(shares)).astype(np.float32)


def moments(colors: Colors) -> Floats:
    """Each coordinate's mean, and the roots of its second and third central moments."""
    values = colors.points
    mean = colors.weights @ values
    offsets = values - mean
    squares = offsets * offsets
    return np.concatenate([mean, np.sqrt(colors.weights @ squares), np.cbrt(colors.weights @ (squares * offsets))])


def dominant_colors(colors: Colors) -> Floats:
    """A histogram of the picture in six colors, which k-means finds from the fullest bins that lie apart."""
    grid, shares = _bins(colors.axes), histogram(colors)
    seeds, apart = [], np.ones(grid.count)
    for _ in range(_DOMINANT):
        seeds.append(grid.centers[(shares * apart).argmax()])
        apart = np.minimum(apart, np.square(grid.centers - seeds[-1]).sum(axis=1))
    centers, values = np.array(seeds), colors.points
    for _ in range(_DOMINANT_ROUNDS):
        owners = (values @ centers.T - np.square(centers).sum(axis=1) / 2).argmax(axis=1)
        centers, totals = _means(values, colors.weights, owners, _DOMINANT)
    return grid.shares(positions_of(colors.axes, centers), totals)[0]


def correlogram(colors: Colors) -> Floats:
    """Huang's autocorrelogram: for each distance and color, the chance that the color is there again."""
    grid = _bins(colors.axes)
    numbers = grid.nearest(colors.positions).reshape(colors.shape)
    weights = colors.weights.reshape(colors.shape)
    # A color of a few pixels says little, and must not reach a chance of 1.
    shares = np.bincount(numbers.ravel(), colors.weights, grid.count) + 0.005
    chances = []
    for step in _DISTANCES:
        again = np.zeros(colors.shape, np.float32)
        again[step:] += numbers[step:] == numbers[:-step]
        again[:, step:] += numbers[:, step:] == numbers[:, :-step]
        chances.append(np.bincount(numbers.ravel(), (again * weights).ravel(), grid.count) / (2 * shares))
    return np.concatenate(chances)


def spatial_chromatic(colors: Colors) -> Floats:
    """Cinque's: each color's share, center of gravity and spread. The last two count for as much as there is of it."""
    grid = _bins(colors.axes, _COARSE)
    places = colors.places - 0.5
    shares, down, across, squares = (
        grid.shares(colors.positions, colors.weights * factor)[0] for factor in (1, *places, (places**2).sum(axis=0))
    )
    centers = np.array([down, across]) / (shares + 1e-9)
    spreads = np.sqrt(np.maximum(0, squares / (shares + 1e-9) - (centers**2).sum(axis=0)))
    return (np.sqrt(np.maximum(shares, 0)) * np.vstack([np.ones(grid.count), 2 * centers, spreads])).ravel()


def grid_histograms(colors: Colors, side: int = 3) -> Floats:
    """A coarse histogram of each of `side` × `side` blocks."""
    down, across = (colors.places * side).astype(int)
    shares = _bins(colors.axes, _COARSE).shares(colors.positions, colors.weights, down * side + across, side**2)
    return (shares / (shares.sum(axis=1, keepdims=True) + 1e-12)).ravel()


def quadtree(colors: Colors) -> Floats:
    """The whole, its quarters and their quarters. Each level counts twice as much as the one above."""
    return np.concatenate([grid_histograms(colors, 2**level) / 2**level for level in range(3)])


def wavelet(colors: Colors) -> Floats:
    """Jacobs's signature: each coordinate's mean, and the signs of its largest Haar coefficients."""
    haar = np.ones((1, 1))
    while len(haar) < _WAVELET_SIDE:
        haar = np.vstack([np.kron(haar, [1, 1]), np.kron(np.eye(len(haar)), [1, -1])]) / 2**0.5
    values, signature = colors.points, []
    for channel, mean in zip(values.T, colors.weights @ values, strict=True):
        steady = ((channel - mean) * colors.weights / colors.weights.max()).reshape(colors.shape)
        small = cv2.resize(steady, (_WAVELET_SIDE,) * 2, interpolation=cv2.INTER_AREA)
        details = (haar @ small @ haar.T).ravel()[1:]
        least = max(1e-3, np.sort(abs(details))[-_WAVELETS_KEPT])
        signature += [[8 * mean], np.sign(details) * (abs(details) >= least)]
    return np.concatenate(signature)


def regions(colors: Colors) -> Floats:
    """A weak segmentation into connected areas of one coarse color, and their mean colors by the areas' size."""
    grid = _bins(colors.axes)
    numbers = _bins(colors.axes, _COARSE).nearest(colors.positions).reshape(colors.shape)
    # On a grid of twice the size, a link is drawn between neighbors of the same color.
    links = np.zeros((2 * colors.shape[0] - 1, 2 * colors.shape[1] - 1), np.uint8)
    links[::2, ::2] = 1
    links[1::2, ::2], links[::2, 1::2] = numbers[1:] == numbers[:-1], numbers[:, 1:] == numbers[:, :-1]
    count, labels = cv2.connectedComponents(links, connectivity=4)
    owners = np.asarray(labels)[::2, ::2].ravel()
    means, totals = _means(colors.points, colors.weights, owners, count)
    sizes = np.digitize(np.bincount(owners, minlength=count) / len(owners), _REGION_SHARES)
    return grid.shares(positions_of(colors.axes, means), totals, sizes, len(_REGION_SHARES) + 1).ravel()


@dataclass(frozen=True)
class Feature:
    describe: Callable[[Colors], Floats]
    shares: bool = True  # whether its numbers are shares, from 0 to 1
    bins: Callable[[Axes], Bins] | None = None  # if each number stands for a color
    clustered: bool = False


FEATURE_KINDS = {
    "histogram": Feature(histogram, bins=_bins),
    "clustered-histogram": Feature(fine_histogram, bins=_fine_bins, clustered=True),
    "cumulative-histogram": Feature(cumulative_histogram, shares=False),
    "pattern-card": Feature(pattern_card),
    "moments": Feature(moments, shares=False),
    "dominant-colors": Feature(dominant_colors, bins=_bins),
    "correlogram": Feature(correlogram),
    "spatial-chromatic": Feature(spatial_chromatic, shares=False),
    "grid": Feature(grid_histograms),
    "quadtree": Feature(quadtree),
    "wavelet": Feature(wavelet, shares=False),
    "regions": Feature(regions),
}


def summarize_picture(picture: Picture, specs: Sequence[str] = ()) -> Arrays:
    """`summarize` for a picture of any size. What is absent counts in no color."""
    is_cut_out = picture.mask is not None and not picture.is_absent
    cutout = Cutout(reduced(picture.own_colors), picture.present.astype(np.float32)) if is_cut_out else None
    return summarize(reduced(picture.pixels), specs, cutout)


def summarize(small: Pixels, specs: Sequence[str] = (), cutout: Cutout | None = None) -> Arrays:
    """The default set and the added `specs` of a `reduced` sRGB picture, before a model has normalized them."""
    wanted = {spec.column: spec for spec in stored_specs(tuple(specs))}
    tiny = reduced(cutout.colors if cutout else small, COLUMN_AREA)
    presence = cutout.presence_at(*tiny.shape[:2]) if cutout else None
    colors = {space: Colors.of(tiny, SPACES[space], presence) for space in {spec.space for spec in wanted.values()}}
    columns = {name: FEATURE_KINDS[spec.feature].describe(colors[spec.space]) for name, spec in wanted.items()}
    summary = nest("vector", describe_appearance(small, cutout)) | columns
    summary |= {"colorful": np.array([colors["hue"].stability])}
    return {name: values.astype(np.float32, copy=False) for name, values in summary.items()}
