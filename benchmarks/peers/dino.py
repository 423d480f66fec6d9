"""A pretrained embedding: the class token of DINOv2-small, which the first run downloads from Hugging Face."""

import math
from functools import partial

import cv2
import numpy as np
import torch
import transformers

from benchmarks.peers.base import Floats, Peer, Picture, VectorPeer

_MODEL = "facebook/dinov2-small"
_PATCH_SIDE = 14
_PATCHES = 256
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)


def create() -> Peer:
    torch.set_num_threads(1)
    return VectorPeer(partial(_class_token, transformers.AutoModel.from_pretrained(_MODEL).eval()))


def _class_token(network: torch.nn.Module, picture: Picture) -> Floats:
    rgb = cv2.cvtColor(_fit_to_patches(picture), cv2.COLOR_BGR2RGB).astype(np.float32)
    batch = torch.from_numpy((rgb / 255 - _IMAGENET_MEAN) / _IMAGENET_SPREAD).permute(2, 0, 1).unsqueeze(0)
    with torch.inference_mode():
        return np.array(network(pixel_values=batch).pooler_output[0].numpy(), np.float32)


def _fit_to_patches(picture: Picture) -> Picture:
    """Resize to a whole number of patches, keeping the proportions: a center crop would lose the edges."""
    height, width = picture.shape[:2]
    zoom = _PATCH_SIDE * math.sqrt(_PATCHES / (width * height))
    size = [_PATCH_SIDE * max(1, round(side * zoom / _PATCH_SIDE)) for side in (width, height)]
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA if size[0] < width else cv2.INTER_CUBIC))
