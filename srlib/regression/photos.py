"""Our method for photographs: clean the luminance if it needs it, run the cascades, and let colour follow."""

from collections.abc import Sequence

import numpy as np

from srlib.images import LUMA, Array, luminance
from srlib.parallel import kernel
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


@kernel
def calm_plateaus(sharp: Array, small: Array) -> None:
    """Keep an enlargement from overshooting the flat areas of `small`, in place.

    Drawings have edges harder than any reduction makes, and fitting those would ring. A pixel that equals
    three of its neighbours lies on a plateau, and stays within its neighbours' range.
    """
    rows, columns = small.shape
    scale, slack = len(sharp) // rows, np.float32(0.5 / 255)
    padded, equal = np.empty((3, columns + 2), np.float32), np.empty(columns, np.int32)
    for y in range(rows):
        for i in range(3):
            source = small[min(max(y + i - 1, 0), rows - 1)]
            for x in range(columns):
                padded[i, x + 1] = source[x]
            padded[i, 0], padded[i, -1] = source[0], source[-1]
        equal[:] = 0
        for i in range(9):
            around, here = padded[i // 3, i % 3 :], small[y]
            for x in range(columns):
                equal[x] += around[x] == here[x]
        for x in range(columns):
            if equal[x] > 3:
                low = high = small[y, x]
                for i in range(9):
                    low, high = min(low, padded[i // 3, x + i % 3]), max(high, padded[i // 3, x + i % 3])
                for i in range(y * scale, (y + 1) * scale):
                    for j in range(x * scale, (x + 1) * scale):
                        sharp[i, j] = min(max(sharp[i, j], low - slack), high + slack)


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
