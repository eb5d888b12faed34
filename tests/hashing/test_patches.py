import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from srlib.hashing.patches import Degradation, cut_patches, gradient_features, join_patches, training_patches
from srlib.hashing.sampling import gradient_cdf, sample_centres, sub_images


def test_samples_fall_in_proportion_to_the_gradient():
    image = np.tile(np.repeat(np.float32([0, 0.25, 1]), 10), (8, 1))
    columns = sample_centres(image, 4000)[:, 1]
    assert set(columns) == {9, 10, 19, 20}
    assert (columns > 15).mean() == pytest.approx(0.75, abs=0.02)
    assert len(set(sample_centres(image, 4000, sampling="uniform")[:, 1])) == 30


@pytest.mark.parametrize("level", [0, 0.5, 1])
def test_a_flat_image_is_sampled_uniformly(level):
    np.testing.assert_allclose(gradient_cdf(np.full((4, 5), level)), np.arange(1, 21) / 20)


def test_sub_images_stay_inside(photo):
    assert [part.shape for part in sub_images(photo[:60], np.array([[0, 0], [59, 191]]))] == [(60, 100, 3)] * 2


def test_features_are_the_papers_filters(photo):
    filters = [(taps, axis) for taps in ([-1, 0, 1], [-1, 0, 2, 0, -1]) for axis in (1, 0)]
    expected = np.dstack([ndimage.correlate1d(photo[..., 0], *each) for each in filters])
    np.testing.assert_allclose(gradient_features(photo[..., 0]), expected, atol=1e-6)


@given(st.integers(1, 20), st.integers(1, 20), st.integers(0, 4), st.sampled_from([0, 1, 100]))
def test_joining_undoes_cutting(rows, columns, overlap, sigma):
    image = np.random.default_rng(0).random((rows, columns), np.float32)
    np.testing.assert_allclose(join_patches(cut_patches(image, overlap), image.shape, overlap, sigma), image, atol=1e-6)


@pytest.mark.parametrize("sigma", [1e-3, 1, 5])
def test_the_overlap_prior_is_minimised(sigma):
    patches = np.stack([np.zeros(25), np.ones(25)])[None]
    system = np.eye(2) + np.array([[1, -1], [-1, 1]]) / sigma**2
    assert join_patches(patches, (5, 9), 1, sigma)[2, 4] == pytest.approx(np.linalg.solve(system, [0, 1])[1])


def test_training_patches_are_counted_and_seeded(photo):
    first, again, other = (
        training_patches([photo, photo[:30]], Degradation(3, "gaussian"), 2501, seed=s) for s in (0, 0, 1)
    )
    assert len(first) == 2501
    assert np.array_equal(first.details, again.details) and not np.array_equal(first.details, other.details)
