"""Telling from its pixels how a picture was made, and undoing that.

Logistic regression on the picture's `clues` gives the odds of each kind and level of damage. Each has a small cascade
that restores the clean picture. The one chosen gains the most decibels on average, given those odds, so a picture
that might be clean is left alone unless much is to be won.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from srlib._io.storage import load_archive
from srlib.datasets import EMBEDDED
from srlib.images import Array, as_image, opaque, planes
from srlib.regression.clues import SIDE, clues
from srlib.regression.model import shipped
from srlib.resample import resize, scaled_shape

CLEAN = ("none", "drawing")  # the kinds whose flat areas are exact
_WORDS = {
    "none": "clean",
    "drawing": "a drawing",
    "blur": "soft, by about {:g} pixels",
    "defocus": "out of focus, by about {:g} pixels",
    "shake": "shaken",
    "unsharp": "sharpened",
    "aliased": "reduced with too little antialiasing",
    "noise": "noise of about {:g} grey levels",
    "jpeg": "JPEG artefacts, of quality about {:g}",
    "webp": "compression artefacts",
    "gif": "dithered",
    "blur-noise": "soft and noisy",
    "blur-jpeg": "soft and compressed",
    "unsharp-jpeg": "sharpened and compressed",
    "jpeg-resized": "compressed, then resized",
}


@dataclass(frozen=True)
class Damage:
    """How a picture was made: a `kind`, such as "blur", "noise" or "jpeg", and its `level`. Printing it gives words."""

    kind: str = "none"
    level: float = 0.0

    def __str__(self) -> str:
        return _WORDS[self.kind].format(self.level)


@cache
def _estimator() -> tuple[list[Damage], dict[str, Array]]:
    header, arrays = load_archive(EMBEDDED / "models" / "damage.npz", "estimator")
    return [Damage(*each) for each in header["damages"]], {name: x.astype(np.float32) for name, x in arrays.items()}


def assess(image: ArrayLike) -> Damage:
    """Tell how a picture was made, as "best" and "fast" do before they enlarge it.

    Parameters
    ----------
    image : array_like

    Returns
    -------
    Damage

    Examples
    --------
    >>> sharp = srlib.observe(srlib.datasets.photo("astronaut"), 2)
    >>> print(assess(sharp), assess(srlib.upscale(sharp, 2)).kind)
    clean blur
    """
    pixels, (damages, learned) = opaque(as_image(image)), _estimator()
    if min(pixels.shape[:2]) < SIDE:
        return Damage()

    def gains(part: Array) -> Array:
        logits = clues(part) @ learned["weights"] + learned["biases"]
        return np.exp(logits - np.logaddexp.reduce(logits)) @ learned["gains"]

    expected = gains(pixels)
    if damages[best := expected.argmax()].kind.startswith(("blur", "defocus", "aliased")):
        subject = gains(_sharpest_part(pixels))  # a sharp subject before a soft background can pass for these
        if subject[best] < max(0.8 * learned["gains"][0, best], -1):  # it loses as a clean picture would, or 1 dB
            expected = np.minimum(expected, subject)
    return damages[expected.argmax()]


def _sharpest_part(image: Array) -> Array:
    """The square, a third of the picture's side or 64 pixels, that has the most fine detail."""
    cell = max(min(image.shape[:2]) // 12, 16)
    if min(rows := len(image) // cell, columns := image.shape[1] // cell) < 4:
        return image
    lines = planes(image)[: rows * cell, : columns * cell, planes(image).shape[2] // 2].reshape(
        rows, cell, columns, cell
    )
    detail = (np.diff(lines[:, :: cell // 8], 4) ** 2).sum(axis=(1, 3))
    totals = sliding_window_view(detail, (4, 4)).sum(axis=(2, 3))
    top, left = cell * np.array(np.unravel_index(totals.argmax(), totals.shape))
    return image[top : top + 4 * cell, left : left + 4 * cell]


def stated(damage: str | Damage = "auto", blur: float = 0, noise: float = 0) -> Damage | None:
    """The damage that a user names, or that is nearest to these amounts; None to have it assessed."""
    if not (0 <= blur <= 2 and 0 <= noise <= 25):
        raise ValueError(f"expected a blur of up to 2 pixels and noise of up to 25 levels, got {blur} and {noise}")
    if damage not in ("auto", *CLEAN, *_estimator()[0]) or (damage != "auto" and (blur or noise)):
        raise ValueError(f"unknown damage {damage!r}: expected auto, none, drawing, or else amounts of blur and noise")
    if not (blur or noise):
        return damage if isinstance(damage, Damage) else None if damage == "auto" else Damage(damage)
    kind, level = ("noise", noise) if blur < 0.35 or noise > 6 else ("blur-noise" if noise > 1 else "blur", blur)
    choices = [each for each in _estimator()[0] if each.kind == kind or each == Damage()]
    return min(choices, key=lambda each: abs(each.level - level))


def restore(plane: Array, damage: Damage) -> Array:
    """A grey image, or a colour difference, as a clean reduction would have given it."""
    if damage.kind == "none":
        return plane
    if damage.kind == "drawing":  # its edges are harder than any reduction makes, which would break thin strokes
        return resize(resize(plane, scaled_shape(plane.shape, 2), "lanczos"), plane.shape)
    return shipped(f"restore/{damage.kind}-{damage.level:g}")(plane)
