"""Inputs as real files bring them. `chain` makes a degradation from its description, as `evaluate` does."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass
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


Degrade = Callable[[Array, int], Array]
_KERNELS = {
    "bicubic": "MATLAB-style bicubic",
    "box": "box averaging",
    "gaussian": "Gaussian antialiasing and box averaging",
    "lanczos": "Lanczos",
    "aliased": "sampling without antialiasing",
    "nearest": "nearest-pixel sampling",
}
# In the order of `degrade`: each step's keyword and its value, the least and greatest amount, and the step in words.
_STEPS: dict[str, tuple[str, Callable[[float], Any], float, float, str]] = {
    "blur": ("blur", float, 0, 20, "Gaussian blur of σ = {:g} pixels"),
    "shake": ("shake", int, 1, 99, "horizontal shake of {:g} pixels"),
    "defocus": ("defocus", float, 0, 3.4, "defocus of radius {:g} pixels"),
    "unsharp": ("sharpen", lambda x: (x, 1), 0, 10, "an unsharp mask of amount {:g} and σ = 1 pixel"),
    "noise": ("noise", float, 0, 255, "Gaussian noise of σ = {:g} levels"),
    "jpeg": ("file", lambda x: ("JPEG", x), 1, 100, "JPEG at quality {:.0f}"),
    "webp": ("file", lambda x: ("WEBP", x), 1, 100, "WebP at quality {:.0f}"),
    "gif": ("file", lambda x: ("GIF", x), 2, 256, "dithering to {:.0f} colours"),
}


@dataclass(frozen=True)
class Chain:
    """Calls of `degrade`, one after another, of which the one with a `kernel` reduces; and the steps in words."""

    stages: list[dict[str, Any]]
    words: list[str]

    def __call__(self, original: Array, scale: int) -> Array:
        """The input that this degradation makes of a grey or RGB original."""
        for stage in self.stages:
            original = degrade(original, scale if "kernel" in stage else 1, **stage)
        return original

    def describe(self, scale: int) -> str:
        """The steps, for a protocol. At scale 1 there is no reduction to name."""
        return ", then ".join(x for x in self.words if scale > 1 or x not in _KERNELS.values()) + ", 8 bits"


def chain(text: str) -> Chain:
    """A degradation from its steps, such as "blur 0.6, noise 3, jpeg 85", which are applied in the order given.

    The steps are blur, shake, defocus, unsharp, noise, jpeg, webp and gif, each with an amount. They follow a bicubic
    reduction, unless one of them is a kernel: in "blur 1.6, aliased", the blur acts on the original.

    >>> chain("box, noise=5").describe(2)
    'box averaging, then Gaussian noise of σ = 5 levels, 8 bits'
    """
    steps = [re.split(r"[\s=:]+", step.strip()) for step in text.lower().split(",")]
    if sum(name in _KERNELS for name, *_ in steps) > 1:
        raise ValueError(f"expected one way of reducing, got {text!r}")
    steps = [["bicubic"]] * all(name not in _KERNELS for name, *_ in steps) + steps
    order, made = ["kernel", *(step[0] for step in _STEPS.values())], Chain([], [])
    for name, *amount in steps:
        if name in _KERNELS and not amount:
            keyword, value, words = "kernel", name, _KERNELS[name]
        elif name in _STEPS and re.fullmatch(r"\d*\.?\d+", " ".join(amount)):
            (keyword, convert, least, most, words), x = _STEPS[name], float(amount[0])
            if not least <= x <= most or (name == "shake" and x % 2 != 1):
                raise ValueError(f"expected {'an odd ' * (name == 'shake')}{name} from {least} to {most}, got {x:g}")
            value, words = convert(x), words.format(x)
        else:
            choices = f"{', '.join(_STEPS)}, with an amount, or {', '.join(_KERNELS)}"
            raise ValueError(f"unknown degradation {' '.join([name, *amount])!r}: expected {choices}; commas part them")
        if not made.stages or order.index(keyword) <= max(map(order.index, made.stages[-1])):
            made.stages.append({})
        made.stages[-1][keyword] = value
        made.words.append(words)
    return made


_NAMES = """jpeg 50; jpeg 75; jpeg 90; jpeg 95; noise 2; noise 5; noise 8; box; gaussian; lanczos; aliased; nearest;
blur 0.6; blur 0.75; blur 0.9; defocus 1.2; shake 3; unsharp 0.8; blur 0.6, noise 3, jpeg 85; unsharp 0.8, jpeg 85"""
DEGRADATIONS: dict[str, Degrade] = {name: chain(name) for name in re.split(r";\s+", _NAMES)} | {
    "jpeg 50, resized": Chain(
        [{"kernel": "bicubic", "file": ("JPEG", 50), "resized": 1.25}],
        ["bicubic to 1.25 times the input's size", "JPEG at quality 50", "bicubic to that size"],
    ),
    "webp 50": chain("webp 50"),
    "dithered gif": chain("gif 64"),
}
