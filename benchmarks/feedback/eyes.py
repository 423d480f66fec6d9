"""How a simulated user sees pictures. Neither way shares code or a part with the collection's features."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from coloseek_engine.arrays import Floats

_NETWORK, _NETWORK_SIDE = "facebook/dinov2-small", 98
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406])
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225])


def _pixels(path: Path, side: int) -> Floats:
    with Image.open(path) as image:
        pixels: Floats = np.asarray(image.convert("RGB").resize((side, side), Image.Resampling.BICUBIC)) / 256
    return pixels


def by_histogram(paths: Sequence[Path]) -> Floats:
    """L1 distances between hard 4×4×4 RGB histograms."""
    bins = [(4 * _pixels(path, 96)).astype(int) @ [16, 4, 1] for path in paths]
    shares = np.array([np.bincount(one.ravel(), minlength=64) / one.size for one in bins])
    return np.array([abs(shares - one).sum(axis=1) for one in shares])


def by_network(paths: Sequence[Path]) -> Floats:
    """Cosine distances between the class tokens of DINOv2-small, which sees what a picture is of."""
    import torch
    import transformers

    torch.set_num_threads(1)
    network = transformers.AutoModel.from_pretrained(_NETWORK).eval()
    pictures = np.array([(_pixels(path, _NETWORK_SIDE) - _IMAGENET_MEAN) / _IMAGENET_SPREAD for path in paths])
    with torch.inference_mode():
        batches = torch.from_numpy(pictures).float().permute(0, 3, 1, 2).split(20)
        tokens = torch.nn.functional.normalize(torch.cat([network(batch).pooler_output for batch in batches]))
    return np.asarray(1 - tokens @ tokens.T)


EYES: dict[str, Callable[[Sequence[Path]], Floats]] = {"histogram": by_histogram, "network": by_network}
