"""The hashing paper from end to end, on a grey image: interpolate, search, embed, join, back-project."""

from dataclasses import dataclass

import numpy as np

from srlib.hashing.backprojection import back_project
from srlib.hashing.index import Index
from srlib.hashing.lle import combine, lle_weights
from srlib.hashing.patches import OVERLAP, cut_patches, feature_vectors, join_patches
from srlib.hashing.search import Neighbours
from srlib.hashing.vectors import Vectors
from srlib.images import Array
from srlib.resample import blur, enlarge


@dataclass(frozen=True)
class Lookup:
    """An interpolated image, its patches' normalised features and contrasts, and their neighbours."""

    enlarged: Array
    queries: Vectors
    contrasts: Array
    neighbours: Neighbours
    overlap: int

    @property
    def unmatched(self) -> int:
        """How many patches found no neighbour, and so stay bicubic."""
        return int((self.neighbours.ids[:, 0] < 0).sum())

    @property
    def grid(self) -> tuple[int, ...]:
        """Rows and columns of patches."""
        return cut_patches(self.enlarged, self.overlap).shape[:2]

    def gains(self, index: Index) -> Array:
        """What each neighbour's detail is multiplied by to have its query's contrast; 0 for a flat query."""
        active = self.contrasts * self.queries.codes.any(axis=1)
        return active[:, None] / index.contrasts[self.neighbours.ids] * (self.neighbours.ids >= 0)


def look_up(small: Array, index: Index, *, exact: bool = False, overlap: int = OVERLAP) -> Lookup:
    """Find the neighbours of every patch of a grey image."""
    if small.ndim != 2:
        raise ValueError("expected a grey image: srlib.zoom takes colour")
    enlarged = enlarge(small, index.scale)
    queries, contrasts = index.normalised(feature_vectors(enlarged, overlap))
    return Lookup(enlarged, queries, contrasts, index.search(queries, exact=exact), overlap)


def embed(lookup: Lookup, index: Index, *, overlap_sigma: float = 0) -> Array:
    """Rebuild each patch's detail from its neighbours' (Eqs. 12-14), and join the patches (Eq. 9)."""
    ids = lookup.neighbours.ids
    weights = lle_weights(lookup.queries, index.vectors, ids, index.settings.regularisation)
    details = combine(index.patches.details, ids, weights * lookup.gains(index)).reshape(*lookup.grid, -1)
    return lookup.enlarged + join_patches(details, lookup.enlarged.shape, lookup.overlap, overlap_sigma)


def finish(estimate: Array, small: Array, index: Index) -> Array:
    """Back-project through the paper's filter (Eqs. 15-17), under the degradation that the index learned."""
    return back_project(estimate, small, smoothing="cross", camera=index.patches.degradation.camera(estimate.shape))


def lle_zoom(small: Array, index: Index, *, exact: bool = False) -> Array:
    """The whole method. With an index of scale 1 it deblurs (Fig. 5). The result isn't clipped."""
    return finish(embed(look_up(small, index, exact=exact), index), small, index)


def chang_zoom(small: Array, index: Index) -> Array:
    """Chang et al.'s method on the same patches and settings: exact neighbours, and no back-projection."""
    return embed(look_up(small, index, exact=True), index)


def unsharp_zoom(small: Array, scale: int, *, amount: float = 0.7) -> Array:
    """Fig. 4's baseline: bicubic, plus `amount` times what a blur of half an input pixel takes from it."""
    enlarged = enlarge(small, scale)
    return enlarged + np.float32(amount) * (enlarged - blur(enlarged, scale / 2))
