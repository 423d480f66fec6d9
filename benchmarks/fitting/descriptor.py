"""python -m benchmarks.fitting.descriptor SUITE FOLDER...: refit the shape windows' network on warped pairs."""

from pathlib import Path

import cv2
import numpy as np
import torch
import typer
from numpy.random import Generator
from torch.nn import functional

from benchmarks.fitting import things
from benchmarks.fitting.scenes import Draw, unsought_photos
from benchmarks.fitting.things import bend, between, piece, resized, smooth_noise
from coloseek_engine.arrays import Array, Arrays, Pixels
from coloseek_engine.channels.shape import network
from coloseek_engine.channels.shape.channel import example_measures, stored_measures
from coloseek_engine.channels.shape.descriptor import DIMENSIONS, negatives
from coloseek_engine.channels.windows.pyramids import Windows, example_pyramid
from coloseek_engine.channels.windows.training import partners_of
from coloseek_engine.color.spaces import luma_chroma
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.synthetic import relight, rotation

_HIDDEN, _STEPS, _BATCH, _TEMPERATURE, _SPREAD = 256, 9000, 768, 0.07, 40
_LUMA = [0.3, 0.6, 0.1]


def two_of_a_thing(draw: Draw, rng: Generator) -> tuple[Pixels, Pixels, bool]:
    """Two pictures that lie on each other, and whether light and dark are swapped between them."""
    kind = rng.random()
    if kind < 0.55:
        photo = draw()
        hidden = (smooth_noise(rng, photo.shape[0], photo.shape[1], 9) > (0.7 if rng.random() < 0.3 else 9))[..., None]
        return photo, np.where(hidden, resized(draw(), *photo.shape[1::-1]), photo), False
    if kind < 0.7:
        sheet = things.poster(draw(), rng) if kind < 0.68 else things.text_page(rng)[50:350, :300]
        return sheet, sheet, False
    marks = np.vstack([np.pad(things.emblem(rng), 15) for _ in range(2)])
    inks = things.inks(rng)
    while True:
        others = inks if rng.random() < 0.2 else things.inks(rng)
        alike = np.sign((inks[1:] - inks[0]) @ _LUMA) == np.sign((others[1:] - others[0]) @ _LUMA)
        if alike[0] == alike[1]:
            return _printed(marks, inks, draw, rng), _printed(marks, others, draw, rng), not alike[0]


def _printed(marks: Pixels, inks: Array, draw: Draw, rng: Generator) -> Pixels:
    marks = np.asarray(cv2.dilate(marks, np.ones([rng.integers(1, 4)] * 2, np.uint8)))
    ground = resized(piece(draw(), rng, between(rng, 0.1, 1)), *marks.shape[::-1])
    through = np.where(marks == 0, rng.choice([0, 0.15, 0.4, 0.7]), rng.choice([0, 0.15, 0.3]))[..., None]
    return np.asarray(inks[marks] * (1 - through) + ground * through, np.uint8)


def photographed(pixels: Pixels, rng: Generator, change: float) -> Pixels:
    """Under other light, with shadows, blur, noise and compression."""
    height, width = pixels.shape[:2]
    gray = pixels.mean(axis=2, keepdims=True, dtype=np.float32)
    light = np.exp(0.7 * change * smooth_noise(rng, height, width, int(rng.integers(3, 14))))
    if rng.random() < 0.3:
        light[smooth_noise(rng, height, width, 8) > 0.5] *= rng.uniform(0.45, 1)
    lit = (gray + (pixels - gray) * (between(rng, 0.4, 1.6) if rng.random() < 0.5 else 1)) * light[..., None]
    blurred = np.asarray(cv2.GaussianBlur(np.clip(lit, 0, 255).astype(np.uint8), (0, 0), between(rng, 0.3, 1.3)))
    relit = relight(blurred, rng, change, change / 3, rng.uniform(0, 4))
    jpeg = cv2.imencode(".jpg", relit, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def matching_windows(draw: Draw, rng: Generator) -> tuple[Pixels, Pixels]:
    """The measures of stored windows, and of the probes that show the same spots in another view."""
    first, second, swapped = two_of_a_thing(draw, rng)
    slant = rotation(rng.choice([0, np.pi / 2]) + rng.normal(0, 0.4))
    stretch = np.exp(rng.normal(0, 0.2))
    zoom = between(rng, 0.45, 1.1)
    middle = np.array(first.shape[1::-1]) / 2
    linear = zoom * rotation(rng.normal(0, 0.3)) @ slant @ np.diag([stretch, 1 / stretch]) @ slant.T
    matrix = np.column_stack([linear, middle - linear @ middle])
    bent = cv2.GaussianBlur(bend(second, rng, rng.uniform(0, 0.006), int(rng.integers(4, 20))), (0, 0), 0.35 / zoom)
    view: Pixels = np.asarray(cv2.warpAffine(bent, matrix, first.shape[1::-1], borderMode=cv2.BORDER_REFLECT))
    stored = stored_measures(Picture(photographed(view, rng, rng.uniform(0.05, 0.3))))
    probes = example_measures(example_pyramid(luma_chroma(photographed(first, rng, 0.1))), np.ones((1, 1), np.float32))
    probes = Windows(*negatives(*probes)) if swapped else probes
    x, y, side, angle = probes.places.T
    gradients = np.linalg.inv(linear).T @ [np.cos(angle), np.sin(angle)]
    moved = np.column_stack([*(matrix @ [x, y, x**0]), side * zoom, np.arctan2(gradients[1], gradients[0])])
    partners = partners_of(stored.places, moved.astype(np.float32), 0.2, 0.22)
    return stored.descriptors[partners >= 0], probes.descriptors[partners[partners >= 0]]


def fit(stored: Pixels, probes: Pixels) -> Arrays:
    """Each stored window should pick its own probe from a batch."""
    pairs = torch.tensor(np.stack([stored, probes]))
    mean = torch.tensor(stored.mean(axis=0, dtype=np.float32))
    inner = torch.nn.Linear(DIMENSIONS, _HIDDEN)
    outer = torch.nn.Linear(_HIDDEN, network.DIMENSIONS)
    layers = torch.nn.Sequential(inner, torch.nn.ReLU(), outer)
    optimizer = torch.optim.AdamW(layers.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, _STEPS, pct_start=0.1)
    for _ in range(_STEPS):
        with torch.autocast("cpu", torch.bfloat16):
            vectors = layers((pairs[:, torch.randint(len(stored), (_BATCH,))] - mean) / _SPREAD)
        first, second = functional.normalize(vectors.float(), dim=2)
        optimizer.zero_grad()
        functional.cross_entropy(first @ second.T / _TEMPERATURE, torch.arange(_BATCH)).backward()
        optimizer.step()
        schedule.step()
    with torch.no_grad():
        some, inputs = pairs[0, ::20] - mean, inner.weight.T / _SPREAD
        inverse = torch.linalg.lstsq(functional.normalize(layers(some / _SPREAD)), some).solution
        weights = {"inputs": inputs, "biases": inner.bias + (128 - mean) @ inputs, "inverse": inverse}
        weights |= {"outputs": outer.weight.T, "offsets": outer.bias}
        return {name: tensor.half().contiguous().numpy() for name, tensor in weights.items()}


def main(suite: Path, folders: list[str], scenes: int = 6000, seed: int = 0) -> None:
    """FOLDERS are the folders of unrelated photos below SUITE/images. Their labels are not read."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    photos = unsought_photos(suite, folders)

    def draw() -> Pixels:
        return photos[rng.integers(len(photos))]

    stored, probes = map(np.concatenate, zip(*(matching_windows(draw, rng) for _ in range(scenes)), strict=True))
    np.savez(network.WEIGHTS, allow_pickle=False, **fit(stored, probes))
    typer.echo(f"Fitted on {len(stored):,} pairs from {len(photos)} photos; wrote {network.WEIGHTS}")


if __name__ == "__main__":
    typer.run(main)
