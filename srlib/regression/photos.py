"""Our method for photographs: clean the luminance if it needs it, run the cascades, and let colour follow."""

from collections.abc import Sequence

import numpy as np

from srlib._kernels.plateaus import calm_plateaus
from srlib.images import LUMA, Array, luminance
from srlib.regression.consistency import consistent_enlargement
from srlib.regression.damage import Damage
from srlib.regression.model import Model, shipped
from srlib.resample import blur, enlarge


def clean(grey: Array, damage: Damage, stages: int | None = None) -> Array:
    """Remove JPEG artefacts or noise from a grey image. In units of the damage, one model serves every level."""
    if damage.kind == "none":
        return grey
    unit = np.float32(damage.level / 255)
    return shipped(damage.kind)(grey / unit, stages) * unit


def add_colour(small: Array, sharp: Array, damage: Damage) -> Array:
    """Colour an enlarged luminance, `sharp`, after the small image.

    Where colour changes in step with luminance, as across lettering, each colour difference gets the
    luminance's new detail, times the local slope between the two. Their edges then stay together.
    """
    if small.ndim == 2:
        return sharp
    grey, scale = luminance(small), len(sharp) // len(small)
    smooth = consistent_enlargement if damage.kind == "none" else enlarge
    mean = blur(grey, 0.7)
    variance, detail = blur(grey * grey, 0.7) - mean * mean + 3e-4, sharp - smooth(grey, scale)

    def difference(channel: int) -> Array:
        colour = small[..., channel] - grey
        centre = blur(colour, 0.7)
        shared = blur(colour * grey, 0.7) - centre * mean
        in_step = shared**2 / (variance * (blur(colour * colour, 0.7) - centre**2 + 1e-4))
        slope = shared / variance * (2 * in_step - 1).clip(0, 1) ** 2
        return smooth(colour, scale) + enlarge(slope, scale) * detail

    red, blue = difference(0), difference(2)
    return np.stack([sharp + red, sharp - (LUMA[0] * red + LUMA[2] * blue) / LUMA[1], sharp + blue], axis=2)


def enlarge_photo(small: Array, models: Sequence[Model], damage: Damage, stages: int | None = None) -> Array:
    """Enlarge a grey or RGB image through `models`, one after another, with their first `stages` or all."""
    grey = luminance(small)
    sharp = clean(grey, damage, stages)
    for number, model in enumerate(models):
        sharp = model(sharp, 1 if number else stages)  # a second pass finds little, on many pixels
    if damage.kind == "none":
        calm_plateaus(sharp, grey)
    return add_colour(small, sharp, damage)
