"""Finding JPEG quantisation and noise from the pixels alone, so that neither gets sharpened."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from srlib.images import Array, luminance
from srlib.regression.windows import Windows

_BASIS = Windows(1, 8, 16).basis
_DCT = np.kron(_BASIS, _BASIS).T.copy()
_ORDER = np.add.outer(np.arange(8), np.arange(8)).ravel()
_BANDS = np.float32(np.digitize(_ORDER, [2, 6, 9])[:, None] == [1, 2, 3])
# Roughly the luminance table of the JPEG standard (Annex K), which quality 50 uses, against i + j.
_TYPICAL_STEP = np.array([16, 11.5, 12, 15, 20, 32, 48, 62, 75, 90, 100, 105, 108, 102, 99])[_ORDER]


@dataclass(frozen=True)
class Damage:
    """`kind` is "none", "jpeg" or "noise". `level` is the lowest frequencies' step, or σ, in grey levels."""

    kind: str = "none"
    level: float = 0.0


def assess(image: Array) -> Damage:
    """Look at a bounded sample of a grey or RGB image's luminance."""
    if min(image.shape[:2]) < 12:
        return Damage()
    if step := jpeg_step(image):
        return Damage("jpeg", step)
    if sigma := noise_sigma(image):
        return Damage("noise", sigma)
    return Damage()


def _squares(image: Array, side: int, stride: int, most: int) -> Array:
    """The luminance, in grey levels, of up to `most` squares spread over a grid of this stride."""
    windows = sliding_window_view(image, (side, side), axis=(0, 1))[::stride, ::stride]
    count = windows.shape[0] * windows.shape[1]
    drawn = np.random.default_rng(0).choice(count, min(most, count), replace=False)
    squares = windows[np.unravel_index(drawn, windows.shape[:2])]
    if image.ndim == 3:
        squares = luminance(squares.reshape(len(drawn), 3, -1).swapaxes(1, 2)).reshape(-1, side, side)
    return 255 * squares


def _spectra(blocks: Array) -> Array:
    return np.abs(blocks.reshape(-1, 64) @ _DCT)


def jpeg_step(image: Array) -> float:
    """The quantisation step of a JPEG's lowest frequencies (11.5 at quality 50, 6 at 75), or 0 for no JPEG.

    JPEG zeroes most coefficients of its 8×8 blocks, but only on its own grid, which a crop or a turn may have
    moved. So one of the 64 grids must stand out; on it, the commonest non-zero size is one step.
    """
    side = min(15, *image.shape[:2])
    squares = _squares(image, side, 8, 96)
    squares = squares[np.argsort(-np.abs(np.diff(squares)).clip(max=8).sum(axis=(1, 2)), kind="stable")[:24]]
    blocks = sliding_window_view(squares, (8, 8), axis=(1, 2))
    zeros = (_spectra(blocks) < 0.75).mean(axis=1).reshape(blocks.shape[:3])
    excess = zeros - np.median(zeros, axis=(1, 2), keepdims=True)
    top, left = np.unravel_index(excess.mean(axis=0).argmax(), excess.shape[1:])
    found = excess[:, top, left]
    if found.mean() < 0.07 + 0.25 / np.sqrt(len(found)) or zeros[:, top, left].mean() < 0.25:
        return 0.0
    if (_spectra(blocks[:, top, left]) < 2e-3).mean() > 0.8 * zeros[:, top, left].mean():
        return 0.0  # a drawing's zeros are exact, where a JPEG's carry the rounding of its pixels
    spectra = _spectra(_squares(image[top:, left:], 8, 8, 512))
    spectra = spectra[(spectra < 0.75).mean(axis=1) >= 0.9 * np.median(zeros[:, top, left]), 1:]  # not clipped blocks
    steps = (spectra * 11.5 / _TYPICAL_STEP[1:])[spectra > 1.6]
    candidates = np.geomspace(0.7, 60, 60)
    votes = np.exp(-0.5 * (np.log(steps[:2000, None] / candidates) / 0.2) ** 2).sum(axis=0)
    return float(candidates[votes.argmax()]) if steps.size else 0.0


def noise_sigma(image: Array) -> float:
    """The σ of white noise in the luminance, in grey levels, or 0 if texture could explain what is there.

    Takes the blocks that are calmest at low frequencies, and measures their highest (after Ponomarenko).
    """
    power = _spectra(_squares(image, 8, 2, 1000)) ** 2
    power = power[(np.abs(np.sqrt(power[:, 0]) / 8 - 127.5) < 118) & (power[:, 1] + power[:, 8] > 1e-4)]  # not clipped
    if len(power) < 8:
        return 0.0
    bands = power @ (_BANDS / _BANDS.sum(axis=0))
    _, middle, high = np.median(bands[np.argsort(bands[:, 0], kind="stable")[: max(len(bands) // 16, 6)]], axis=0)
    variance = high - 2 * max(middle - high, 0)  # noise is level across frequencies; texture falls away
    return float(np.sqrt(variance)) if variance > 2 else 0.0
