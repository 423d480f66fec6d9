import numpy as np
import pytest

from benchmarks.paper import stability
from benchmarks.paper.disturbances import noise, occlude
from coloseek.types.pattern_training import DEFAULT_TRAINING
from coloseek_engine.channels.pattern.training import train_patterns
from coloseek_engine.channels.pattern.windows import cut_patterns
from coloseek_engine.imaging.synthetic import dead_leaves


def test_noise_is_the_papers():
    change = noise(np.full((200, 200, 3), 100, np.uint8), np.random.default_rng(0)) - np.int16(100)
    assert (change.min(), change.max()) == (-20, 20)
    assert change.any(axis=2).mean() == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("side", [32, 64, 128])
def test_occlusion_covers_a_fifth_of_the_window_and_nothing_else(side):
    black, rng = np.zeros((200, 200, 3), np.uint8), np.random.default_rng(side)
    covered = occlude(black, np.array([40, 20, side]), black + 1, rng)[:, :, 0]
    assert covered.sum() == covered[20 : 20 + side, 40 : 40 + side].sum() == pytest.approx(side**2 / 5, rel=0.06)


def test_an_unchanged_picture_keeps_its_windows_and_an_upturned_one_does_not(monkeypatch):
    rng = np.random.default_rng(0)
    photos = [dead_leaves(rng) for _ in range(4)]
    codebook = train_patterns([cut_patterns(pixels) for pixels in photos], [], DEFAULT_TRAINING, rng)
    changes = {"same": lambda pixels, _: pixels, "upturned": lambda pixels, _: pixels[::-1].copy()}
    monkeypatch.setattr(stability, "WHOLE_PICTURE", changes)
    monkeypatch.setattr(stability, "CONDITIONS", tuple(changes))
    result = stability.measure(photos, [], {"default": codebook})
    assert np.mean(result.repeated["Harris", "same"]) == np.mean(result.found["default", "same"]) == 1
    assert np.mean(result.repeated["Harris", "upturned"]) < 0.2
