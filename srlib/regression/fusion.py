"""Borrowing, from aligned references, the detail that a cascade misses.

Reducing a reference and running the cascade on it shows what the cascade gets wrong there. Wherever that
result looks like the query's, the query probably lacks the same detail. How far to believe it is learned:
each pixel is hashed by how good its matches are and how well they agree, and its bucket holds the weights.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from srlib._io.storage import PathLike, load_archive, save_archive
from srlib._kernels.compiler import kernel
from srlib._kernels.simd import FLOATS, load, maximum, minimum, splat, store
from srlib.banded import Sandwich, from_stack, pad
from srlib.datasets import EMBEDDED
from srlib.images import Array
from srlib.regression.consistency import reconcile
from srlib.resample import blur, blurring

GRAIN = 2.0  # a reference with this much more detail than structure is noise, and is left out
REACH = 2  # matches are sought this many steps around the flow
MISMATCHES = (0.03, 0.05, 0.07, 0.1, 0.14, 0.2, 0.3, 0.45)  # past the last, the alignment has failed
AGREEMENTS = (0.1, 0.2, 0.35, 0.6)
BUCKETS = (len(MISMATCHES) + 1) * (len(AGREEMENTS) + 1)
WINDOW, BAND = 1.3, 1.1  # σ, in small pixels, of the window that is matched and of the blur taken out first


@dataclass(frozen=True)
class Evidence:
    """Proposed corrections, shaped (proposal, rows, columns), and each pixel's bucket."""

    proposals: Array
    buckets: Array


def gather_evidence(estimate: Array, aligned: Sequence[tuple[Array, Array]], scale: int) -> Evidence:
    """Compare a grey estimate with each aligned pair: (the cascade's version of a reference, the reference)."""
    step, shape = max(scale // 4, 1), estimate.shape
    operator = blurring(shape, WINDOW * scale)
    window = Sandwich(operator.rows.toarray(), operator.columns.toarray())
    own = pad(estimate - blur(estimate, BAND * scale))[None]
    own_energy, sums = window(own * own), np.zeros((3, 4, *own.shape[1:]), np.float32)
    for guess, sharp in aligned:
        bands = np.pad([guess - blur(guess, BAND * scale), sharp - guess], [(0, 0), *[(REACH * step,) * 2] * 2], "edge")
        if np.sum(bands[1] ** 2) > GRAIN * np.sum(bands[0] ** 2):
            continue
        for y, x in np.ndindex(2 * REACH + 1, 2 * REACH + 1):
            moved = pad(bands[:, y * step : y * step + shape[0], x * step : x * step + shape[1]])
            _vote(own, own_energy, moved, window(np.concatenate([own * moved[0], moved[:1] ** 2])), sums)
    totals = from_stack(sums.reshape(-1, *own.shape[1:]), (*shape, 3, 4)).transpose(2, 3, 0, 1)
    totals[:, 0] += 1e-12
    means = totals[:, 1:] / totals[:, :1]
    proposals = means[:, :2].reshape(-1, *shape)
    mismatch = blur(totals[2, 0] ** (-1 / 8), scale / 2) * 0.1
    agreement = blur(means[1, 0] ** 2, scale) / (blur(means[1, 2], scale) + 1e-12)
    buckets = np.digitize(mismatch, MISMATCHES) * (len(AGREEMENTS) + 1) + np.digitize(agreement, AGREEMENTS)
    return Evidence(np.concatenate([proposals, [blur(each, scale / 4) for each in proposals]]), buckets)


@kernel
def _vote(own: Array, own_energy: Array, moved: Array, local: Array, sums: Array) -> None:
    """Add one match to three weighted sums, each choosier than the last: weights go as mismatch⁻², ⁻⁴ and ⁻⁸."""
    size, floor = own.size, splat(2e-5)
    for i in range(0, size, FLOATS):
        shared = maximum(load(local, i), splat(0.0))
        gain = shared / (load(local, size + i) + floor)
        mismatch = splat(1.02) - gain * shared / (load(own_energy, i) + floor)  # 1 − correlation², plus a little
        gain, weight = minimum(gain, splat(2.0)), splat(0.1) / mismatch
        detail, difference = gain * load(moved, size + i), gain * load(moved, i) - load(own, i)
        for at in range(i, sums.size, 4 * size):
            weight = weight * weight
            for k, value in enumerate((splat(1.0), detail, difference, detail * detail)):
                store(sums, at + k * size, load(sums, at + k * size) + weight * value)


@dataclass(frozen=True)
class Fusion:
    """For each bucket, the weight of each proposal."""

    weights: Array

    def __call__(self, estimate: Array, evidence: Evidence, small: Array) -> Array:
        """The estimate with the references' detail, still reducing to `small`."""
        result = estimate + np.einsum("kyx,yxk->yx", evidence.proposals, self.weights[evidence.buckets])
        reconcile(result, small)
        return result

    @classmethod
    def fit(cls, examples: Iterable[tuple[Evidence, Array]]) -> "Fusion":
        """Ridge regression in each bucket, from (evidence, what the estimate lacks). Failed alignments get 0."""
        moments = np.zeros(1)
        for evidence, missing in examples:
            rows = np.concatenate([evidence.proposals, [missing]]).astype(np.float64) / np.sqrt(
                np.mean(missing**2) + 1e-4
            )
            groups = (rows[:, evidence.buckets == bucket] for bucket in range(BUCKETS))
            moments = moments + np.array([group @ group.T for group in groups])
        grams = moments[:, :-1, :-1]
        ridge = (1e-3 * np.trace(grams, axis1=1, axis2=2)[:, None, None] / grams.shape[1] + 100) * np.eye(
            grams.shape[1]
        )
        weights = np.linalg.solve(grams + ridge, moments[:, :-1, -1:])[..., 0].astype(np.float32)
        weights[-len(AGREEMENTS) - 1 :] = 0
        return cls(weights)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the weights as a versioned .npz file."""
        save_archive(path, "fusion", {}, {"weights": self.weights}, overwrite=overwrite)


@cache
def shipped_fusion(scale: int) -> Fusion:
    """The package's weights for a scale."""
    return Fusion(load_archive(EMBEDDED / "models" / f"fusion-x{scale}.npz", "fusion")[1]["weights"])
