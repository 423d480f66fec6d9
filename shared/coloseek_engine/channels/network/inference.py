"""Running the network. A process loads PyTorch and the weights when it first has a picture to describe."""

import math
import threading
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from coloseek.errors import PreconditionError
from coloseek_engine.arrays import Floats, Pixels
from coloseek_engine.channels.network.weights import name_of, pinned_folder

_MEAN, _SPREAD = 255 * np.array([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)], np.float32)  # as it was trained
_LEAST_SIDE = 2  # patches
_loading = threading.Lock()


def run_network(settings: str, pixels: Pixels, patches: int) -> tuple[Floats, Floats]:
    """The picture's (d,) global vector, and a (rows, columns, d) grid of at most so many patch vectors."""
    network = load_network(settings)
    import torch

    (height, width), side = pixels.shape[:2], network.config.patch_size
    columns = min(max(round(math.sqrt(patches * width / height)), _LEAST_SIDE), patches // _LEAST_SIDE)
    rows = min(max(round(math.sqrt(patches * height / width)), _LEAST_SIDE), patches // columns)
    how = cv2.INTER_AREA if columns * side < width else cv2.INTER_CUBIC
    scaled = (cv2.resize(pixels, (columns * side, rows * side), interpolation=how) - _MEAN) / _SPREAD
    with torch.inference_mode():
        batch = torch.from_numpy(scaled).permute(2, 0, 1)[None].to(network.device, network.dtype)
        tokens = network(batch).last_hidden_state[0].float().cpu().numpy()
    return tokens[0], tokens[1:].reshape(rows, columns, -1)


def load_network(settings: str) -> Any:
    """Raises a `PreconditionError` if this process lacks the extra or the weights."""
    with _loading:
        return _load(settings)


@lru_cache(2)
def _load(settings: str) -> Any:
    folder = pinned_folder(settings)
    import torch
    import transformers
    from safetensors import SafetensorError

    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)  # each worker and each search has a thread of its own
    device = torch.accelerator.current_accelerator(check_available=True)
    # Where the processor computes in 16 bits, they take a third of the time, and move a cosine by less than 0.001.
    is_brief = not device and any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
    try:
        network = transformers.Dinov2Model.from_pretrained(
            folder, dtype=torch.bfloat16 if is_brief else torch.float32, attn_implementation="eager"
        )
    except (OSError, RuntimeError, SafetensorError) as error:
        raise PreconditionError(f"the weights of {name_of(settings)} cannot be loaded: {error}") from None
    return network.to(device or "cpu").eval()
