"""What a whole picture looks like: its colors, its textures and their layout."""

import cv2
import numpy as np

from coloseek.arrays import Arrays, Pixels
from coloseek.color.reduction import resized


def describe_appearance(small: Pixels) -> Arrays:
    picture = resized(small, 128, 128)
    colors = cv2.calcHist(
        [cv2.cvtColor(picture, cv2.COLOR_RGB2HSV)], [0, 1, 2], None, [12, 3, 3], [0, 180, 0, 256, 0, 256]
    )
    gray, textures = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), []
    for _ in range(2):
        slopes = [np.arcsinh(cv2.Sobel(gray, cv2.CV_32F, *axis) / 16) for axis in ((1, 0), (0, 1))]
        textures.append(cv2.calcHist(slopes, [0, 1], None, [7, 7], [-4.2, 4.2] * 2).ravel() / gray.size / 2)
        gray = cv2.pyrDown(gray)
    layout = cv2.cvtColor(resized(picture, 4, 4), cv2.COLOR_RGB2YCrCb).ravel().astype(np.float32) / 255 - 0.5
    return {"color": np.sqrt(colors.ravel() / 128**2), "texture": np.sqrt(np.concatenate(textures)), "layout": layout}
