"""Our reading of Freeman, Pasztor and Carmichael's MRF, the hashing paper's rival in its Fig. 2."""

import numpy as np

from srlib.hashing.index import Index
from srlib.hashing.patches import PATCH, join_patches
from srlib.hashing.pipeline import look_up
from srlib.images import Array


def freeman_zoom(
    small: Array,
    index: Index,
    *,
    candidates: int = 16,
    evidence: float = 0.1,
    iterations: int = 10,
    exact: bool = False,
) -> Array:
    """Give each patch the detail of *one* neighbour, chosen by belief propagation to agree in the overlaps.

    The energy is `evidence` times the squared feature distances plus the squared overlap differences.

    What differs from Freeman et al.: the patches, gradient features and hashed neighbours are the hashing
    paper's, where they search band-passed patches exactly. Only the way of choosing is compared.
    """
    lookup = look_up(small, index, exact=exact)
    ids, grid = lookup.neighbours.ids[:, :candidates], lookup.grid
    details = index.patches.details[ids] * lookup.gains(index)[:, :candidates, None]
    distances = lookup.neighbours.squared_distances[:, :candidates].clip(max=1e3) * lookup.contrasts[:, None] ** 2
    patches = details.reshape(*grid, -1, PATCH, PATCH)
    down = _disagreement(patches[:-1, :, :, -1], patches[1:, :, :, 0])
    right = _disagreement(patches[:, :-1, :, :, -1], patches[:, 1:, :, :, 0])
    chosen = min_sum(evidence * distances.reshape(*grid, -1), down, right, iterations)
    best = details[np.arange(len(ids)), chosen.ravel()].reshape(*grid, -1)
    return lookup.enlarged + join_patches(best, lookup.enlarged.shape)


def _disagreement(first: Array, second: Array) -> Array:
    return ((first[..., :, None, :] - second[..., None, :, :]) ** 2).sum(axis=-1)


def min_sum(costs: Array, down: Array, right: Array, iterations: int) -> Array:
    """Loopy belief propagation on a grid. `down` and `right` are the edges' costs, by pair of labels."""
    heard = np.zeros((4, *costs.shape), costs.dtype)  # from above, below, the left, the right
    for _ in range(iterations):
        belief = costs + heard.sum(axis=0)
        told = belief - heard
        heard[0, 1:] = (told[1, :-1, ..., None] + down).min(axis=2)
        heard[1, :-1] = (told[0, 1:, :, None] + down).min(axis=3)
        heard[2, :, 1:] = (told[3, :, :-1, :, None] + right).min(axis=2)
        heard[3, :, :-1] = (told[2, :, 1:, None] + right).min(axis=3)
        heard -= heard.min(axis=3, keepdims=True)
    return (costs + heard.sum(axis=0)).argmin(axis=2)
