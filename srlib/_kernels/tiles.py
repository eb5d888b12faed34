"""Enlarging a picture tile by tile, so that working memory doesn't grow with it."""

from collections.abc import Callable
from contextlib import closing
from itertools import product
from math import ceil

import numpy as np
from tqdm import tqdm

from srlib._kernels.separable import Separable
from srlib._kernels.threads import blocks, thread_stream
from srlib.images import Array

TILE = 272  # input pixels. Tiles and margins are multiples of 4, which keeps the paper's patch grid in place.
Progress = bool | Callable[[float], object]  # whether to show a bar, or whom to tell the share that is done


def in_tiles(
    work: Callable[[Array], Array],
    image: Array,
    scale: int,
    final: Separable | None,
    *,
    margin: int,
    progress: Progress,
) -> Array:
    """Apply `work`, which enlarges by `scale` and looks `margin` pixels around, and then any `final` resizing."""
    shape = final.new_shape if final else (len(image) * scale, image.shape[1] * scale)
    result = np.empty(shape + image.shape[2:], np.float32)

    def fill(tile: tuple[slice, ...]) -> None:
        seen = [slice(max(tile[k].start - margin, 0), min(tile[k].stop + margin, image.shape[k])) for k in (0, 1)]
        made = [slice(part.start * scale, part.stop * scale) for part in seen]
        rows, columns = (
            slice(*(n * shape[k] // image.shape[k] for n in (tile[k].start, tile[k].stop))) for k in (0, 1)
        )
        if rows.start == rows.stop or columns.start == columns.stop:
            return
        small = np.ascontiguousarray(image[*seen])
        if small.min() == small.max():  # as most of an alpha channel is
            result[rows, columns] = small.min()
            return
        enlarged = work(small)
        if final:
            result[rows, columns] = Separable(final.rows[rows, made[0]], final.columns[columns, made[1]])(enlarged)
        else:
            top, left = rows.start - made[0].start, columns.start - made[1].start
            result[rows, columns] = enlarged[top : rows.stop - made[0].start, left : columns.stop - made[1].start]

    side = TILE * ceil(margin / 32)  # wide margins pay only on large tiles
    tiles = list(product(blocks(image.shape[0], side), blocks(image.shape[1], side)))
    with closing(thread_stream(fill, tiles)) as filled:  # if `progress` raises, the rest aren't started
        hidden = progress is not True or len(tiles) == 1
        for done, _ in enumerate(tqdm(filled, total=len(tiles), unit="tile", delay=1, leave=False, disable=hidden), 1):
            if callable(progress):
                progress(done / len(tiles))
    return result
