"""Feature vectors, held compactly."""

from dataclasses import dataclass

import numpy as np

from srlib._kernels.compiler import kernel
from srlib._kernels.simd import FLOATS, load_floats, splat, total
from srlib.images import Array


@dataclass(frozen=True)
class Vectors:
    """Vectors held as bytes, a quarter of the memory of floats: vector i is codes[i] × steps[i]."""

    codes: Array
    steps: Array

    @staticmethod
    def width(dimensions: int) -> int:
        """The length of a code: `dimensions`, padded with zeros to whole SIMD vectors."""
        return -(-dimensions // FLOATS) * FLOATS

    @classmethod
    def of(cls, values: Array) -> "Vectors":
        """Encode the rows of a matrix."""
        codes = np.zeros((len(values), cls.width(values.shape[1])), np.int8)
        return cls(codes, _encode(np.ascontiguousarray(values, np.float32), codes))

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, which: slice | Array) -> "Vectors":
        return Vectors(np.ascontiguousarray(self.codes[which]), np.ascontiguousarray(self.steps[which]))

    def values(self) -> Array:
        """The vectors as floats."""
        return self.codes * self.steps[:, None]

    def lengths(self) -> Array:
        """Their Euclidean lengths."""
        return _lengths(self.codes) * self.steps


@kernel
def _encode(values: Array, codes: Array) -> Array:
    steps = np.empty(len(values), np.float32)
    for i, row in enumerate(values):
        largest = np.float32(0)
        for value in row:
            largest = max(largest, abs(value))
        steps[i] = largest / 127
        gain = np.float32(127 / largest if largest > 1e-6 else 0)  # below that it is rounding noise
        for k in range(len(row)):
            codes[i, k] = np.int32(np.rint(row[k] * gain))
    return steps


@kernel
def _lengths(codes: Array) -> Array:
    lengths = np.empty(len(codes), np.float32)
    for i in range(len(codes)):
        square = splat(0.0)
        for at in range(i * codes.shape[1], (i + 1) * codes.shape[1], FLOATS):
            square += load_floats(codes, at) * load_floats(codes, at)
        lengths[i] = np.sqrt(total(square))
    return lengths
