"""Colour words for pixels."""

import cv2
import numpy as np

COLOURS = (
    "black",
    "white",
    "gray",
    "red",
    "orange",
    "yellow",
    "green",
    "blue",
    "purple",
    "pink",
    "brown",
)
# What another light could make of each, so that a caption must not lean on the difference.
CONFUSED = {
    "black": ("gray",),
    "white": ("gray",),
    "gray": ("black", "white", "blue"),
    "red": ("orange", "pink", "brown"),
    "orange": ("red", "yellow", "brown"),
    "yellow": ("orange",),
    "green": (),
    "blue": ("purple",),
    "purple": ("blue", "pink"),
    "pink": ("red", "purple"),
    "brown": ("orange", "red", "black"),
}
_HUE_ENDS = (14, 40, 68, 172, 255, 300, 342)
_HUES = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "red")


def colour_shares(pixels: np.ndarray) -> list[float]:
    """For (n, 3) sRGB bytes, the share of each of COLOURS."""
    sample = pixels[None, :: len(pixels) // 2000 + 1].astype(np.float32) / 255
    hue, saturation, value = cv2.cvtColor(sample, cv2.COLOR_RGB2HSV)[0].T
    names = np.array([COLOURS.index(name) for name in _HUES])[np.searchsorted(_HUE_ENDS, hue)]
    warm = (hue < 50) | (hue > 350)
    dull = (saturation < 0.25) | (saturation * value < 0.11)
    for name, where in (
        ("pink", (names == COLOURS.index("red")) & (saturation < 0.5) & (value > 0.7)),
        ("brown", warm & (hue > 8) & (hue < 50) & ((value < 0.62) | (saturation < 0.55))),
        ("brown", warm & (value < 0.4) & (saturation < 0.6)),
        ("gray", dull),
        ("white", dull & (value > 0.68)),
        ("black", dull & (value < 0.25)),
    ):
        names[where] = COLOURS.index(name)
    return list((np.bincount(names, minlength=len(COLOURS)) / len(names)).round(3).tolist())
