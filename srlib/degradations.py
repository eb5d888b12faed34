"""Inputs as real files bring them. Each of DEGRADATIONS serves as `evaluate`'s `degrade`."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from srlib import resample
from srlib.images import Array, as_image, planes, quantise, to_integers


def saved(image: Array, kind: str, quality: float = 75) -> Array:
    """A grey or RGB image as it comes back from a lossy file. A GIF has `quality` colours, and is dithered."""
    picture, file = Image.fromarray(to_integers(image)), io.BytesIO()
    if kind == "GIF":
        picture = picture.convert("RGB").quantize(palette=picture.quantize(int(min(quality, 256))).convert("P"))
    picture.save(file, kind, quality=int(quality))
    return as_image(np.asarray(Image.open(file).convert("RGB" if image.ndim == 3 else "L")))


def noisy(image: Array, sigma: float, rng: np.random.Generator) -> Array:
    """An image with white noise of `sigma` grey levels in each channel."""
    return quantise(image + rng.normal(0, sigma / 255, image.shape))


def degrade(
    original: Array,
    scale: int,
    *,
    kernel: str = "bicubic",
    blur: float = 0,
    defocus: float = 0,
    shake: int = 1,
    sharpen: tuple[float, float] = (0, 1),
    noise: float = 0,
    file: tuple[str, float] | None = None,
    resized: float = 1,
) -> Array:
    """Reduce a picture, and damage it in the order of the keywords. Lengths are in pixels of the result.

    `kernel` is one of `resize_operator`'s; "aliased", the mean of each block's middle; or "nearest". `blur` is a
    Gaussian's σ, `defocus` a disc's radius, `shake` an odd length, and `sharpen` an unsharp mask's amount and σ.
    `file` is a format and its quality, which is saved `resized` times as large and then reduced.
    """
    shape, (first, second) = resample.scaled_shape(original.shape, 1 / scale), ((scale - 1) // 2, scale // 2)
    if kernel in ("aliased", "nearest"):
        places = [second] if kernel == "nearest" else [first, second]
        image = np.mean([original[y::scale, x::scale] for y in places for x in places], axis=0)
    else:
        image = resample.resize(original, resample.scaled_shape(shape, resized), kernel).clip(0, 1)
    if blur or shake > 1:
        image = resample.blur(resample.blur(image, blur), ([1], [1] * shake))
    if defocus:
        from scipy.ndimage import convolve

        fine = np.hypot(*(np.mgrid[:63, :63] - 31) / 9) <= defocus
        disc = fine.reshape(7, 9, 7, 9).sum(axis=(1, 3)) / fine.sum()
        image = convolve(planes(image), disc[..., None]).reshape(image.shape)
    if sharpen[0]:
        image = image + np.float32(sharpen[0]) * (image - resample.blur(image, sharpen[1]))
    image = noisy(image, noise, np.random.default_rng(to_integers(original).sum())) if noise else quantise(image)
    image = saved(image, *file) if file else image
    return image if resized == 1 else quantise(resample.resize(image, shape))


_AMOUNTS: dict[str, dict[str, Any]] = {
    **{f"jpeg {quality}": {"file": ("JPEG", quality)} for quality in (50, 75, 90, 95)},
    **{f"noise {sigma}": {"noise": sigma} for sigma in (2, 5, 8)},
    **{kernel: {"kernel": kernel} for kernel in ("box", "gaussian", "lanczos", "aliased", "nearest")},
    **{f"blur {sigma}": {"blur": sigma} for sigma in (0.6, 0.75, 0.9)},
    "defocus 1.2": {"defocus": 1.2},
    "shake 3": {"shake": 3},
    "unsharp 0.8": {"sharpen": (0.8, 1)},
    "blur 0.6, noise 3, jpeg 85": {"blur": 0.6, "noise": 3, "file": ("JPEG", 85)},
    "unsharp 0.8, jpeg 85": {"sharpen": (0.8, 1), "file": ("JPEG", 85)},
    "jpeg 50, resized": {"file": ("JPEG", 50), "resized": 1.25},
    "webp 50": {"file": ("WEBP", 50)},
    "dithered gif": {"file": ("GIF", 64)},
}
DEGRADATIONS: dict[str, Callable[[Array, int], Array]] = {name: partial(degrade, **x) for name, x in _AMOUNTS.items()}
