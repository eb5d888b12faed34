"""The learned hash: a patch's shape and view, its contrast, then a finer shape."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from srlib._kernels import cascade
from srlib._kernels.cascade import SHAPES
from srlib.images import Array
from srlib.regression.windows import Windows


@dataclass(frozen=True)
class LearnedHash:
    """Sorts windows into SHAPES × contrasts × `branches` buckets.

    Attributes
    ----------
    coarse : (coefficient, shape). The best match over all views and both signs gives shape, view and sign.
    emphasis : each coefficient's weight in the squared contrast.
    thresholds : the contrasts that part one class from the next.
    fine : (shape × contrast class, coefficient, branch). The best match, in that view, gives the bucket.
    flat : windows of less contrast than this get no bucket, and are left as they are.
    """

    windows: Windows
    coarse: Array
    emphasis: Array
    thresholds: Array
    fine: Array
    flat: float = 0

    @property
    def buckets(self) -> int:
        """How many there are."""
        return len(self.fine) * self.fine.shape[2]

    @cached_property
    def _anchors(self) -> tuple[tuple[Array, ...], tuple[Array, Array]]:
        return _by_parity(self.coarse, self.windows), cascade.fine_anchors(self.fine)

    def contrasts(self, coefficients: Array) -> Array:
        """How strong each window's gradients are."""
        return cascade.contrasts(coefficients, self.emphasis)

    def __call__(self, coefficients: Array) -> tuple[Array, Array]:
        """Each window's bucket and view. The windows are turned into their views, in place."""
        contrasts, (coarse, fine) = self.contrasts(coefficients), self._anchors
        chosen = np.flatnonzero(contrasts >= self.flat)
        shapes, views, signs = cascade.match_coarse(coefficients, chosen, *coarse)
        self.windows.turn(coefficients, views)
        nodes = sum((contrasts > each for each in self.thresholds), shapes * np.uint16(len(self.thresholds) + 1))
        return cascade.match_fine(coefficients, chosen, nodes, signs, *fine, self.fine.shape[2]), views


def _by_parity(anchors: Array, windows: Windows) -> tuple[Array, ...]:
    """The coefficients and their anchors, grouped by which flips change their sign: see `match_coarse`."""
    transposed = anchors.T.copy()
    windows.turn(transposed, np.full(SHAPES, 4, np.uint8))
    parity = windows.frequencies % 2 @ [2, 1]
    order = np.argsort(parity, kind="stable")
    order = order[anchors[order].any(axis=1)]
    return order, np.searchsorted(parity[order], range(5)), np.stack([anchors, transposed.T], axis=1)[order].copy()


def _gradient_metric(windows: Windows, focus: float, size: int) -> Array:
    """T such that ‖Tz‖ measures a window's gradients, weighted by a Gaussian of `focus` small pixels.

    It reads only the lowest `size` coefficients.
    """
    gram = np.zeros((windows.size, windows.size))
    for axis in (1, 2):
        slopes = np.diff(windows.patterns, axis=axis)
        y, x = (np.arange(n) - (n - 1) / 2 for n in slopes.shape[1:])
        bell = np.exp(-(y[:, None] ** 2 + x**2) / (2 * focus * windows.scale) ** 2)
        weighted = (slopes * bell).reshape(windows.size, -1)
        gram += weighted @ weighted.T
    heights = (windows.frequencies**2).sum(axis=1)
    used = np.pad(heights <= np.sort(heights)[:size][-1], (0, windows.size - len(heights)))
    values, vectors = np.linalg.eigh(gram * np.outer(used, used))
    return ((vectors * np.sqrt(values.clip(0))) @ vectors.T * np.outer(used, used)).astype(np.float32)


def _unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)


def _means(points: Array, labels: Array, previous: Array) -> Array:
    """The direction of each cluster's mean; an empty cluster keeps its anchor."""
    return _unit((labels == np.arange(len(previous))[:, None]).astype(np.float32) @ points + 1e-6 * previous)


def learn_hash(
    windows: Windows, samples: Array, contrasts: int, branches: int, focus: float, size: int, rng: np.random.Generator
) -> LearnedHash:
    """Spherical k-means on the normalised gradients of `samples`, first coarse, then within each class."""
    metric = _gradient_metric(windows, focus, size)
    emphasis = (metric**2).sum(axis=0)
    contrast = np.sqrt(samples**2 @ emphasis)
    thresholds = np.quantile(contrast, np.arange(1, contrasts) / contrasts).astype(np.float32)
    points = _unit(samples @ metric)

    def orient(some: Array, anchors: Array) -> tuple[Array, Array]:
        shapes, views, signs = cascade.match_coarse(some, np.arange(len(some)), *_by_parity(anchors.T, windows))
        turned = some * signs[:, None]
        windows.turn(turned, views)
        return turned, shapes

    few = points[rng.integers(len(points), size=20_000)]
    coarse = few[:SHAPES]
    for _ in range(12):
        coarse = _means(*orient(few, coarse), coarse)
    points, shapes = orient(points, coarse)
    nodes = shapes.astype(int) * contrasts + np.searchsorted(thresholds, contrast)
    fine = np.zeros((SHAPES * contrasts, branches, windows.size), np.float32)
    for node in np.unique(nodes) if branches > 1 else ():
        members = points[nodes == node]
        fine[node] = members[rng.integers(len(members), size=branches)]
        for _ in range(10):
            fine[node] = _means(members, (members @ fine[node].T).argmax(axis=1), fine[node])
    # Anchors need few digits, and are half of a small model's file unless they compress.
    coarse, fine = ((metric @ each.mT).astype(np.float16).astype(np.float32) for each in (coarse, fine))
    return LearnedHash(windows, coarse, emphasis, thresholds, fine)
