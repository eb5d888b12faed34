"""Overlapping windows of an image as their lowest DCT coefficients, and back.

In this basis flipping a window changes signs, and transposing it swaps coefficients, so one map can serve
a patch in all eight of its orientations, or *views*.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from srlib._kernels import windows as kernels
from srlib._kernels.windows import FREQUENCIES
from srlib.images import Array

VIEWS = 8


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
        return own, partner

    @cached_property
    def _cells(self) -> Array:
        cells = self.frequencies @ [FREQUENCIES, 1]
        return np.pad(cells, (0, self.size - len(cells)), constant_values=FREQUENCIES**2)

    def _strip(self, cover: int, first: int, count: int) -> tuple[int, int, int]:
        """The top pixel and the height of some rows of windows, and how far windows reach past the image."""
        margin = ((self.span + cover) // 2 - 1) * self.scale
        return first * self.scale - margin, (count - 1 + self.span) * self.scale, margin

    def grid(self, image: Array, cover: int) -> tuple[int, int]:
        """The rows and columns of windows whose central `cover` small pixels touch the image."""
        return image.shape[0] // self.scale + cover - 1, image.shape[1] // self.scale + cover - 1

    def analyse(self, image: Array, cover: int, rows: slice = slice(None)) -> Array:
        """The coefficients of these `rows` of the `grid`. Past the borders, inputs mirror and outputs see 0."""
        count, columns = self.grid(image, cover)
        first, last, _ = rows.indices(count)
        padded = kernels.surround(image, *self._strip(cover, first, last - first), not self.output)
        return kernels.analyse(padded, self.basis, self._cells, self.scale, last - first, columns)

    def add(self, coefficients: Array, image: Array, first_row: int = 0, cover: int | None = None) -> None:
        """Add rows of windows to an image, in place: the adjoint of `analyse`."""
        columns = self.grid(image, cover or self.span)[1]
        top, height, margin = self._strip(cover or self.span, first_row, len(coefficients) // columns)
        padded = kernels.surround(image, top, height, margin, False)
        kernels.add(coefficients, self.basis, self._cells, self.scale, columns, padded)
        kernels.put_back(padded, top, margin, not self.output and margin > 0, image)

    def turn(self, coefficients: Array, views: Array, *, back: bool = False) -> None:
        """Put each window into its view, or take it back out, in place."""
        kernels.turn(coefficients, views, *self.turns, back)
