"""Fitting a cascade to pairs of images, one stage after another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from srlib._kernels.compiler import kernel
from srlib._kernels.simd import FLOATS, load, splat, store
from srlib._kernels.threads import blocks, thread_map, thread_stream
from srlib.images import Array
from srlib.regression.consistency import reconcile
from srlib.regression.hashing import Hash, learn_hash
from srlib.regression.model import Model, Stage, multiply
from srlib.regression.windows import Windows


@dataclass(frozen=True)
class Design:
    """The shape of one stage, and how it is fitted.

    Attributes
    ----------
    span, size : the input window's side in small pixels, and its coefficients (a multiple of 16).
    output_span, output_size : the same for the output window. The spans are both odd or both even.
    contrasts, branches : the hash has 16 × contrasts × branches buckets.
    focus : the radius, in small pixels, that the hash attends to.
    rounds : 1 fits each window by itself. More fit the *sum* of the overlapping windows to the target.
    prior : each map is pulled towards its parent's, as if by this many of the parent's samples.
    pairs : how many of the image pairs the stage is fitted on, drawn afresh.
    precision : the share of a map's output energy that rounding it to bytes may add. Larger compresses better.
    """

    span: int = 3
    size: int = 32
    output_span: int = 3
    output_size: int = 32
    contrasts: int = 2
    branches: int = 8
    focus: float = 1.0
    rounds: int = 3
    prior: float = 500
    pairs: int = 1000
    precision: float = 0.004


@dataclass
class _Example:
    """An image pair as one stage sees it."""

    residual: Array
    weight: float
    inputs: Array
    buckets: Array
    views: Array


@kernel
def _correlate(inputs: Array, targets: Array, buckets: Array, weight: float, sums: Array) -> None:
    """sums[bucket] += weight × input ⊗ target, for each row."""
    size, width = sums.shape[1:]
    for n in range(len(inputs)):
        for j in range(0, width, FLOATS):
            target = load(targets, n * width + j) * splat(weight)
            for i in range(size):
                at = (buckets[n] * size + i) * width + j
                store(sums, at, load(sums, at) + splat(inputs[n, i]) * target)


def _moments(examples: list[_Example], buckets: int, outputs: Windows | None) -> Array:
    """By bucket, the inputs' correlation with the residual's `outputs` windows, or else with themselves."""

    def some(part: slice) -> Array:
        size = examples[0].inputs.shape[1]
        sums = np.zeros((buckets, size, outputs.size if outputs else size), np.float32)
        for example in examples[part]:
            targets = example.inputs
            if outputs:
                targets = outputs.analyse(example.residual, outputs.span)
                outputs.turn(targets, example.views)
            _correlate(example.inputs, targets, example.buckets, example.weight, sums)
        return sums

    return sum((sums.astype(np.float64) for sums in thread_stream(some, blocks(len(examples), 64))), np.zeros(1))


def _weight(residual: Array) -> float:
    """PSNR counts relative error, so a pair that can't be predicted well weighs less."""
    return 1 / (float(np.mean(residual**2)) + 2e-4)


def _learn_hash(
    estimates: list[Array],
    residuals: list[Array],
    windows: Windows,
    middle: Windows,
    design: Design,
    rng: np.random.Generator,
) -> Hash:
    """Cluster windows drawn in proportion to the error at their middle, so that buckets go where they can help."""
    samples, odds = [], []
    for estimate, residual in zip(estimates[:200], residuals[:200], strict=True):
        samples.append(windows.analyse(estimate, middle.span))
        odds.append((middle.analyse(residual, middle.span) ** 2).sum(axis=1) * _weight(residual) + 1e-9)
    chance = np.concatenate(odds).astype(np.float64)
    drawn = rng.choice(len(chance), 100_000, p=chance / chance.sum())
    return learn_hash(windows, np.concatenate(samples)[drawn], design.contrasts, design.branches, design.focus, rng)


def fit_stage(
    estimates: list[Array], targets: list[Array], scale: int, design: Design, rng: np.random.Generator
) -> Stage:
    """Learn a hash, then the maps that bring the estimates closest to their targets.

    With the hash fixed this is linear least squares. Ridge regression in each bucket solves it for windows
    taken one by one, and preconditions conjugate gradients on the whole.
    """
    inputs = Windows(scale, design.span, design.size)
    outputs = Windows(scale, design.output_span, design.output_size, output=True)
    residuals = thread_map(lambda pair: pair[0] - pair[1], zip(targets, estimates, strict=True))
    table = _learn_hash(estimates, residuals, inputs, outputs, design, rng)

    def prepare(number: int) -> _Example:
        coefficients = inputs.analyse(estimates[number], outputs.span)
        return _Example(residuals[number], _weight(residuals[number]), coefficients, *table(coefficients))

    examples = thread_map(prepare, range(len(estimates)))
    counts = np.sum([np.bincount(each.buckets, minlength=table.buckets) for each in examples], axis=0)
    grams = _moments(examples, table.buckets, None)
    ridge = _Ridge(grams, counts, design)
    ones = np.ones((table.buckets, inputs.size), np.float32)

    def predict(example: _Example) -> Array:
        change = np.zeros_like(example.residual)
        corrections = multiply(example.inputs, example.buckets, direction, ones)
        outputs.turn(corrections, example.views, back=True)
        outputs.add(corrections, change)
        reconcile(change, np.zeros_like(change[::scale, ::scale]))
        return change

    maps = direction = np.zeros((table.buckets, inputs.size, outputs.size), np.float32)
    previous = np.inf
    for _ in range(design.rounds):
        gradient = _moments(examples, table.buckets, outputs) - ridge.pull(maps)
        descent = ridge.solve(gradient)
        progress = np.vdot(gradient, descent)
        if not progress > 0:
            break
        direction, previous = (descent + progress / previous * direction).astype(np.float32), progress
        changes = thread_map(predict, examples)
        curvature = sum(
            each.weight * float(np.vdot(change, change)) for each, change in zip(examples, changes, strict=True)
        )
        length = np.float32(np.vdot(gradient, direction) / (curvature + np.vdot(direction, ridge.pull(direction))))
        maps = maps + length * direction
        for example, change in zip(examples, changes, strict=True):
            example.residual -= length * change
    return Stage(table, outputs, *_to_bytes(maps, grams, design.precision))


class _Ridge:
    """The penalty Σ ‖map − its parent's‖², measured on the parent's samples, and ridge regression under it.

    A bucket's parent is its class of shape and contrast, whose map is the mean of its buckets'.
    """

    def __init__(self, grams: Array, counts: Array, design: Design) -> None:
        self.family = (-1, design.branches, *grams.shape[1:2])
        grams = grams.reshape(*self.family, grams.shape[2])
        parents = grams.sum(axis=1, keepdims=True)
        mean_diagonal = np.trace(parents, axis1=2, axis2=3)[..., None, None] / grams.shape[2]
        floor = (1e-6 * mean_diagonal + 1e-9) * np.eye(grams.shape[2])
        samples = counts.reshape(-1, design.branches).sum(axis=1)[:, None, None, None] + 1
        self.penalty = design.prior * (parents + 100 * floor) / samples
        self.inverses = np.linalg.inv(grams + self.penalty + floor)
        self.parent_inverses = np.linalg.inv(
            (self.penalty - self.penalty @ self.inverses @ self.penalty).sum(axis=1, keepdims=True) + self.penalty
        )

    def pull(self, maps: Array) -> Array:
        """Half the penalty's gradient. The parent, itself pulled towards 0, is eliminated."""
        family = maps.reshape(*self.family, maps.shape[2])
        parent = family.sum(axis=1, keepdims=True) / (family.shape[1] + 1)
        return (self.penalty @ (family - parent)).reshape(maps.shape)

    def solve(self, moments: Array) -> Array:
        """The maps that fit these moments best, if windows didn't overlap."""
        alone = self.inverses @ moments.reshape(*self.family, moments.shape[2])
        parent = self.parent_inverses @ (self.penalty @ alone).sum(axis=1, keepdims=True)
        return (alone + self.inverses @ (self.penalty @ parent)).reshape(moments.shape)


def _to_bytes(maps: Array, grams: Array, precision: float) -> tuple[Array, Array]:
    """Round each map to int8, so coarsely that rounding adds a share of about `precision` to its output's energy."""
    energy = np.einsum("bij,bij->b", maps, grams @ maps)[:, None] / maps[0].size
    steps = np.sqrt(12 * precision * energy / (np.diagonal(grams, axis1=1, axis2=2) + 1e-12))
    # Few distinct steps, with short mantissas, compress well.
    steps = 2 ** (np.ceil(2 * np.log2(np.maximum(steps.clip(max=1e3), np.abs(maps).max(axis=2) / 127) + 1e-12)) / 2)
    steps = steps.astype(np.float16).astype(np.float32).clip(2**-20)
    return np.rint(maps / steps[..., None]).clip(-127, 127).astype(np.int8), steps


def fit_cascade(
    smalls: Sequence[Array], targets: Sequence[Array], designs: Sequence[Design], seed: int = 0
) -> Iterator[Model]:
    """Yield the model after each stage. Every stage learns from what the earlier ones left."""
    rng = np.random.default_rng(seed)
    model = Model(targets[0].shape[0] // smalls[0].shape[0], ())
    estimates, applied = thread_map(model, smalls), np.zeros(len(smalls), int)

    def catch_up(pair: int) -> Array:
        for number in range(applied[pair], len(model.stages)):
            model.stages[number].improve(estimates[pair], smalls[pair])
        applied[pair] = len(model.stages)
        return estimates[pair]

    for design in designs:
        chosen = rng.permutation(len(smalls))[: design.pairs]
        stage = fit_stage(thread_map(catch_up, chosen), [targets[pair] for pair in chosen], model.scale, design, rng)
        model = Model(model.scale, (*model.stages, stage))
        yield model
