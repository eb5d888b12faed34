"""Back-projection (Eqs. 6-7) through a plain, a bilateral or the paper's O(1) cross-bilateral filter."""

from collections.abc import Iterator
from itertools import islice
from math import ceil

import numpy as np
from scipy import fft

from srlib._kernels.compiler import kernel
from srlib.images import Array, planes
from srlib.resample import Separable, blur, enlarge, resizing

FILTERS = ("plain", "bilateral", "cross")
SPATIAL_SIGMA, RANGE_SIGMA = 0.5, 0.1
ITERATIONS = 10


def bilateral_filter(image: Array, guide: Array, spatial_sigma: float, range_sigma: float) -> Array:
    """Eqs. 1-4 on a grey image, exactly, at O(radius²) a pixel. Likeness s is judged on `guide`."""
    radius = ceil(3 * spatial_sigma)
    padded, padded_guide = (np.pad(each, radius, "symmetric").astype(np.float32) for each in (image, guide))
    return _bilateral(padded, padded_guide, radius, 0.5 / spatial_sigma**2, 0.5 / range_sigma**2)


@kernel
def _bilateral(image: Array, guide: Array, radius: int, closeness: float, likeness: float) -> Array:
    result = np.empty((image.shape[0] - 2 * radius, image.shape[1] - 2 * radius), np.float32)
    for y in range(result.shape[0]):
        for x in range(result.shape[1]):
            total = k = 0.0
            for i in range(2 * radius + 1):
                for j in range(2 * radius + 1):
                    contrast = guide[y + i, x + j] - guide[y + radius, x + radius]
                    weight = np.exp(-closeness * ((i - radius) ** 2 + (j - radius) ** 2) - likeness * contrast**2)
                    total += weight * image[y + i, x + j]
                    k += weight
            result[y, x] = total / k
    return result


def box_mean(image: Array, radius: int) -> Array:
    """The mean of a grey image over each square neighbourhood Γ, from four look-ups in its integral image."""
    side = 2 * radius + 1
    integral = np.pad(image, (radius + 1, radius), "symmetric").cumsum(axis=0, dtype=np.float64).cumsum(axis=1)
    sums = integral[side:, side:] - integral[:-side, side:] - integral[side:, :-side] + integral[:-side, :-side]
    return (sums / side**2).astype(np.float32)


def cross_bilateral_filter(image: Array, guide: Array, spatial_sigma: float, range_sigma: float) -> Array:
    """Eqs. 15-17 on a grey image: H = Iₛ ⊗ (I ⋆ C), where Iₛ compares I with the local mean of `guide`.

    Not a true bilateral filter: it blurs across edges, then damps the pixels that stand out. Its cost
    doesn't depend on the radius, because the mean comes from an integral image and C is applied by DCT.
    """
    radius = ceil(3 * spatial_sigma)
    offsets = np.arange(-radius, radius + 1)
    taps = np.exp(-0.5 * (offsets / spatial_sigma) ** 2)
    gains = [(np.cos(np.outer(np.arange(n) * np.pi / n, offsets)) * taps).sum(1) / taps.sum() for n in image.shape]
    smooth = fft.idctn(fft.dctn(image) * np.outer(*gains).astype(np.float32))
    return np.exp(-0.5 * ((image - box_mean(guide, radius)) / range_sigma) ** 2) * smooth


def back_projection_steps(
    estimate: Array,
    small: Array,
    *,
    smoothing: str = "plain",
    camera: Separable | None = None,
    spatial_sigma: float = SPATIAL_SIGMA,
    range_sigma: float = RANGE_SIGMA,
) -> Iterator[Array]:
    """Yield a grey `estimate`, then each iterate of Eq. 7, without end.

    The error is observation minus estimate. Eq. 6 prints the opposite sign, which diverges.

    Parameters
    ----------
    smoothing : the filter p: "plain" (Eq. 3 alone), "bilateral" (Eqs. 1-4) or "cross" (Eqs. 15-17).
    camera : what made `small` from the original; by default bicubic reduction.
    spatial_sigma : σ_c in pixels. Larger spreads each error further, and converges more slowly.
    range_sigma : σ_s in units of intensity. As it grows, all three filters become the plain one.
    """
    if smoothing not in FILTERS:
        raise ValueError(f"unknown smoothing {smoothing!r}: expected one of {', '.join(FILTERS)}")
    camera = camera or resizing(estimate.shape, small.shape)
    lift = resizing(small.shape, estimate.shape)
    bicubic_error = lift(small - camera(lift(small)))  # Îₑ of §4.3
    while True:
        yield estimate
        error = lift(small - camera(estimate))
        if smoothing == "plain":
            estimate = estimate + blur(error, spatial_sigma)
        elif smoothing == "bilateral":
            estimate = estimate + bilateral_filter(error, estimate, spatial_sigma, range_sigma)
        else:
            estimate = estimate + cross_bilateral_filter(error, bicubic_error, spatial_sigma, range_sigma)


def back_project(estimate: Array, small: Array, *, iterations: int = ITERATIONS, **options: object) -> Array:
    """Run `back_projection_steps`, with its options, on each channel. The result isn't clipped."""
    channels = zip(planes(estimate).transpose(2, 0, 1), planes(small).transpose(2, 0, 1), strict=True)
    results = [next(islice(back_projection_steps(*pair, **options), iterations, None)) for pair in channels]  # type: ignore[arg-type]
    return np.stack(results, axis=2).reshape(estimate.shape)


def back_projected_bicubic(small: Array, scale: int) -> Array:
    """The baseline that learns nothing: bicubic interpolation, made consistent with its input."""
    return back_project(enlarge(small, scale), small)
