"""The learned hash: a patch's shape and view, its contrast, then a finer shape."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from srlib._kernels.compiler import kernel
from srlib._kernels.simd import FLOATS, aligned, argmax, load, magnitude, maximum, room, splat, spread, store, total
from srlib.images import Array
from srlib.regression.windows import VIEWS, Windows

SHAPES = FLOATS


@dataclass(frozen=True)
class Hash:
    """Sorts windows into SHAPES × contrasts × `branches` buckets.

    Attributes
    ----------
    coarse : (coefficient, shape). The best match over all views and both signs gives shape, view and sign.
    emphasis : each coefficient's weight in the squared contrast.
    thresholds : the contrasts that part one class from the next.
    fine : (shape × contrast class, coefficient, branch). The best match, in that view, gives the bucket.
    """

    windows: Windows
    coarse: Array
    emphasis: Array
    thresholds: Array
    fine: Array

    @property
    def buckets(self) -> int:
        """How many there are."""
        return len(self.fine) * self.fine.shape[2]

    @cached_property
    def _tables(self) -> tuple[Array, ...]:
        fine = np.pad(self.fine, ((0, 0), (0, 0), (0, FLOATS - self.fine.shape[2])), "edge")
        return *_by_parity(self.coarse, self.windows), aligned(self.emphasis), self.thresholds**2, aligned(fine)

    def __call__(self, coefficients: Array) -> tuple[Array, Array]:
        """Each window's bucket and view. The windows are turned into their views, in place."""
        indices, coarse, emphasis, thresholds, fine = self._tables
        shapes, views, signs = _match_coarse(coefficients, indices, coarse)
        self.windows.turn(coefficients, views)
        return _match_fine(coefficients, shapes, signs, emphasis, thresholds, fine, self.fine.shape[2]), views


def _by_parity(anchors: Array, windows: Windows) -> tuple[Array, Array]:
    """Group the coefficients by which flips change their sign: four partial sums then give every flip's match.

    Returns their indices as [n, parity], and their anchors as [n, parity, transposed, shape].
    """
    transposed = anchors.T.copy()
    windows.turn(transposed, np.full(SHAPES, 4, np.uint8))
    parity = windows.frequencies % 2 @ [2, 1]
    indices = np.zeros((np.bincount(parity).max(), 4), np.uint8)
    grouped = np.zeros((*indices.shape, 2, SHAPES), np.float32)
    for group in range(4):
        members = np.flatnonzero(parity == group)
        indices[: len(members), group] = members
        grouped[: len(members), group] = np.stack([anchors[members], transposed.T[members]], axis=1)
    return indices, aligned(grouped)


# The view of each score that `_match_coarse` stores.
_VIEW_OF = np.array([0, 3, 1, 2, 4, 7, 6, 5], np.uint8)


@kernel
def _match_coarse(coefficients: Array, indices: Array, anchors: Array) -> tuple[Array, Array, Array]:
    count, size = coefficients.shape
    shapes, views, signs = np.empty(count, np.uint8), np.empty(count, np.uint8), np.empty(count, np.float32)
    scores = room(32 * VIEWS, SHAPES).reshape(32, VIEWS, SHAPES)
    for first in range(0, count, len(scores)):
        for n in range(first, min(first + len(scores), count)):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat(0.0)
            for i in range(len(indices)):
                z0 = spread(coefficients, n * size + indices[i, 0])
                z1 = spread(coefficients, n * size + indices[i, 1])
                z2 = spread(coefficients, n * size + indices[i, 2])
                z3 = spread(coefficients, n * size + indices[i, 3])
                at = i * 8 * SHAPES
                a0, b0 = a0 + z0 * load(anchors, at), b0 + z0 * load(anchors, at + SHAPES)
                a1, b1 = a1 + z1 * load(anchors, at + 2 * SHAPES), b1 + z1 * load(anchors, at + 3 * SHAPES)
                a2, b2 = a2 + z2 * load(anchors, at + 4 * SHAPES), b2 + z2 * load(anchors, at + 5 * SHAPES)
                a3, b3 = a3 + z3 * load(anchors, at + 6 * SHAPES), b3 + z3 * load(anchors, at + 7 * SHAPES)
            best, at = splat(0.0), (n - first) * VIEWS * SHAPES
            for even, odd in (a0 + a3, a1 + a2), (a0 - a3, a2 - a1), (b0 + b3, b1 + b2), (b0 - b3, b2 - b1):
                store(scores, at, even + odd)
                store(scores, at + SHAPES, even - odd)
                best, at = maximum(best, magnitude(even) + magnitude(odd)), at + 2 * SHAPES
            shapes[n] = argmax(best)
        for n in range(first, min(first + len(scores), count)):
            chosen = 0  # the view rides in the low bits, so that a branchless maximum finds it
            for view in range(VIEWS):
                bits = np.float32(scores[n - first, view, shapes[n]]).view(np.int32)
                chosen = max(chosen, (bits & 0x7FFFFFFF) << 4 | view << 1 | (bits < 0))  # type: ignore[assignment]
            views[n], signs[n] = _VIEW_OF[chosen >> 1 & 7], 1 - 2 * (chosen & 1)
    return shapes, views, signs


@kernel
def _match_fine(
    coefficients: Array,
    shapes: Array,
    signs: Array,
    emphasis: Array,
    thresholds: Array,
    anchors: Array,
    branches: int,
) -> Array:
    count, size = coefficients.shape
    buckets = np.empty(count, np.uint16)
    for n in range(count):
        square = splat(0.0)
        for i in range(0, size, FLOATS):
            value = load(coefficients, n * size + i)
            square += value * value * load(emphasis, i)
        node, contrast = shapes[n] * (len(thresholds) + 1), total(square)
        for k in range(len(thresholds)):
            node += contrast > thresholds[k]
        buckets[n] = node
    for n in range(count):
        a = b = c = d = splat(0.0)
        for i in range(0, size, 4):
            z, at = n * size + i, (buckets[n] * size + i) * FLOATS
            a += spread(coefficients, z) * load(anchors, at)
            b += spread(coefficients, z + 1) * load(anchors, at + FLOATS)
            c += spread(coefficients, z + 2) * load(anchors, at + 2 * FLOATS)
            d += spread(coefficients, z + 3) * load(anchors, at + 3 * FLOATS)
        buckets[n] = buckets[n] * branches + argmax((a + b + c + d) * splat(signs[n]))
    return buckets


def _gradient_metric(windows: Windows, focus: float) -> Array:
    """T such that ‖Tz‖ measures a window's gradients, weighted by a Gaussian of `focus` small pixels."""
    gram = np.zeros((windows.size, windows.size))
    for axis in (1, 2):
        slopes = np.diff(windows.patterns, axis=axis)
        y, x = (np.arange(n) - (n - 1) / 2 for n in slopes.shape[1:])
        weighted = (slopes * np.exp(-(y[:, None] ** 2 + x**2) / (2 * focus * windows.scale) ** 2)).reshape(
            windows.size, -1
        )
        gram += weighted @ weighted.T
    values, vectors = np.linalg.eigh(gram)
    return ((vectors * np.sqrt(values.clip(0))) @ vectors.T).astype(np.float32)


def _unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)


def _means(points: Array, labels: Array, previous: Array) -> Array:
    """The direction of each cluster's mean; an empty cluster keeps its anchor."""
    return _unit((labels == np.arange(len(previous))[:, None]).astype(np.float32) @ points + 1e-6 * previous)


def learn_hash(
    windows: Windows, samples: Array, contrasts: int, branches: int, focus: float, rng: np.random.Generator
) -> Hash:
    """Spherical k-means on the normalised gradients of `samples`, first coarse, then within each class."""
    metric = _gradient_metric(windows, focus)
    emphasis = (metric**2).sum(axis=0)
    contrast = np.sqrt(samples**2 @ emphasis)
    thresholds = np.quantile(contrast, np.arange(1, contrasts) / contrasts).astype(np.float32)
    points = _unit(samples @ metric)

    def orient(some: Array, anchors: Array) -> tuple[Array, Array]:
        shapes, views, signs = _match_coarse(some, *_by_parity(anchors.T, windows))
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
    for node in np.unique(nodes):
        members = points[nodes == node]
        fine[node] = members[rng.integers(len(members), size=branches)]
        for _ in range(10):
            fine[node] = _means(members, (members @ fine[node].T).argmax(axis=1), fine[node])
    return Hash(windows, metric @ coarse.T, emphasis, thresholds, metric @ fine.transpose(0, 2, 1))
