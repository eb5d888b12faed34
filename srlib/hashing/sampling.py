"""Choosing training sub-images where the gradients are (§5.1, Fig. 1)."""

import numpy as np

from srlib.images import Array, luminance

SIDE = 100


def gradient_magnitude(image: Array) -> Array:
    """The length of the luminance gradient, from the filters [−1, 0, 1]."""
    padded = np.pad(luminance(image), 1, "edge")
    return np.hypot(padded[2:, 1:-1] - padded[:-2, 1:-1], padded[1:-1, 2:] - padded[1:-1, :-2])


def gradient_cdf(image: Array) -> Array:
    """The share of all gradient magnitude up to each pixel, in raster order. Uniform for a flat image."""
    magnitude = gradient_magnitude(image).ravel()
    running = np.cumsum(magnitude if magnitude.any() else np.ones_like(magnitude), dtype=np.float64)
    return running / running[-1]


def sample_centres(
    image: Array, count: int = 25, *, sampling: str = "gradient", seed: int | np.random.Generator = 0
) -> Array:
    """Draw pixels as (row, column): in proportion to their "gradient", by inverting its CDF, or "uniform"."""
    if sampling not in ("gradient", "uniform"):
        raise ValueError(f"unknown sampling {sampling!r}: expected gradient or uniform")
    cdf = gradient_cdf(image if sampling == "gradient" else np.zeros_like(image))
    drawn = np.searchsorted(cdf, np.random.default_rng(seed).random(count), side="right")
    return np.stack(np.unravel_index(drawn, image.shape[:2]), axis=1)


def sub_images(image: Array, centres: Array, side: int = SIDE) -> list[Array]:
    """The `side`×`side` window at each centre, slid inside the image. A smaller image is taken whole."""
    corners = (centres - side // 2).clip(0, np.maximum(np.array(image.shape[:2]) - side, 0))
    return [image[top : top + side, left : left + side] for top, left in corners]
