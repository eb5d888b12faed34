"""Locally linear embedding (Eqs. 12-14)."""

import numpy as np

from srlib._kernels.compiler import kernel
from srlib._kernels.simd import FLOATS, load, splat, store
from srlib._kernels.threads import blocks, thread_map
from srlib.hashing.vectors import Vectors
from srlib.images import Array

FLOOR = 1e-8


def lle_weights(queries: Vectors, vectors: Vectors, ids: Array, regularisation: float = 1.0) -> Array:
    """For each query y and its neighbours yₘ = vectors[ids], the w of least ‖y − Σwₘyₘ‖² + ρ‖w‖², Σwₘ = 1.

    Eq. 12 has no ρ, but 90 neighbours make its Gram matrix singular or nearly so. ρ is `regularisation`
    times that matrix's mean diagonal, with a floor. Larger values move the weights towards the average.
    An id of −1, which may only follow the real ones, gets weight 0; so does a query without neighbours.
    """
    if ids.shape[0] != len(queries) or ids.max(initial=-1) >= len(vectors):
        raise ValueError("expected a row of neighbours for each query, all among the vectors")
    weights, values = np.zeros(ids.shape, np.float32), queries.values()
    ids, ratio = np.ascontiguousarray(ids, np.int32), max(regularisation, 1e-4)  # float32 needs that much
    thread_map(
        lambda part: _weights(values[part], vectors.codes, vectors.steps, ids[part], ratio, weights[part]),
        blocks(len(ids), 256),
    )
    return weights


@kernel
def _weights(queries: Array, codes: Array, steps: Array, ids: Array, ratio: float, weights: Array) -> None:
    """Solve (DᵀD + ρI)w = 1 by Cholesky, where D's columns are y − yₘ, without ever forming DᵀD.

    `stack` holds D, and under it the rows of the factor U found so far. Row i of U is then the sum over
    the stack of ±(column i) × (row): plus for D, minus for U.
    """
    dimensions, width = queries.shape[1], -(-ids.shape[1] // (2 * FLOATS)) * 2 * FLOATS
    stack = np.zeros((dimensions + width + 1, width), np.float32)
    column, w = np.zeros(len(stack), np.float32), np.empty(width, np.float32)
    for q in range(len(queries)):
        count, trace = 0, np.float32(0)
        while count < ids.shape[1] and ids[q, count] >= 0:
            code, step = codes[ids[q, count]], steps[ids[q, count]]
            for d in range(dimensions):
                difference = queries[q, d] - step * np.float32(code[d])
                stack[d, count] = difference
                trace += difference * difference
            count += 1
        if count == 0:
            continue
        stack[:dimensions, count:] = 0
        ridge = np.float32(ratio * trace / count + FLOOR)
        w[:] = 1
        for i in range(count):
            row, first = dimensions + i, i - i % (2 * FLOATS)
            for k in range(dimensions):
                column[k] = stack[k, i]
            for k in range(dimensions, row):
                column[k] = -stack[k, i]
            column[row] = 0
            for j in range(first, count, 2 * FLOATS):
                a = b = c = e = splat(0.0)
                for k in range(0, row, 2):
                    even = splat(column[np.uint64(k)])
                    odd = splat(column[np.uint64(k + 1)])
                    at = k * width + j
                    a, b = a + even * load(stack, at), b + even * load(stack, at + FLOATS)
                    c, e = c + odd * load(stack, at + width), e + odd * load(stack, at + width + FLOATS)
                store(stack, row * width + j, a + c)
                store(stack, row * width + j + FLOATS, b + e)
            pivot = np.sqrt(max(stack[row, i], np.float32(0)) + ridge)
            solved = w[i] / pivot
            for j in range(first, count, FLOATS):
                store(stack, row * width + j, load(stack, row * width + j) / splat(pivot))
            factor, rest = stack[row, i + 1 : count], w[i + 1 : count]
            for j in range(len(rest)):
                rest[j] -= solved * factor[j]
            stack[row, i], w[i] = pivot, solved
        for i in range(count - 1, -1, -1):
            factor, rest, known = stack[dimensions + i, i + 1 : count], w[i + 1 : count], np.float32(0)
            for j in range(len(rest)):
                known += factor[j] * rest[j]
            w[i] = (w[i] - known) / stack[dimensions + i, i]
        scale = 1 / w[:count].sum()
        for i in range(count):
            weights[q, i] = w[i] * scale


@kernel
def combine(details: Array, ids: Array, weights: Array) -> Array:
    """Eq. 14: Σwₘxₘ for each query, where xₘ = details[ids]."""
    result = np.zeros((len(ids), details.shape[1]), np.float32)
    for q in range(len(ids)):
        for m in range(ids.shape[1]):
            for k in range(details.shape[1]):
                result[q, k] += weights[q, m] * details[ids[q, m], k]
    return result
