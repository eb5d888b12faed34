import numpy as np
import pytest

from srlib.degradations import jpeg, noisy
from srlib.images import luminance
from srlib.regression.damage import Damage, assess
from srlib.resample import observe


@pytest.mark.parametrize(("quality", "step"), [(50, 11.5), (75, 6), (90, 2.3)])
@pytest.mark.parametrize("edit", [lambda x: x, lambda x: x[3:, 5:], lambda x: np.rot90(x[:-2]), luminance])
def test_jpeg_is_found_after_cropping_or_turning(photo, quality, step, edit):
    found = assess(edit(jpeg(photo, quality)))
    assert (found.kind, found.level) == ("jpeg", pytest.approx(step, rel=0.25))


@pytest.mark.parametrize("sigma", [4, 12])
def test_noise_is_measured(photo, rng, sigma):
    found = assess(noisy(luminance(observe(photo, 2)), sigma, rng))
    assert (found.kind, found.level) == ("noise", pytest.approx(sigma, rel=0.3))


def test_clean_pictures_are_left_alone(photo):
    squares = np.float32(np.indices((8, 8)).sum(axis=0) % 2).repeat(8, 0).repeat(8, 1)
    assert {assess(each) for each in (observe(photo, 2), squares, squares[:3], np.zeros((40, 40), np.float32))} == {
        Damage()
    }
