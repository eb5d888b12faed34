"""Back-projection (Eqs. 6-7) through a plain, a bilateral or the paper's O(1) cross-bilateral filter."""

from collections.abc import Iterator
from itertools import islice
from math import ceil, exp
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from srlib.images import Array, as_floats, planes
from srlib.resample import Separable, blur, resize_operator

FILTERS = ("plain", "bilateral", "cross")
SPATIAL_SIGMA, RANGE_SIGMA = 0.5, 0.1
ITERATIONS = 10


def bilateral_filter(image: Array, guide: Array, spatial_sigma: float, range_sigma: float) -> Array:
    """Eqs. 1-4 on a grey image, exactly, at O(radius²) a pixel. Likeness s is judged on `guide`."""
    image, guide, radius = as_floats(image), as_floats(guide), ceil(3 * spatial_sigma)
    images, guides = (sliding_window_view(np.pad(each, radius, "symmetric"), image.shape) for each in (image, guide))
    total = k = np.zeros_like(image)
    for i, j in np.ndindex(images.shape[:2]):  # each y in Γ(x), for all x at once
        c = exp(-((i - radius) ** 2 + (j - radius) ** 2) / (2 * spatial_sigma**2))
        s = np.exp(-((guides[i, j] - guide) ** 2) / (2 * range_sigma**2))
        total, k = total + images[i, j] * c * s, k + c * s
    return total / k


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
    from scipy import fft

    image, guide, radius = as_floats(image), as_floats(guide), ceil(3 * spatial_sigma)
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
    estimate, small : ndarray
        I_H and I_L.
    smoothing : str
        The filter p: "plain" (Eq. 3 alone), "bilateral" (Eqs. 1-4) or "cross" (Eqs. 15-17).
    camera : Separable
        What made `small` from the original; by default bicubic reduction.
    spatial_sigma, range_sigma : float
        σ_c in pixels, and σ_s in units of intensity. As σ_s grows, all three filters become the plain one.

    Examples
    --------
    >>> steps = back_projection_steps(np.zeros((4, 4)), np.ones((2, 2)))
    >>> [round(next(steps).mean().item(), 3) for _ in range(3)]
    [0.0, 1.0, 1.0]
    """
    if smoothing not in FILTERS:
        raise ValueError(f"unknown smoothing {smoothing!r}: expected one of {', '.join(FILTERS)}")
    estimate, small = as_floats(estimate), as_floats(small)
    camera = camera or resize_operator(estimate.shape, small.shape)
    lift = resize_operator(small.shape, estimate.shape)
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


def back_project(estimate: Array, small: Array, *, iterations: int = ITERATIONS, **options: Any) -> Array:
    """Run `back_projection_steps`, with its options, on each channel. The result isn't clipped."""
    channels = zip(planes(estimate).transpose(2, 0, 1), planes(small).transpose(2, 0, 1), strict=True)
    results = [next(islice(back_projection_steps(*pair, **options), iterations, None)) for pair in channels]
    return np.stack(results, axis=2).reshape(estimate.shape)
