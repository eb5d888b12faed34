from itertools import islice

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

import srlib
from srlib.hashing.backprojection import (
    FILTERS,
    back_projection_steps,
    bilateral_filter,
    cross_bilateral_filter,
)
from srlib.resample import resize


def test_the_bilateral_filter_is_equations_1_to_4(rng):
    image, guide = rng.random((2, 9, 12))
    around, guide_around = (sliding_window_view(np.pad(x, 3, "symmetric"), (7, 7)) for x in (image, guide))
    c = np.exp(-((np.indices((7, 7)) - 3) ** 2).sum(axis=0) / 2)
    s = np.exp(-((guide_around - guide[..., None, None]) ** 2) / (2 * 0.2**2))
    expected = (around * c * s).sum(axis=(2, 3)) / (c * s).sum(axis=(2, 3))
    np.testing.assert_allclose(bilateral_filter(image, guide, 1, 0.2), expected, atol=1e-5)


@pytest.mark.parametrize("sigma", [1, 3])
def test_the_cross_filter_is_equations_15_to_17(rng, sigma):
    image, guide = rng.random((2, 21, 30))
    s = np.exp(-((image - ndimage.uniform_filter(guide, 6 * sigma + 1)) ** 2) / (2 * 0.3**2))
    expected = s * ndimage.gaussian_filter(image, sigma, truncate=3)
    np.testing.assert_allclose(cross_bilateral_filter(image, guide, sigma, 0.3), expected, atol=1e-5)


@pytest.mark.parametrize("smoothing", FILTERS)
def test_the_residual_falls_and_the_picture_improves(photo, smoothing):
    sharp = photo[..., 1]
    small = srlib.downscale(sharp, 2)
    steps = list(islice(back_projection_steps(srlib.upscale(small, 2), small, smoothing=smoothing), 11))
    residuals = [np.linalg.norm(resize(step, small.shape) - small) for step in steps]
    assert np.all(np.diff(residuals) < 0) and residuals[-1] < residuals[0] / 10
    assert srlib.psnr(steps[-1], sharp) > srlib.psnr(steps[0], sharp) + 0.5
