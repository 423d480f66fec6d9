"""What each color space is good for: Figure 2 of Worring and Gevers, extended to the spaces that it has no row for."""

from dataclasses import dataclass

# The figure's view point, object shape, highlights, illumination intensity and illumination spectrum.
INVARIANCES = ("viewpoint", "shading", "highlights", "brightness", "light_color")


@dataclass(frozen=True)
class Traits:
    invariant_to: frozenset[str] = frozenset()
    device_independent: bool = False
    uniform: bool = False  # equal distances look equally large
    linear: bool = False  # stable also where a picture is dark or gray
    intuitive: bool = False


_MATTE = frozenset({"viewpoint", "shading", "brightness"})
_LINEAR, _UNIFORM = Traits(linear=True), Traits(device_independent=True, uniform=True)
_BAND_RATIOS = Traits(frozenset({"viewpoint", "brightness", "light_color"}))

TAXONOMY = {
    "gray": _LINEAR,
    "rgb": _LINEAR,
    "cmy": _LINEAR,
    "normalized-rgb": Traits(_MATTE),
    "xyz": Traits(device_independent=True, linear=True),
    "normalized-xyz": Traits(_MATTE, device_independent=True),
    "lab": _UNIFORM,
    "luv": _UNIFORM,
    "uvw": _UNIFORM,
    "i1i2i3": _LINEAR,
    "yiq": _LINEAR,
    "yuv": _LINEAR,
    "opponent": _LINEAR,
    "hsi": Traits(intuitive=True),
    "hsv": Traits(intuitive=True),
    "hue": Traits(_MATTE | {"highlights"}, intuitive=True),
    "saturation": Traits(_MATTE, intuitive=True),
    "intensity": Traits(linear=True, intuitive=True),
    "ratio-f": _BAND_RATIOS,
    "ratio-n": _BAND_RATIOS,
    "ratio-m": Traits(_MATTE | {"light_color"}),
}
