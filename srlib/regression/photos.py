"""Our method for photographs: undo any damage, run the cascades, and let colour follow."""

from collections.abc import Sequence

import numpy as np

from srlib._kernels.plateaus import calm_plateaus
from srlib.images import LUMA, Array, luminance
from srlib.regression.consistency import consistent_enlargement
from srlib.regression.damage import CLEAN, Damage, restore
from srlib.regression.model import Model
from srlib.resample import blur, enlarge


def restored(small: Array, damage: Damage) -> Array:
    """A grey or RGB image without its damage. Luminance and the two colour differences are restored alike."""
    if damage.kind == "none":
        return small
    grey = luminance(small)
    if small.ndim == 2:
        return restore(grey, damage)
    return _rgb(*(restore(each, damage) for each in (grey, small[..., 0] - grey, small[..., 2] - grey)))


def _rgb(grey: Array, red: Array, blue: Array) -> Array:
    return np.stack([grey + red, grey - (LUMA[0] * red + LUMA[2] * blue) / LUMA[1], grey + blue], axis=2)


def add_colour(small: Array, sharp: Array) -> Array:
    """Colour an enlarged luminance, `sharp`, after the small image.

    Where colour changes in step with luminance, as across lettering, each colour difference gets the
    luminance's new detail, times the local slope between the two. Their edges then stay together.
    """
    if small.ndim == 2:
        return sharp
    grey, scale = luminance(small), len(sharp) // len(small)
    mean = blur(grey, 0.7)
    variance, detail = blur(grey * grey, 0.7) - mean * mean + 3e-4, sharp - consistent_enlargement(grey, scale)

    def difference(channel: int) -> Array:
        colour = small[..., channel] - grey
        centre = blur(colour, 0.7)
        shared = blur(colour * grey, 0.7) - centre * mean
        in_step = shared**2 / (variance * (blur(colour * colour, 0.7) - centre**2 + 1e-4))
        slope = shared / variance * (2 * in_step - 1).clip(0, 1) ** 2
        return consistent_enlargement(colour, scale) + enlarge(slope, scale) * detail

    return _rgb(sharp, difference(0), difference(2))


def enlarge_photo(small: Array, models: Sequence[Model], damage: Damage, stages: int | None = None) -> Array:
    """Enlarge a grey or RGB image through `models`, one after another, with their first `stages` or all."""
    clean = restored(small, damage)
    if not models:
        return small if damage.kind in CLEAN else clean
    sharp = luminance(clean)
    for number, model in enumerate(models):
        sharp = model(sharp, 1 if number else stages)  # a second pass finds little, on many pixels
    return finished(sharp, clean, small, damage)


def finished(sharp: Array, clean: Array, small: Array, damage: Damage) -> Array:
    """An enlarged luminance, kept from ringing beside the flat areas of `small`, and coloured after `clean`."""
    if damage.kind in CLEAN:
        calm_plateaus(sharp, luminance(small))
    return add_colour(clean, sharp)
