from dataclasses import replace

import numpy as np
import pytest

import srlib
from srlib import datasets
from srlib._kernels.cascade import FLAT
from srlib.images import luminance
from srlib.regression.buckets import LearnedHash
from srlib.regression.fitting import Design, fit_cascade, refine
from srlib.regression.gradients import descent, weighed
from srlib.regression.model import Model
from srlib.regression.training import random_crop, reduced_pair, sharp_crops, train


def drawer(scale, side=16):
    photos = [np.asarray(luminance(datasets.photo(name))) for name in ("camera", "coffee", "brick", "rocket")]
    return lambda rng: reduced_pair(random_crop(photos[rng.integers(4)], side * scale, rng), scale)


@pytest.mark.parametrize("scale", [1, 2, 3])
def test_the_gradient_agrees_with_finite_differences(rng, monkeypatch, scale):
    smalls, targets = zip(*(drawer(scale)(rng) for _ in range(6)), strict=True)
    smalls = [small + np.float32(rng.normal(0, 0.02, small.shape)) for small in smalls]
    designs = [Design(branches=2, rounds=1), Design(4, 48, 2, 16, flat=0.3, rounds=1), Design(5, 32, 3, 16, rounds=1)]
    *_, model = fit_cascade(smalls, targets, designs)
    stages = [replace(x, maps=x.maps * x.steps[..., None], steps=np.ones_like(x.steps)) for x in model.stages]
    pair = weighed(smalls[0], targets[0], model(smalls[0], 0))
    gradients, hashed, real = descent(stages, [pair]), {}, LearnedHash.__call__

    def unchanging(table, windows):
        """The gradient takes buckets as fixed, so each stage keeps those of its first run."""
        buckets, views = hashed.setdefault(id(table), real(table, windows.copy()))
        table.windows.turn(windows, views)
        return buckets, views

    def error(number, change):
        moved = [replace(each, maps=each.maps + change) if n == number else each for n, each in enumerate(stages)]
        return 0.5 * pair.weight * np.sum((Model(scale, moved)(pair.small) - pair.target) ** 2, dtype=float)

    monkeypatch.setattr(LearnedHash, "__call__", unchanging)
    error(0, 0)
    for number, gradient in enumerate(gradients):
        change = np.float32(0.01 * np.sign(gradient) * rng.random(gradient.shape))
        assert (error(number, -change) - error(number, change)) / 2 == pytest.approx(
            np.vdot(gradient, change), rel=0.01
        )


def test_refining_beats_fitting_in_turn_and_leaves_fixed_stages_alone(photo, rng):
    draw, original = drawer(2, 28), luminance(photo)
    smalls, targets = zip(*(draw(rng) for _ in range(300)), strict=True)
    *_, model = fit_cascade(smalls, targets, [Design(branches=2, rounds=1, focus=focus) for focus in (1, 0.6, 0.8)])
    refined = refine(model, draw, 150, batch=16, fixed=1)
    before, after = (srlib.psnr(each(srlib.observe(original, 2)), original) for each in (model, refined))
    assert after > before + 0.1 and refined.stages[0] is model.stages[0]


def test_training_does_not_depend_on_the_threads(monkeypatch):
    maps = []
    for threads in (1, 3):
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", threads)
        maps.append(train(drawer(2, 8), [[Design(branches=1, rounds=1, pairs=50)] * 2], 5).stages[1].maps)
    assert maps[0].any() and np.array_equal(*maps)


def test_flat_windows_are_left_alone(rng):
    smalls, targets = zip(*(drawer(2)(rng) for _ in range(50)), strict=True)
    (stage,) = next(fit_cascade(smalls, targets, [Design(flat=0.4)])).stages
    windows = np.vstack([stage.hash.windows.analyse(Model(2, ())(small), 3) for small in smalls])
    buckets, views = stage.hash(windows)
    assert (buckets == FLAT).mean() == pytest.approx(0.4, abs=0.01)
    assert not stage.corrections(windows, buckets, views)[buckets == FLAT].any()


def test_only_so_many_pixels_are_held(tmp_path, photo, rng, monkeypatch):
    monkeypatch.setattr("srlib.regression.training.MOST_PIXELS", 3 * 40**2)
    for n in range(3):
        srlib.write_image(tmp_path / f"{n}.png", photo)
    crop = sharp_crops(sorted(tmp_path.iterdir()))
    assert np.median([len(crop(100, rng)) for _ in range(9)]) == 40
