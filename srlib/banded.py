"""Separable operators on stacks of zero-padded planes: the fast form that iterations use."""

import numpy as np

from srlib._kernels.compiler import kernel
from srlib._kernels.simd import FLOATS, aligned, eight_sums, room
from srlib.images import Array, planes


def pad(array: Array) -> Array:
    """Pad the last two axes with at least one zero, up to multiples of the vector length."""
    rows, columns = array.shape[-2:]
    padded = np.zeros((*array.shape[:-2], *(FLOATS * (n // FLOATS + 1) for n in (rows, columns))), np.float32)
    padded[..., :rows, :columns] = array
    return padded


def to_stack(image: Array) -> Array:
    """An image as padded planes, shaped (channels, rows, columns)."""
    return pad(planes(image).transpose(2, 0, 1))


def from_stack(stack: Array, shape: tuple[int, ...]) -> Array:
    """Undo `to_stack`."""
    return np.ascontiguousarray(stack[:, : shape[0], : shape[1]].transpose(1, 2, 0)).reshape(shape)


def _bands(matrix: Array, block: int) -> Array:
    """For each block of rows, the range of columns that holds its non-zeros."""
    used = np.asarray(matrix.reshape(-1, block, matrix.shape[1]).any(axis=1))
    return np.stack([used.argmax(axis=1), (matrix.shape[1] - used[:, ::-1].argmax(axis=1)) * used.any(axis=1)], 1)


class Sandwich:
    """The map plane ↦ rows · plane · columnsᵀ for dense matrices, skipping the zeros outside their bands."""

    def __init__(self, rows: Array, columns: Array) -> None:
        left, right = pad(rows), pad(columns)
        self._parts = left, _bands(left, 8), aligned(right.T), _bands(right, FLOATS)

    def __call__(self, stack: Array) -> Array:
        return _sandwich(stack, *self._parts)

    def add(self, plane: Array, target: Array) -> None:
        """Add the map of an unpadded plane to `target`. On large planes, this spares the padded copies."""
        _add_sandwich(plane, target, *self._parts)


@kernel
def _sandwich(stack: Array, left: Array, left_bands: Array, right: Array, right_bands: Array) -> Array:
    result = room(len(stack) * len(left), right.shape[1]).reshape(len(stack), len(left), -1)
    half = room(len(left), stack.shape[2])
    for channel in range(len(stack)):
        _multiply(left, stack[channel], half, left_bands, True)
        _multiply(half, right, result[channel], right_bands, False)
    return result


@kernel
def _add_sandwich(
    plane: Array, target: Array, left: Array, left_bands: Array, right: Array, right_bands: Array
) -> None:
    half = room(left.shape[1], right.shape[1])
    source, lines = np.zeros((8, len(right)), np.float32), room(8, right.shape[1])
    for top in range(0, len(plane), 8):
        for i in range(min(8, len(plane) - top)):
            for x in range(plane.shape[1]):
                source[i, x] = plane[top + i, x]
        _multiply(source, right, half[top : top + 8], right_bands, False)
    for top in range(0, len(target), 8):
        _multiply(left[top : top + 8], half, lines, left_bands[top // 8 :], True)
        for i in range(min(8, len(target) - top)):
            for x in range(target.shape[1]):
                target[top + i, x] += lines[i, x]


@kernel
def _multiply(a: Array, b: Array, out: Array, bands: Array, by_row: bool) -> None:
    """out = a · b, eight rows by one vector at a time, summing over the band of that block only."""
    width = b.shape[1]
    for i in range(0, len(a), 8):
        for j in range(0, width, FLOATS):
            band = i // 8 if by_row else j // FLOATS
            first, last = bands[band, 0], bands[band, 1]
            eight_sums(
                a,
                i * a.shape[1] + first,
                1,
                a.shape[1],
                b,
                first * width + j,
                width,
                last - first,
                out,
                i * width + j,
                width,
            )
