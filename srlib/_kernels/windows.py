"""Separable transforms of an image's overlapping windows, and their adjoint.

Sixteen rows of windows go through together. Their columns are transformed once for all the windows that share
them; the result is transposed, so that each lane holds one row; and each window's rows are transformed. Every sum
has the same order wherever its window lies, so a tile gives the very bits that the whole picture gives.
"""

from numba.extending import register_jitable

from srlib._kernels import simd
from srlib._kernels.compiler import kernel
from srlib._kernels.simd import aligned_empty, aligned_zeros, eight_sums, load, splat, store, transpose, whole_vectors
from srlib.images import Array

FREQUENCIES = 8  # along each axis, at most
_RUN = 48  # columns of windows at a time, so that their strip stays in the cache


@kernel
def analyse(padded: Array, basis: Array, cells: Array, stride: int, rows: int, columns: int) -> Array:
    """The coefficients of rows × columns windows that lie `stride` apart, one window in each row of the result.

    `basis` is (8, side). Coefficient i has the frequencies divmod(cells[i], 8), and is 0 if cells[i] is 64.
    """
    wide, side, size, top = padded.shape[1], basis.shape[1], len(cells), (cells % 8).max() + 1
    result, length = aligned_empty(whole_vectors(rows) * columns, size), whole_vectors(_RUN * stride + side) + 1
    lines, strip = aligned_zeros(8, 256), aligned_empty(8 * length, 16)
    grid, chosen = aligned_zeros(65, 16), aligned_empty(size, 16)
    for row in range(0, rows, 16):
        for left in range(0, columns, _RUN):
            count = min(_RUN, columns - left)
            for x in range(0, (count - 1) * stride + side, 16):
                for lane in range(min(16, rows - row)):
                    at = ((row + lane) * wide + left) * stride + x
                    eight_sums(side, basis, 0, 1, side, padded, at, wide, lines, lane * 16, 256, False)
                for f in range(top):
                    transpose(lines, f * 256, 16, strip, (f * length + x) * 16, 16)
            for n in range(count):
                for f in range(top):
                    at = (f * length + n * stride) * 16
                    eight_sums(side, basis, 0, 1, side, strip, at, 16, grid, f * 128, 16, False)
                for i in range(size):
                    store(chosen, i * 16, load(grid, cells[i] * 16))
                for i in range(0, size, 16):
                    transpose(chosen, i * 16, 16, result, (row * columns + left + n) * size + i, columns * size)
    return result[: rows * columns]


@kernel
def add(coefficients: Array, basis: Array, cells: Array, stride: int, columns: int, padded: Array) -> None:
    """The adjoint of `analyse`: add rows of windows to `padded`, in place."""
    wide, side, size, top = padded.shape[1], basis.shape[1], len(cells), (cells % 8).max() + 1
    rows, pitch, length = len(coefficients) // columns, whole_vectors(side), whole_vectors(_RUN * stride + side + 8) + 1
    taps, lines, grid = aligned_zeros(8, pitch), aligned_empty(8, 256), aligned_zeros(65, 16)
    gathered, chosen, strip = aligned_zeros(16, size), aligned_empty(size, 16), aligned_zeros(top * length, 16)
    for i in range(basis.size):
        taps[i // side, i % side] = basis[i // side, i % side]
    for row in range(0, rows, 16):
        for left in range(0, columns, _RUN):
            lanes, count, last = min(16, rows - row), min(_RUN, columns - left), left + _RUN >= columns
            for n in range(count):
                for i in range(0, size, 16):
                    for lane in range(lanes):
                        window = (row + lane) * columns + left + n
                        store(gathered, lane * size + i, load(coefficients, window * size + i))
                    transpose(gathered, i, size, chosen, i * 16, 16)
                for i in range(size):
                    store(grid, cells[i] * 16, load(chosen, i * 16))
                for f in range(top):
                    for t in range(0, side, 8):
                        at = (f * length + n * stride + t) * 16
                        eight_sums(top, taps, t, pitch, 1, grid, f * 128, 16, strip, at, 16, True)
            for x in range(0, (count - 1) * stride + (side if last else stride), 16):
                for f in range(top):
                    transpose(strip, (f * length + x) * 16, 16, lines, f * 256, 16)
                for lane in range(lanes):
                    for t in range(0, side, 8):
                        at = ((row + lane) * stride + t) * wide + left * stride + x
                        eight_sums(top, taps, t, pitch, 1, lines, lane * 16, 256, padded, at, wide, True)
            for f in range(top):  # the next run goes on from what this one left unfinished
                for x in range(length):
                    kept = load(strip, (f * length + _RUN * stride + x) * 16) if x < side and not last else splat(0.0)
                    store(strip, (f * length + x) * 16, kept)


@kernel
def surround(image: Array, top: int, rows: int, margin: int, mirror: bool) -> Array:
    """`rows` rows of an image from `top`, `margin` wider on each side. Outside, it is mirrored, or else 0."""
    (height, width), padded = image.shape, aligned_zeros(rows + 8, whole_vectors(image.shape[1] + 2 * margin))
    for y in range(rows):
        if mirror or 0 <= top + y < height:
            source, target = image[_mirror(top + y, height)], padded[y, margin:]
            for x in range(width):
                target[x] = source[x]
            for x in range(margin * mirror):
                padded[y, x], target[width + x] = source[_mirror(x - margin, width)], source[_mirror(width + x, width)]
    return padded


@kernel
def put_back(padded: Array, top: int, margin: int, mirror: bool, image: Array) -> None:
    """Copy what `surround` took back into the image. With `mirror`, add what lies outside to its mirror image."""
    (height, width), rows = image.shape, len(padded) - 8
    for y in range(max(-top, 0), min(rows, height - top)):
        source, target = padded[y, margin:], image[top + y]
        for x in range(width):
            target[x] = source[x]
    for y in range(rows * mirror):
        target, x = image[_mirror(top + y, height)], -margin
        while x < width + margin:
            target[_mirror(x, width)] += padded[y, x + margin]
            x = width if x == -1 and 0 <= top + y < height else x + 1


@register_jitable
def _mirror(index: int, size: int) -> int:
    return index if 0 <= index < size else min(index % (2 * size), (-1 - index) % (2 * size))


@kernel
def turn(coefficients: Array, views: Array, own: Array, partner: Array, back: bool) -> None:
    """In place, each coefficient becomes own[view] × itself + partner[view] × the other of its pair; or `back`."""
    size = coefficients.shape[1]
    for n in range(len(views)):
        for i in range(0, size, 16):
            value, at = load(coefficients, n * size + i), views[n] * size + i
            crossed = simd.swap_pairs(value * load(partner, at)) if back else simd.swap_pairs(value) * load(partner, at)
            store(coefficients, n * size + i, value * load(own, at) + crossed)
