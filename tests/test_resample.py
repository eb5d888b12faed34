import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import srlib
from srlib.images import quantise
from srlib.metrics import zoom_score
from srlib.resample import antialias_sigma, blur, resize, resize_operator


@pytest.mark.parametrize("shape", [(48, 64), (64, 96), (384, 384), (250, 301)])
def test_bicubic_agrees_with_pillow_away_from_the_borders(photo, shape):
    theirs = np.asarray(Image.fromarray(photo[..., 0]).resize(shape[::-1], Image.BICUBIC))
    np.testing.assert_allclose(resize(photo[..., 0], shape)[5:-5, 5:-5], theirs[5:-5, 5:-5], atol=1e-5)


def test_resizing_and_scores_agree_with_matlab(reference):
    rows = list(csv.DictReader((reference / "set5-bicubic.csv").read_text().splitlines()))
    assert len(rows) == 15
    for row in rows:
        scale, stem = int(row["scale"]), f"{row['image']}_SRF_{row['scale']}"
        sharp, small = (srlib.read_image(reference / "set5-matlab" / f"{stem}_{kind}.png") for kind in ("HR", "LR"))
        assert np.abs(quantise(srlib.downscale(sharp, scale)) - small)[2:-2, 2:-2].max() * 255 < 1.01
        score = zoom_score(srlib.upscale(small, scale), sharp, scale)
        assert score.psnr == pytest.approx(float(row["psnr"]), abs=0.01)


@given(st.integers(1, 20), st.integers(1, 20), st.integers(2, 4), st.sampled_from(["bicubic", "gaussian", "box"]))
def test_adjoint(rows, columns, scale, kernel):
    rng = np.random.default_rng(0)
    x, y = rng.random((rows * scale, columns * scale, 3)), rng.random((rows, columns, 3))
    operator = resize_operator(x.shape, y.shape, kernel)
    assert np.vdot(operator(x), y) == pytest.approx(np.vdot(x, operator.T(y)), rel=1e-10)


def test_the_papers_camera_is_a_gaussian_then_a_centred_box(photo):
    assert antialias_sigma(4) == pytest.approx(15**0.5 / 4)
    blurred = ndimage.gaussian_filter(photo[..., 0], antialias_sigma(4), radius=3)
    np.testing.assert_allclose(blur(photo[..., 0], antialias_sigma(4)), blurred, atol=1e-6)
    expected = blurred.reshape(48, 4, 48, 4).mean(axis=(1, 3))
    np.testing.assert_allclose(resize(photo[..., 0], (48, 48), "gaussian"), expected, atol=1e-6)


def test_stripes_reduce_to_even_grey():
    stripes = np.tile(np.float32([0, 1]), (32, 16))
    np.testing.assert_allclose(srlib.downscale(stripes, 4)[:, 2:-2], 0.5, atol=1e-3)


@pytest.mark.parametrize("scale", [0, 0.5, -2, np.nan, np.inf])
def test_bad_scales_are_refused(scale):
    for function in (srlib.downscale, srlib.upscale):
        with pytest.raises(ValueError, match="scale"):
            function(np.zeros((4, 4)), scale)
