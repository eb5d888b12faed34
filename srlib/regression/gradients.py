"""The gradient of a cascade's error with respect to its maps, and the step that it calls for.

The error is ½ Σ weight × ‖target − estimate‖² over image pairs. Buckets are taken as fixed, which makes every step of a
stage linear, so the error is carried back through the steps' adjoints.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from srlib._kernels.cascade import correlate, multiply
from srlib._kernels.threads import blocks, thread_stream
from srlib.images import Array
from srlib.regression.consistency import reconcile
from srlib.regression.model import Stage


class Pair(NamedTuple):
    """A training pair, with the estimate to start from and its weight in the error."""

    small: Array
    target: Array
    start: Array
    weight: float


def weighed(small: Array, target: Array, start: Array) -> Pair:
    """PSNR counts relative error, so a pair that is hard to begin with weighs less."""
    return Pair(small, target, start, 1 / (float(np.mean((target - start) ** 2)) + 3e-4))


class _Trace(NamedTuple):
    """What a stage saw in a few pairs: their windows end to end, and where each pair's windows stop."""

    inputs: Array
    buckets: Array
    views: Array
    ends: Array


def _forward(stage: Stage, estimates: list[Array], pairs: Sequence[Pair]) -> _Trace:
    """`Stage.improve` on several small images at once, which fills the buckets better."""
    windows = [stage.hash.windows.analyse(each, stage.outputs.span) for each in estimates]
    inputs, ends = np.concatenate(windows), np.cumsum([len(each) for each in windows])
    buckets, views = stage.hash(inputs)
    corrections = np.split(stage.corrections(inputs, buckets, views), ends)
    for estimate, pair, own in zip(estimates, pairs, corrections, strict=False):
        stage.outputs.add(own, estimate)
        reconcile(estimate, pair.small)
    return _Trace(inputs, buckets, views, ends)


def _summed(add: Callable[[Sequence[Pair], list[Array]], None], pairs: Sequence[Pair], shapes: list) -> list[Array]:
    """Have `add` sum over the pairs into arrays of these shapes, in an order that doesn't depend on the threads."""

    def part(some: slice) -> list[Array]:
        sums = [np.zeros(shape, np.float32) for shape in shapes]
        for few in blocks(len(pairs[some]), 4):
            add(pairs[some][few], sums)
        return sums

    totals = next(parts := thread_stream(part, blocks(len(pairs), 16)))
    for sums in parts:
        for total, each in zip(totals, sums, strict=True):
            total += each
    return totals


def descent(stages: Sequence[Stage], pairs: Sequence[Pair]) -> list[Array]:
    """Minus the gradient for each stage's float maps."""
    transposed = [(np.ascontiguousarray(each.maps.mT), np.ones(each.maps.shape[::2], np.float32)) for each in stages]

    def add(few: Sequence[Pair], sums: list[Array]) -> None:
        estimates = [pair.start.copy() for pair in few]
        traces = [_forward(stage, estimates, few) for stage in stages]
        errors = [pair.weight * (pair.target - estimate) for pair, estimate in zip(few, estimates, strict=True)]
        for number in reversed(range(len(stages))):
            stage, (inputs, buckets, views, ends) = stages[number], traces[number]
            for error, pair in zip(errors, few, strict=True):
                reconcile(error, np.zeros_like(pair.small))  # with no input, this is its own adjoint
            outputs = np.concatenate([stage.outputs.analyse(error, stage.outputs.span) for error in errors])
            stage.outputs.turn(outputs, views)
            correlate(inputs, outputs, buckets, np.ones(len(inputs), np.float32), sums[number])
            if number:
                stage.hash.windows.turn(back := multiply(outputs, buckets, *transposed[number]), views, back=True)
                for error, own in zip(errors, np.split(back, ends), strict=False):
                    stage.hash.windows.add(own, error, cover=stage.outputs.span)

    return _summed(add, pairs, [stage.maps.shape for stage in stages])


class Curvature:
    """How sharply the error bends along one stage's maps, if windows didn't overlap: its inputs' Gram matrices.

    Calling it turns `descent` into a Newton step. Each bucket also borrows `prior` windows' worth of the data of its
    family, the buckets of its shape and contrast, so that a rare bucket follows its relatives.
    """

    def __init__(self, stage: Stage, grams: Array, counts: Array, prior: float, damping: float) -> None:
        self.grams, self.families, size = grams, (*stage.hash.fine.shape[::2], *stage.maps.shape[1:]), grams.shape[1]
        own = grams.reshape(*self.families[:3], size).astype(float)
        family = own.sum(axis=1, keepdims=True)
        floor = damping * np.einsum("fbii->", family) / family[..., 0].size + 1e-9
        family += 0.02 * family.mean(axis=0) + floor * np.eye(size)
        windows = counts.reshape(self.families[:2]).sum(axis=1, dtype=np.float32)
        self.share = prior / (windows[:, None, None, None] + 1)
        self.inverses = np.linalg.inv(own + self.share * family).astype(np.float32)

    def __call__(self, moments: Array) -> Array:
        own = moments.reshape(self.families)
        return (self.inverses @ (own + self.share * own.sum(axis=1, keepdims=True))).reshape(moments.shape)


def curvatures(stages: Sequence[Stage], pairs: Sequence[Pair], prior: float, damping: float) -> list[Curvature]:
    """Each stage's `Curvature` on these pairs."""

    def add(few: Sequence[Pair], sums: list[Array]) -> None:
        estimates = [pair.start.copy() for pair in few]
        for stage, grams, counts in zip(stages, sums[::2], sums[1::2], strict=True):
            inputs, buckets, _, ends = _forward(stage, estimates, few)
            weights = np.repeat([pair.weight for pair in few], np.diff(ends, prepend=0)).astype(np.float32)
            correlate(inputs, inputs, buckets, weights, grams)
            counts += np.bincount(buckets, minlength=len(counts))[: len(counts)]

    shapes = [shape for b, size, _ in (stage.maps.shape for stage in stages) for shape in ((b, size, size), b)]
    sums = _summed(add, pairs, shapes)
    return [Curvature(*each, prior, damping) for each in zip(stages, sums[::2], sums[1::2], strict=True)]
