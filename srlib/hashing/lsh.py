"""Locality-sensitive hash functions from Cauchy projections (§4.1)."""

from dataclasses import dataclass

import numpy as np

from srlib._kernels.compiler import kernel
from srlib._kernels.simd import FLOATS, load, splat, store
from srlib._kernels.threads import blocks, thread_map
from srlib.hashing.vectors import Vectors
from srlib.images import Array

EPSILON = 0.01


def cauchy(shape: tuple[int, ...], rng: np.random.Generator, epsilon: float = EPSILON) -> Array:
    """Eq. 11: ratios a/b of standard normals, with b drawn again until |b| ≥ ε, which trims the tails."""
    b = rng.standard_normal(shape)
    while (small := np.abs(b) < epsilon).any():
        b[small] = rng.standard_normal(small.sum())
    return (rng.standard_normal(shape) / b).astype(np.float32)


def collision_probability(distance: Array, width: float) -> Array:
    """The chance that one hash of width r agrees on two vectors at this ℓ₁ distance (Datar et al., 2004)."""
    ratio = width / np.asarray(distance)
    return (2 * np.arctan(ratio) - np.log1p(ratio**2) / ratio) / np.pi


@dataclass(frozen=True)
class Hashes:
    """L tables of k hashes ⌊(α·v + β)/r⌋ each (Eq. 10). `alpha` is (L, k, dimensions) and `beta` is (L, k)."""

    alpha: Array
    beta: Array
    width: float

    @classmethod
    def draw(
        cls,
        dimensions: int,
        width: float,
        *,
        hashes: int = 3,
        tables: int = 30,
        epsilon: float = EPSILON,
        seed: int = 0,
    ) -> "Hashes":
        """Draw α from `cauchy` and β uniformly from [0, r]. A larger `width`, r, makes larger buckets."""
        if not (width > 0 and hashes >= 1 and 1 <= tables <= 250):
            raise ValueError(f"expected r > 0, k ≥ 1 and L from 1 to 250, got {width}, {hashes} and {tables}")
        rng = np.random.default_rng(seed)
        alpha = cauchy((tables, hashes, Vectors.width(dimensions)), rng, epsilon)
        return cls(alpha, rng.uniform(0, width, (tables, hashes)).astype(np.float32), width)

    def keys(self, vectors: Vectors) -> Array:
        """Each vector's bucket in each table, shaped (L, vectors): its k integers, mixed into 32 bits."""
        if vectors.codes.shape[1] != self.alpha.shape[2]:
            raise ValueError("these hashes were drawn for vectors of another length")
        alpha = np.zeros((self.alpha.shape[2], -(-self.beta.size // (6 * FLOATS)) * 6 * FLOATS), np.float32)
        alpha[:, : self.beta.size] = self.alpha.reshape(self.beta.size, -1).T / self.width
        beta, keys = self.beta / np.float32(self.width), np.empty((len(self.beta), len(vectors)), np.uint32)
        thread_map(
            lambda part: _keys(vectors.codes, vectors.steps, alpha, beta, keys, part.start, part.stop),
            blocks(len(vectors), 16_384),
        )
        return keys


@kernel
def _keys(codes: Array, steps: Array, alpha: Array, beta: Array, keys: Array, start: int, stop: int) -> None:
    width = alpha.shape[1]
    projected = np.empty(width, np.float32)
    for i in range(start, stop):
        for j in range(0, width, 6 * FLOATS):
            s0 = s1 = s2 = s3 = s4 = s5 = splat(0.0)
            for d in range(len(alpha)):
                value, at = splat(np.float32(codes[i, d])), d * width + j
                s0, s1 = s0 + value * load(alpha, at), s1 + value * load(alpha, at + FLOATS)
                s2, s3 = s2 + value * load(alpha, at + 2 * FLOATS), s3 + value * load(alpha, at + 3 * FLOATS)
                s4, s5 = s4 + value * load(alpha, at + 4 * FLOATS), s5 + value * load(alpha, at + 5 * FLOATS)
            for part, sums in enumerate((s0, s1, s2, s3, s4, s5)):
                store(projected, j + part * FLOATS, sums * splat(steps[i]))
        for table in range(len(beta)):
            key = np.uint64(0)
            for k in range(beta.shape[1]):
                cell = np.floor(min(max(projected[table * beta.shape[1] + k] + beta[table, k], -1e18), 1e18))
                key = (key + np.uint64(np.int64(cell))) * np.uint64(0x9E3779B97F4A7C15)
                key ^= key >> np.uint64(29)
            keys[table, i] = key >> np.uint64(32)
