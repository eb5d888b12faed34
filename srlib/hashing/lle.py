"""Locally linear embedding (Eqs. 12-14)."""

import numpy as np

from srlib._kernels.threads import blocks, thread_map
from srlib.hashing.vectors import Vectors
from srlib.images import Array


def lle_weights(queries: Array | Vectors, vectors: Array | Vectors, ids: Array, regularisation: float = 1.0) -> Array:
    """Eqs. 12-13: for each query y and its neighbours yₘ, the w of least ‖y − Σwₘyₘ‖² + ρ‖w‖² with Σwₘ = 1.

    Parameters
    ----------
    queries, vectors : (count, dimensions) array
    ids : (queries, M) array
        The yₘ are vectors[ids]. An id of −1 is no neighbour, and gets weight 0.
    regularisation : float
        ρ, as a multiple of the Gram matrix's mean diagonal. Larger moves the weights towards the average.
        The paper has no ρ, but 90 neighbours make that matrix singular or nearly so.

    Returns
    -------
    (queries, M) ndarray

    Examples
    --------
    >>> lle_weights([[0.25]], [[0.0], [1.0]], np.array([[0, 1]]), regularisation=0).round(2)
    array([[0.75, 0.25]], dtype=float32)
    """
    y, y_m, ids = Vectors.of(queries).values(), Vectors.of(vectors), np.asarray(ids)
    if len(ids) != len(y) or ids.max(initial=-1) >= len(y_m):
        raise ValueError("expected a row of neighbours for each query, all among the vectors")

    def solve(some: slice) -> Array:
        real = (ids[some] >= 0)[..., None]
        differences = (y[some, None] - y_m[ids[some]].values()) * real
        gram = differences @ differences.mT
        diagonal = np.einsum("qmm->qm", gram)  # a view, so that adding to it adds ρI
        diagonal += max(regularisation, 1e-4) * diagonal.sum(1, keepdims=True) / real.sum(1).clip(1) + 1e-8
        w = np.linalg.solve(gram, real.astype(np.float32))[..., 0]
        return w / w.sum(axis=1, keepdims=True).clip(1e-30)

    return np.concatenate(thread_map(solve, blocks(len(ids), 16)))


def combine(details: Array, ids: Array, weights: Array) -> Array:
    """Eq. 14: Σwₘxₘ for each query, where xₘ = details[ids]."""
    return np.concatenate([np.einsum("qm,qmk->qk", weights[q], details[ids[q]]) for q in blocks(len(ids), 256)])
