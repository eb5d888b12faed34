"""Pixel-centre geometry, written once: resizing, blurring and the operators built from them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from math import ceil, sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from srlib.images import Array, check_size, quantise, through_door

Shape = tuple[int, ...]


def _cubic(x: Array) -> Array:
    x = np.abs(x)
    return np.where(x <= 1, (1.5 * x - 2.5) * x * x + 1, (((2.5 - 0.5 * x) * x - 4) * x + 2) * (x < 2))


_KERNELS: dict[str, tuple[Callable[[Array], Array], float]] = {
    "bicubic": (_cubic, 2),
    "box": (lambda x: 1.0 * ((x > -0.5) & (x <= 0.5)), 0.5),
    "lanczos": (lambda x: np.sinc(x) * np.sinc(x / 3) * (np.abs(x) < 3), 3),
}


def _weights(size: int, new_size: int, kernel: Callable[[Array], Array], radius: float) -> Any:
    """The sparse matrix that samples `kernel` at each new pixel's centre. Borders are mirrored."""
    centres = (np.arange(new_size)[:, None] + 0.5) * size / new_size - 0.5
    taps = np.floor(centres - radius).astype(int) + np.arange(ceil(2 * radius) + 2)
    weights = kernel(centres - taps)
    weights /= weights.sum(axis=1, keepdims=True)
    taps %= 2 * size
    taps = np.minimum(taps, 2 * size - 1 - taps)
    rows = np.arange(new_size).repeat(taps.shape[1])
    matrix = sparse.csr_array((weights.ravel(), (rows, taps.ravel())), (new_size, size)).astype(np.float32)
    matrix.eliminate_zeros()
    return matrix


@lru_cache(256)
def _resize_matrix(size: int, new_size: int, kernel: str) -> Any:
    if kernel == "gaussian":
        return _resize_matrix(size, new_size, "box") @ _blur_matrix(size, antialias_sigma(size / new_size))
    if kernel not in _KERNELS:
        raise ValueError(f"unknown kernel {kernel!r}: expected bicubic, gaussian, box or lanczos")
    function, radius = _KERNELS[kernel]
    stretch = max(size / new_size, 1)  # antialiasing
    return _weights(size, new_size, lambda x: function(x / stretch), radius * stretch)


@lru_cache(256)
def _blur_matrix(size: int, sigma: float) -> Any:
    radius = ceil(3 * sigma)
    return _weights(size, size, lambda x: np.exp(-0.5 * (x / max(sigma, 1e-3)) ** 2) * (abs(x) <= radius), radius)


def antialias_sigma(scale: float) -> float:
    """The convex paper's blur for a scale ξ: σ = ¼√(ξ² − 1)."""
    return sqrt(max(scale**2 - 1, 0)) / 4


@dataclass(frozen=True)
class Separable:
    """The linear map image ↦ rows · image · columnsᵀ, channel by channel. It neither checks nor clips."""

    rows: Any
    columns: Any

    def __call__(self, image: Array) -> Array:
        if image.ndim == 3:
            shape = self.rows.shape[0], self.columns.shape[0], image.shape[2]
            result = np.empty(shape, np.result_type(self.rows.dtype, image))
            for channel in range(image.shape[2]):
                result[..., channel] = self(image[..., channel])
            return result
        if self.rows.shape[0] < self.rows.shape[1]:  # transpose while the image is small
            return np.ascontiguousarray((self.columns @ (self.rows @ image).T).T)
        return self.rows @ (self.columns @ image.T).T

    @property
    def adjoint(self) -> "Separable":
        """The transposed map."""
        return Separable(self.rows.T, self.columns.T)


def resizing(shape: Shape, new_shape: Shape, kernel: str = "bicubic") -> Separable:
    """The operator that resizes `shape` to `new_shape`, centred and antialiased.

    `kernel` is "bicubic" (MATLAB's), "box", "lanczos", or "gaussian": the papers' DB, a blur of
    `antialias_sigma` followed by box decimation.
    """
    return Separable(*(_resize_matrix(shape[axis], new_shape[axis], kernel) for axis in (0, 1)))


def blurring(shape: Shape, sigma: float) -> Separable:
    """The operator that blurs with a Gaussian of `sigma` pixels."""
    return Separable(_blur_matrix(shape[0], sigma), _blur_matrix(shape[1], sigma))


def resize(image: Array, new_shape: Shape, kernel: str = "bicubic") -> Array:
    """Apply `resizing`. Values aren't clipped, so it serves for differences of images too."""
    return resizing(image.shape, new_shape, kernel)(image)


def enlarge(image: Array, scale: int) -> Array:
    """Bicubic `resize` by a whole scale."""
    return resize(image, (image.shape[0] * scale, image.shape[1] * scale))


def blur(image: Array, sigma: float) -> Array:
    """Apply `blurring`."""
    return blurring(image.shape, sigma)(image)


def scaled_shape(shape: Shape, scale: float) -> tuple[int, int]:
    """Rows and columns times `scale`, rounded up as MATLAB does. Refuses a result past the size limit."""
    rows, columns = (max(ceil(size * scale - 1e-6), 1) for size in shape[:2])
    check_size(rows, columns)
    return rows, columns


def _at_least_one(scale: float) -> float:
    if not 1 <= scale < np.inf:
        raise ValueError(f"expected a scale of 1 or more, got {scale!r}")
    return scale


def imresize(image: Array, new_shape: Shape) -> Array:
    """MATLAB's function of that name: height first, and an 8-bit image is kept to 8 bits between the passes.

    That rounding moves a pixel by a grey level or two, and a score by up to 0.02 dB.
    """
    eight_bit = np.array_equal(quantise(image), image)
    halfway = resize(image, (new_shape[0], image.shape[1]))
    result = np.empty((*new_shape[:2], *image.shape[2:]), halfway.dtype)
    for top in range(0, len(result), 256):  # in strips, to spare memory
        strip = halfway[top : top + 256]
        result[top : top + 256] = resize(quantise(strip) if eight_bit else strip, (len(strip), new_shape[1]))
    return result


def downscale(image: ArrayLike, scale: float) -> Array:
    """Make an image `scale` times smaller with MATLAB-style bicubic interpolation, which is antialiased."""
    factor = 1 / _at_least_one(scale)
    return through_door(image, lambda pixels: imresize(pixels, scaled_shape(pixels.shape, factor)))


def upscale(image: ArrayLike, scale: float) -> Array:
    """Make an image `scale` times larger with MATLAB-style bicubic interpolation."""
    factor = _at_least_one(scale)
    return through_door(image, lambda pixels: imresize(pixels, scaled_shape(pixels.shape, factor)))


def observe(image: ArrayLike, scale: float, *, kernel: str = "bicubic") -> Array:
    """The input of every experiment: reduce in floating point, then round to 8 bits. See `resizing` for kernels."""
    factor = 1 / _at_least_one(scale)
    return quantise(through_door(image, lambda pixels: resize(pixels, scaled_shape(pixels.shape, factor), kernel)))
