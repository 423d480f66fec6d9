import itertools
import math

import cv2
import numpy as np
import pytest

from coloseek_engine.channels.color_windows.descriptor import GRAIN, color_windows
from coloseek_engine.channels.shape import descriptor as shape
from coloseek_engine.channels.shape import network
from coloseek_engine.channels.shape.channel import SHAPE, stored_measures
from coloseek_engine.color.histograms import BINS, add_color
from coloseek_engine.imaging.peaks import find_peaks, spread
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.pyramid import MARGIN, build_pyramid
from coloseek_engine.imaging.saliency import harris, saliency_maps, symmetry


def noise(height, width):
    values = np.random.default_rng(0).uniform(0, 255, (height + 2 * MARGIN, width + 2 * MARGIN)).astype(np.float32)
    return cv2.GaussianBlur(values, (0, 0), 1)


def literal_symmetry(luma, x, y, radius):
    """Heidemann's eq. 5, with Reisfeld's phase and gradient weights."""

    def gradient(x, y):
        dx, dy = float(luma[y, x + 1] - luma[y, x - 1]), float(luma[y + 1, x] - luma[y - 1, x])
        return math.log(1 + math.hypot(dx, dy)), math.atan2(dy, dx)

    result = 0
    for dx, dy in itertools.product(range(-radius, radius + 1), repeat=2):
        if (dy, dx) > (0, 0) and math.hypot(2 * dx, 2 * dy) <= 2 * radius:
            (r_i, theta_i), (r_j, theta_j) = gradient(x + dx, y + dy), gradient(x - dx, y - dy)
            alpha = math.atan2(dy, dx)
            result += (1 - math.cos(theta_i + theta_j - 2 * alpha)) * (1 - math.cos(theta_i - theta_j)) * r_i * r_j
    return result


@pytest.mark.parametrize("radius", [1, 2, 4, 6])
def test_symmetry_equals_the_literal_formula(radius):
    luma = noise(7, 19)
    expected = [[literal_symmetry(luma, MARGIN + x, MARGIN + y, radius) for x in range(19)] for y in range(7)]
    np.testing.assert_allclose(symmetry(luma, radius)[MARGIN:-MARGIN, MARGIN:-MARGIN], expected, rtol=1e-3, atol=1e-3)


def test_harris_equals_the_literal_formula():
    luma = noise(21, 37)
    dy, dx = (2 * part for part in np.gradient(luma.astype(float)))
    weights = np.array([1, 6, 15, 20, 15, 6, 1]) / 64
    xx, xy, yy = (cv2.sepFilter2D(product, -1, weights, weights) for product in (dx * dx, dx * dy, dy * dy))
    expected = np.maximum(xx * yy - xy * xy - 0.06 * (xx + yy) ** 2, 0)
    inner = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    np.testing.assert_allclose(harris(luma)[inner] ** 4, expected[inner], rtol=1e-3, atol=1)


def test_symmetry_peaks_in_a_disc_and_harris_at_a_corner():
    picture = np.zeros((60, 90, 3), np.uint8)
    cv2.circle(picture, (20, 30), 3, (255, 255, 255), -1)
    assert np.unravel_index(saliency_maps(picture)["symmetry"].argmax(), (60, 90)) == (30, 20)
    picture[:] = 0
    picture[30:, 50:] = 255
    assert np.unravel_index(saliency_maps(picture)["harris"].argmax(), (60, 90)) == pytest.approx((30, 50), abs=1)


def test_a_peak_is_found_between_pixels():
    y, x = np.mgrid[-MARGIN : 30 + MARGIN, -MARGIN : 40 + MARGIN] + 0.5
    (peak,) = find_peaks(np.exp(-((x - 21.3) ** 2 + (y - 10.8) ** 2) / 18).astype(np.float32), 0.1, 2)
    assert peak[:2] == pytest.approx((21.3, 10.8), abs=0.05)


@pytest.mark.parametrize("count", [0, 1, 5, 60, 500])
def test_spreading_gives_the_count_and_favors_a_lonely_peak(count):
    crowd = np.random.default_rng(0).uniform((0, 0, 5), (15, 15, 6), (99, 3))
    chosen = spread(np.vstack([crowd, [[100, 100, 2]]]).astype(np.float32), count, 16.0, 0.5)
    assert len(np.unique(chosen, axis=0)) == len(chosen) == min(count, 100)
    assert (chosen[:, 0] == 100).any() == (count >= 5)


def test_every_color_adds_its_whole_weight():
    for color in itertools.product((0, 1, 128, 254, 255), repeat=3):
        guarded = np.zeros(2 * BINS, np.float32)
        add_color(guarded, *color, 2.0)
        assert guarded[:BINS].sum() == pytest.approx(2) and guarded.min() >= 0


def median_difference(first, second, compared):
    """Between the descriptors of windows that lie in the same place."""
    (places, descriptors), (other_places, others) = first, second
    gaps = abs(places[:, None, :3] - other_places[:, :3]).sum(axis=2)
    same = gaps.min(axis=1) < 0.1
    assert same.sum() > 150
    return np.median(abs(descriptors[same].astype(int) - others[gaps.argmin(axis=1)[same]])[:, :compared].mean(axis=1))


def test_shape_windows_turn_with_the_picture(scenes):
    picture = scenes[0][:192, :256]
    upright, turned = (stored_measures(Picture(np.ascontiguousarray(p))) for p in (picture, np.rot90(picture)))
    back = np.column_stack([256 - turned.places[:, 1], turned.places[:, 0], turned.places[:, 2]])
    assert median_difference((upright.places, upright.descriptors), (back, turned.descriptors), shape.TONE.start) < 1


def test_negatives_equal_the_windows_of_the_negative(scenes):
    positive, negative = (stored_measures(Picture(pixels)) for pixels in (scenes[0], 255 - scenes[0]))
    derived = shape.negatives(positive.places, positive.descriptors)
    assert median_difference(derived, negative, shape.CHROMA.start) < 1.5


@pytest.mark.parametrize("count", [0, 1, 6, 400])
def test_the_network_on_bytes_is_near_the_one_that_was_fitted(scenes, count):
    measures, weights = stored_measures(Picture(scenes[0])).descriptors[:count], np.load(network.WEIGHTS)
    hidden = np.maximum((measures - 128.0) @ weights["inputs"] + weights["biases"], 0)
    exact = hidden @ weights["outputs"] + weights["offsets"]
    rounded = network.descriptors_of(measures) - 128.0
    cosines = (exact * rounded).sum(axis=1) / np.linalg.norm(exact, axis=1) / np.linalg.norm(rounded, axis=1)
    assert len(cosines) == count and (cosines > 0.997).all()
    assert np.linalg.norm(rounded, axis=1) == pytest.approx(200, abs=2)


@pytest.mark.parametrize(("across", "down", "angle"), [(5, 0, 0), (0, 5, 2), (3, 4, 1), (3, -4, 3)])
def test_the_grain_of_a_slope_lies_at_its_size_and_angle(across, down, angle):
    y, x = np.mgrid[-10:11, -10:11]
    planes = np.dstack([128 + across * x + down * y] * 3).astype(np.uint8)
    [descriptor] = color_windows(build_pyramid(planes, 1, 1, 1)[0], 16)[1]
    shares = (descriptor[GRAIN].reshape(6, 4) / 254) ** 2
    assert shares.sum(axis=1) == pytest.approx([0, 1 / 3, 2 / 3, 0, 0, 0], abs=0.01)  # 5 × 10 / (10 + 20) steps
    assert shares.sum(axis=0)[angle] == pytest.approx(0.92 if across and down else 1, abs=0.01)


def test_a_larger_working_copy_has_more_windows(scenes):
    picture = np.vstack([np.hstack(scenes[:4]), np.hstack(scenes[4:8]), np.hstack(scenes[8:12])])
    large, usual = (SHAPE.stored_windows(Picture(pixels)) for pixels in (picture, cv2.pyrDown(picture)))
    assert (len(large.places), len(usual.places)) == (500 * 1280 * 720 // 640**2, 500)
