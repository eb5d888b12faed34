"""Inputs as real files bring them. Each of DEGRADATIONS serves as `evaluate`'s `degrade`."""

import io
from collections.abc import Callable
from functools import partial

import numpy as np
from PIL import Image

from srlib.images import Array, as_image, quantise, to_integers
from srlib.resample import observe


def jpeg(image: Array, quality: float) -> Array:
    """An image as it comes back from a JPEG file."""
    file = io.BytesIO()
    Image.fromarray(to_integers(image)).save(file, "JPEG", quality=int(quality))
    return as_image(np.asarray(Image.open(file)))


def noisy(image: Array, sigma: float, rng: np.random.Generator) -> Array:
    """An image with white noise of `sigma` grey levels in each channel."""
    return quantise(image + rng.normal(0, sigma / 255, image.shape))


def _as_jpeg(original: Array, scale: int, quality: int) -> Array:
    return jpeg(observe(original, scale), quality)


def _with_noise(original: Array, scale: int, sigma: float) -> Array:
    return noisy(observe(original, scale), sigma, np.random.default_rng(to_integers(original).sum()))


DEGRADATIONS: dict[str, Callable[[Array, int], Array]] = {
    **{f"jpeg {quality}": partial(_as_jpeg, quality=quality) for quality in (50, 75, 90, 95)},
    **{f"noise {sigma}": partial(_with_noise, sigma=sigma) for sigma in (2, 5)},
    **{kernel: partial(observe, kernel=kernel) for kernel in ("box", "gaussian", "lanczos")},
}
