"""The insides of Eq. 1's steps. An image is float32 (channels, rows, columns), and a gradient a pair of those."""

import numpy as np
from numpy import float32 as f32

from srlib._kernels.compiler import kernel
from srlib.images import Array


@kernel
def gradient(u: Array) -> Array:
    """∇u: differences downwards and rightwards, 0 at the last row and column."""
    p, flat, columns = np.empty((2, u.size), np.float32), u.reshape(-1), u.shape[2]
    for axis, step in enumerate((columns, 1)):
        ahead, slope = flat[step:], p[axis]
        for i in range(len(ahead)):
            slope[i] = ahead[i] - flat[i]
    p = p.reshape(2, *u.shape)
    p[0, :, -1], p[1, :, :, -1] = 0, 0
    return p


@kernel
def gradient_adjoint(p: Array) -> Array:
    """∇ᵀp, for a p that is 0 where `gradient` is."""
    down, right, columns = p[0].reshape(-1), p[1].reshape(-1), p.shape[3]
    u = -down - right
    for slope, behind in (down, u[columns:]), (right, u[1:]):
        for i in range(len(behind)):
            behind[i] += slope[i]
    return u.reshape(p.shape[1:])


@kernel
def project_on_discs(p: Array, length: int) -> Array:
    """p / max(1, |p|), in place, where each |p| is over `length` numbers: 2, or twice the channels."""
    parts, squares = p.reshape(length, -1), np.empty(p.size // length, np.float32)
    for k in range(0, length, 2):
        for i in range(len(squares)):
            squares[i] = parts[k, i] * parts[k, i] + parts[k + 1, i] * parts[k + 1, i] + (squares[i] if k else f32(0))
    for k in range(0, length, 2):
        for i in range(len(squares)):
            shrink = f32(1) / np.sqrt(max(squares[i], f32(1)))
            parts[k, i], parts[k + 1, i] = parts[k, i] * shrink, parts[k + 1, i] * shrink
    return p


@kernel
def staircase(r: Array, knots: Array, slopes: Array) -> Array:
    """At each pixel, the greatest of slopes[0] and every min(r − knots[k], slopes[k + 1])."""
    result, flat = slopes[0].copy().reshape(-1), r.reshape(-1)
    for k in range(len(knots)):
        knot, slope = knots[k].reshape(-1), slopes[k + 1].reshape(-1)
        for i in range(len(flat)):
            result[i] = max(result[i], min(flat[i] - knot[i], slope[i]))
    return result.reshape(r.shape)


@kernel
def sorted_slopes(knots: Array, sizes: Array) -> Array:
    """Sort each column of `knots` in place, and return the slopes of Σ size × |z − knot| around them."""
    for last in range(len(knots) - 1, 0, -1):
        for k in range(last):
            a, b, size_a, size_b = knots[k], knots[k + 1], sizes[k], sizes[k + 1]
            for i in range(len(a)):
                moved = f32(a[i] > b[i]) * (size_b[i] - size_a[i])
                size_a[i], size_b[i] = size_a[i] + moved, size_b[i] - moved
                a[i], b[i] = min(a[i], b[i]), max(a[i], b[i])
    slopes = np.zeros((len(knots) + 1, knots.shape[1]), np.float32)
    for k in range(len(knots)):
        for i in range(knots.shape[1]):
            slopes[0, i] -= sizes[k, i]
    for k in range(len(knots)):
        for i in range(knots.shape[1]):
            slopes[k + 1, i] = slopes[k, i] + sizes[k, i] + sizes[k, i]
    return slopes


@kernel
def move(x: Array, towards: Array, share: float) -> None:
    """x += share × (towards − x), in place."""
    flat, goal = x.reshape(-1), towards.reshape(-1)
    for i in range(len(flat)):
        flat[i] += f32(share) * (goal[i] - flat[i])
