"""Users' drawings to pixels. Unlike a photo's, their transparency is kept: it marks what is unpainted."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from coloseek_engine.imaging.decode import decode_example
from coloseek_engine.imaging.files import open_image
from coloseek_engine.imaging.srgb import to_srgb

_LONG_SIDE = 256


def decode_drawing(data: bytes) -> NDArray[np.uint8]:
    """Upright (height, width, 4) sRGB pixels with straight alpha."""
    with open_image(data) as image:
        if image.has_transparency_data:
            layer = ImageOps.exif_transpose(image).convert("RGBA")
            layer.thumbnail((_LONG_SIDE, _LONG_SIDE), Image.Resampling.BOX)
            colors = to_srgb(layer.convert("RGB"), image.info.get("icc_profile"))
            return np.array(Image.merge("RGBA", [*colors.split(), layer.getchannel("A")]))
    return np.array(Image.fromarray(decode_example(data, long_side=_LONG_SIDE)).convert("RGBA"))
