"""Overlapping windows of an image as their lowest DCT coefficients, and back.

In this basis flipping a window changes signs, and transposing it swaps coefficients, so one map can serve
a patch in all eight of its orientations, or *views*.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from srlib._kernels.compiler import kernel
from srlib._kernels.simd import FLOATS, aligned, eight_sums, load, room, store, swap_pairs
from srlib.images import Array

VIEWS = 8
FREQUENCIES = 8  # along each axis, at most


@dataclass(frozen=True)
class Windows:
    """Square windows, one for each pixel of the small image.

    Attributes
    ----------
    scale : the distance between windows.
    span : their side, in pixels of the small image.
    size : how many coefficients are kept.
    output : output windows are tapered so that their overlaps sum to 1; input windows lose their mean.
    """

    scale: int
    span: int
    size: int
    output: bool = False

    @cached_property
    def frequencies(self) -> Array:
        """The (vertical, horizontal) frequency of each coefficient: the lowest, transposes side by side."""
        top = min(FREQUENCIES, self.span * self.scale)
        pairs = sorted(((a, b) for a in range(top) for b in range(a, top)), key=lambda p: (p[0] ** 2 + p[1] ** 2, p))
        chosen: list[tuple[int, int]] = []
        for a, b in pairs[0 if self.output else 1 :]:
            if len(chosen) + len({a, b}) <= self.size:
                chosen += sorted({(a, b), (b, a)})
        return np.array(sorted(chosen, key=lambda pair: pair[0] == pair[1]))

    @cached_property
    def basis(self) -> Array:
        """The one-dimensional basis, shaped (frequency, pixel)."""
        side = self.span * self.scale
        angles = (np.arange(side) + 0.5) * np.pi / side
        basis = np.cos(np.outer(np.arange(FREQUENCIES), angles)) * np.sqrt(2 / side)
        basis[0] /= np.sqrt(2)
        if self.output and self.span > 1:
            basis *= np.sin(angles) * np.sqrt(2 / self.span)
        return basis.astype(np.float32)

    @cached_property
    def patterns(self) -> Array:
        """The picture of each coefficient, shaped (size, side, side)."""
        patterns = np.zeros((self.size, *self.basis.shape[1:] * 2), np.float32)
        down, across = self.basis[self.frequencies.T]
        patterns[: len(down)] = down[:, :, None] * across[:, None, :]
        return patterns

    @cached_property
    def turns(self) -> tuple[Array, Array]:
        """(own, partner): in view v, coefficient i is own[v, i] × itself + partner[v, i] × its transpose."""
        own, partner = np.zeros((2, VIEWS, self.size), np.float32)
        for view in range(VIEWS):  # bit 0 flips left and right, bit 1 up and down, bit 2 transposes
            for i, (a, b) in enumerate(self.frequencies):
                (partner if view & 4 and a != b else own)[view, i] = (-1) ** (a * (view >> 1 & 1) + b * (view & 1))
        return aligned(own), aligned(partner)

    @cached_property
    def _pair(self) -> tuple[Array, Array, Array]:
        """The kernels take two neighbouring windows at once, which fills a vector.

        Returns their joint basis by pixel, the same by frequency and padded to whole vectors, and where each
        window's coefficients lie in a grid of vertical by joint frequencies.
        """
        top, side = self.frequencies.max() + 1, self.basis.shape[1]
        joint = np.zeros((FLOATS, side + self.scale), np.float32)
        joint[:top, :side] = joint[top : 2 * top, self.scale :] = self.basis[:top]
        cells = self.frequencies @ [FLOATS, 1]
        padded = np.pad(joint, ((0, 0), (0, -joint.shape[1] % FLOATS)))
        return aligned(joint.T), aligned(padded), np.array([cells, cells + top], np.uint8)

    def grid(self, image: Array, cover: int) -> tuple[int, int]:
        """The rows and columns of windows whose central `cover` small pixels touch the image."""
        return image.shape[0] // self.scale + cover - 1, image.shape[1] // self.scale + cover - 1

    def analyse(self, image: Array, cover: int, rows: slice = slice(None)) -> Array:
        """The coefficients of these `rows` of the `grid`. Past the borders, inputs mirror and outputs see 0."""
        margin = ((self.span + cover) // 2 - 1) * self.scale
        first, last, _ = rows.indices(self.grid(image, cover)[0])
        joint, _, cells = self._pair
        return _analyse(image, joint, cells, self.size, self.scale, margin, self.output, first, last)

    def add(self, coefficients: Array, image: Array, first_row: int = 0) -> None:
        """Add rows of output windows to an image, in place: the adjoint of `analyse`."""
        _add(coefficients, *self._pair[1:], self.scale, self.span, image, first_row)

    def turn(self, coefficients: Array, views: Array, *, back: bool = False) -> None:
        """Put each window into its view, or take it back out, in place."""
        _turn(coefficients, views, *self.turns, back)


@kernel
def _mirror(index: int, size: int) -> int:
    index %= 2 * size
    return min(index, 2 * size - 1 - index)


@kernel
def _analyse(
    image: Array, joint: Array, cells: Array, size: int, stride: int, margin: int, zeros: bool, first: int, last: int
) -> Array:
    """Transform a strip's columns once, for all the windows in it; then each window's rows."""
    height, width = image.shape
    side, wide = len(joint) - stride, -(-(width + 2 * margin + stride) // FLOATS) * FLOATS
    rows, columns, top = last - first, (width + 2 * margin - side) // stride + 1, first * stride - margin
    padded = room((rows - 1) * stride + side, wide)
    padded[:] = 0
    for y in range(len(padded)):
        if zeros and not 0 <= top + y < height:
            continue
        source, target = image[_mirror(top + y, height)], padded[y, margin:]
        for x in range(width):
            target[x] = source[x]
        for x in range(0 if zeros else margin):
            padded[y, margin - 1 - x] = source[_mirror(x, width)]
            target[width + x] = source[_mirror(width + x, width)]
    result = room(rows * columns, size)
    result[:, cells.shape[1] :] = 0
    strip, grid = room(FREQUENCIES, wide), room(1, FREQUENCIES * FLOATS)[0]
    for row in range(rows):
        for x in range(0, wide, FLOATS):
            eight_sums(joint, 0, FLOATS, 1, padded, row * stride * wide + x, wide, side, strip, x, wide)
        for column in range(0, columns, 2):
            eight_sums(strip, column * stride, 1, wide, joint, 0, FLOATS, len(joint), grid, 0, FLOATS)
            for k in range(min(2, columns - column)):
                for i in range(cells.shape[1]):
                    result[np.uint64(row * columns + column + k), i] = grid[cells[k, i]]
    return result


@kernel
def _add(coefficients: Array, joint: Array, cells: Array, stride: int, span: int, image: Array, first: int) -> None:
    """The reverse: sum a strip's windows along their rows, then transform its columns once."""
    height, width = image.shape
    margin, columns, top = (span - 1) * stride, width // stride + span - 1, cells[1, 0] - cells[0, 0]
    pitch = joint.shape[1]
    wide = -(-(columns * stride + pitch + FLOATS) // FLOATS) * FLOATS
    strip, lines = room(FREQUENCIES, wide), room(pitch, wide)
    grid, part = np.zeros(FREQUENCIES * FLOATS, np.float32), room(FREQUENCIES, FLOATS)
    for row in range(first, first + len(coefficients) // columns):
        strip[:] = 0
        for column in range(0, columns, 2):
            n, paired = np.uint64((row - first) * columns + column), min(2, columns - column)
            for k in range(paired):
                for i in range(cells.shape[1]):
                    grid[cells[k, i]] = coefficients[n + np.uint64(k), i]
            for x in range(0, pitch, FLOATS):
                eight_sums(grid, 0, 1, FLOATS, joint, x, pitch, paired * top, part, 0, FLOATS)
                for f in range(top):
                    at = f * wide + column * stride + x
                    store(strip, at, load(strip, at) + load(part, f * FLOATS))
        for t in range(0, span * stride, 8):
            for x in range(0, width, FLOATS):
                eight_sums(joint, t, pitch, 1, strip, margin + x, wide, top, lines, t * wide + x, wide)
        for t in range(max(margin - row * stride, 0), min(span * stride, height + margin - row * stride)):
            target, line = image[row * stride + t - margin], lines[t]
            for x in range(width):
                target[x] += line[x]


@kernel
def _turn(coefficients: Array, views: Array, own: Array, partner: Array, back: bool) -> None:
    size = coefficients.shape[1]
    for n in range(len(views)):
        for i in range(0, size, FLOATS):
            value, at = load(coefficients, n * size + i), views[n] * size + i
            crossed = swap_pairs(value * load(partner, at)) if back else swap_pairs(value) * load(partner, at)
            store(coefficients, n * size + i, value * load(own, at) + crossed)
