"""Histograms of a picture's windows, from which `damage` tells how it was made."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from srlib.images import Array, luminance, planes
from srlib.regression.windows import Windows

SQUARES, SIDE = 96, 15  # the sample: squares on JPEG's grid, each of which holds a block in all 64 positions
_BASIS = Windows(1, 8, 16).basis
_DCT = np.kron(_BASIS, _BASIS).T.copy()
_BAND = np.digitize(np.hypot(*np.mgrid[:8, :8]).ravel(), [0.5, 2.5, 4.2, 5.8, 7.2])
_BANDS = (_BAND[:, None] == np.arange(1, 6)).astype(np.float32) / np.bincount(_BAND)[1:].astype(np.float32)


def _histogram(*axes: tuple[Array, float, float, int]) -> Array:
    """The root of the share of samples in each cell. An axis is (values, first edge, width of a bin, bins)."""
    cells = [
        ((values - first) / width + 1).clip(0, bins - 1).astype(int).ravel() for values, first, width, bins in axes
    ]
    sizes = [bins for *_, bins in axes]
    return np.sqrt(np.bincount(np.ravel_multi_index(cells, sizes), minlength=np.prod(sizes)) / cells[0].size)


def _spectra(squares: Array, stride: int) -> Array:
    """The size of each DCT coefficient of the 8×8 blocks in each square, as [square, row, column, coefficient]."""
    blocks = sliding_window_view(squares, (8, 8), axis=(1, 2))[:, ::stride, ::stride]
    return np.abs(blocks.reshape(-1, 64) @ _DCT).reshape(*blocks.shape[:3], 64)


def clues(image: Array) -> Array:
    """A vector that describes a bounded sample of a grey or RGB image, at least SIDE pixels each way."""
    stride = 8 if min(image.shape[:2]) >= 48 else 2
    everywhere = sliding_window_view(planes(image), (SIDE, SIDE), axis=(0, 1))[::stride, ::stride]
    count = everywhere.shape[0] * everywhere.shape[1]
    drawn = np.random.default_rng(0).choice(count, min(3 * SQUARES, count), replace=False)
    rows, columns = np.unravel_index(drawn, everywhere.shape[:2])
    squares = 255 * everywhere[rows, columns]  # [square, channel, row, column]
    grey = luminance(np.moveaxis(squares, 1, -1)) if image.ndim == 3 else squares[:, 0]
    colour = squares[:SQUARES, 0] - squares[:SQUARES, -1]
    # How each window's energy falls with frequency shows blur and sharpening; its floor shows noise.
    power, colour_power = (np.log2(_spectra(each, 3) ** 2 @ _BANDS + 0.01) for each in (grey, colour))
    fall, own = np.diff(power), power[:SQUARES]
    found = [
        _histogram((power[..., 0], 4, 2.2, 6), *((fall[..., k], -5.5, 1.1, 7) for k in range(3))),
        _histogram((power[..., 1], 1, 2, 7), (fall[..., 2], -5, 0.7, 10), (fall[..., 3], -4, 0.7, 10)),
        _histogram((power[..., 4], -4.5, 0.7, 20), (power[..., 0] + power[..., 1], 0, 3.5, 8)),
        *(_histogram((colour_power[..., k], -4.5, 1.4, 10), (own[..., k], -3, 1.4, 10)) for k in (1, 3)),
    ]
    # Runs of differences show overshoots, aliasing, and the exactly equal pixels of a drawing.
    steps = np.diff(np.concatenate([grey[:SQUARES], grey[:SQUARES].mT]))
    steps = np.sign(steps) * np.log2(1 + np.abs(steps))
    middle, sign = np.abs(steps[..., 1:-1]), np.where(steps[..., 1:-1] < 0, -1, 1)
    sides = steps[..., :-2] * sign, steps[..., 2:] * sign
    found.append(
        _histogram((middle, 0.1, 1.1, 8), *((x, -6.1, 1.5, 10) for x in (np.minimum(*sides), np.maximum(*sides))))
    )
    # Compression zeroes coefficients on one of the 64 grids, which a crop or a turn may have moved.
    aligned = grey[((rows | columns) * stride % 8 == 0)]
    busy = aligned[np.argsort(-np.abs(np.diff(aligned)).clip(max=8).sum(axis=(1, 2)), kind="stable")[:24]]
    spectra = _spectra(busy, 1).reshape(len(busy), 64, 64)
    zeros = (spectra < 0.75).mean(axis=2)
    excess, best = zeros - np.median(zeros, axis=1, keepdims=True), zeros.mean(axis=0).argmax()
    found.append(_histogram((excess[:, best], 0, 0.05, 14), (zeros[:, best], 0.1, 0.15, 7)))
    sizes = np.log2(spectra[:, best] + 1e-3)
    return np.concatenate(
        [*found, *(_histogram((sizes[:, k == _BAND], -2, 0.5, 18)) for k in (1, 2, 3))], dtype=np.float32
    )
