from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from srlib.datasets import EMBEDDED
from srlib.images import luminance
from srlib.regression.consistency import consistent_enlargement
from srlib.regression.fitting import Design, fit_cascade, fit_stage
from srlib.regression.model import Model, shipped
from srlib.regression.windows import Windows
from srlib.resample import observe, resize

SIZES = st.integers(1, 20)


def in_view(patch, view):
    patch = patch.T if view & 4 else patch
    return patch[:: -1 if view & 2 else 1, :: -1 if view & 1 else 1]


@given(SIZES, SIZES, st.sampled_from([1, 2, 3, 8]), st.sampled_from([3, 4]))
def test_windows_agree_with_numpy_and_adding_is_the_adjoint(rows, columns, scale, span):
    rng = np.random.default_rng(0)
    image, side = rng.random((rows * scale, columns * scale), np.float32), span * scale
    inputs, outputs = Windows(scale, span, 32), Windows(scale, span, 32, True)
    patches = sliding_window_view(np.pad(image, side - scale, "symmetric"), (side, side))[::scale, ::scale]
    expected = np.einsum("yxij,kij->yxk", patches, inputs.patterns).reshape(-1, 32)
    np.testing.assert_allclose(inputs.analyse(image, span), expected, atol=1e-4)
    coefficients, added = rng.random(expected.shape, np.float32), np.zeros_like(image)
    outputs.add(coefficients, added)
    inputs.add(coefficients, mirrored := np.zeros_like(image))
    assert np.vdot(mirrored, image) == pytest.approx(np.vdot(coefficients, expected), rel=1e-3, abs=1e-2)
    assert np.vdot(added, image) == pytest.approx(np.vdot(coefficients, outputs.analyse(image, span)), rel=1e-3)


@pytest.mark.parametrize("view", range(8))
def test_turning_coefficients_turns_the_window(rng, view):
    windows, patch = Windows(2, 4, 48), rng.random((8, 8))
    before, after = (np.float32(np.tensordot(windows.patterns, each))[None] for each in (patch, in_view(patch, view)))
    turned = before.copy()
    windows.turn(turned, np.uint8([view]))
    np.testing.assert_allclose(turned, after, atol=1e-6)
    windows.turn(turned, np.uint8([view]), back=True)
    np.testing.assert_array_equal(turned, before)


def test_the_hash_agrees_with_brute_force(photo):
    table = shipped("photo-x2").stages[0].hash
    z = table.windows.analyse(photo[:40, :40, 1].copy(), 3).reshape(22, 22, -1)[3:-3, 3:-3].reshape(256, -1)
    table = replace(table, flat=0)
    for row, patch, bucket, view in zip(z.copy(), np.tensordot(z, table.windows.patterns, 1), *table(z), strict=True):
        views = np.array([np.tensordot(table.windows.patterns, in_view(patch, v)) for v in range(8)])
        scores = views @ table.coarse
        best, shape = np.unravel_index(np.abs(scores).argmax(), scores.shape)
        node = shape * (len(table.thresholds) + 1) + np.searchsorted(table.thresholds, np.sqrt(row**2 @ table.emphasis))
        branch = (np.sign(scores[best, shape]) * views[best] @ table.fine[node]).argmax()
        assert (bucket, view) == (node * table.fine.shape[2] + branch, best)


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_results_reduce_to_their_input(photo, scale):
    small = observe(luminance(photo), scale)
    for result in consistent_enlargement(small, scale), shipped(f"photo-x{scale}")(small):
        assert np.abs(resize(result, small.shape) - small).mean() < 0.1 / 255


def test_fitting_recovers_a_linear_filter(rng):
    images = list(rng.random((40, 30, 30), np.float32))
    targets = [
        (3 * image + np.roll(image, 1, 0) + np.roll(image, -1, 0) + np.roll(image, 1, 1) + np.roll(image, -1, 1)) / 7
        for image in images
    ]
    design = Design(size=16, output_span=1, output_size=16, contrasts=1, branches=1, prior=1)
    result = Model(1, (fit_stage(images[1:], targets[1:], 1, design, rng),))(images[0])
    assert np.abs(result - targets[0])[1:-1, 1:-1].mean() < 0.1 * np.abs(images[0] - targets[0]).mean()


def test_training_is_seeded_whatever_the_threads_and_survives_saving(photo, tmp_path, monkeypatch):
    targets = [photo[y : y + 32, x : x + 32, 1].copy() for y in range(0, 160, 16) for x in range(0, 160, 16)]
    smalls, results = [observe(each, 2) for each in targets], []
    for threads in (1, 2):
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", threads)
        *_, model = fit_cascade(smalls, targets, [Design(branches=2)] * 2)
        results.append(model(smalls[0]))
    model.save(tmp_path / "model.npz")
    np.testing.assert_array_equal(*results)
    np.testing.assert_array_equal(Model.load(tmp_path / "model.npz")(smalls[0]), results[0])


def test_training_on_flat_pictures_learns_nothing():
    model = next(fit_cascade([np.zeros((8, 8), np.float32)] * 3, [np.zeros((16, 16), np.float32)] * 3, [Design()]))
    assert not model.stages[0].maps.any() and np.isfinite(model.stages[0].steps).all()


def test_the_shipped_models_fit_their_budget():
    assert sum(path.stat().st_size for path in (EMBEDDED / "models").rglob("*.npz")) <= 20e6
