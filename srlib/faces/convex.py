"""Eq. 1 of the convex paper, and its primal-dual solver."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from srlib._kernels.compiler import kernel
from srlib._kernels.simd import FLOATS, load, maximum, minimum, splat, sqrt, store
from srlib.banded import Sandwich, from_stack, pad, to_stack
from srlib.images import Array, as_image, planes, whole_scale
from srlib.resample import antialias_sigma, blur, blurring, resize, resizing

LAMBDA, GAMMA = 5e4, 20.0
RELAXATION = 1.8


def high_pass(image: Array, scale: int) -> Array:
    """H = δ − B: what the blur removes."""
    return image - blur(image, antialias_sigma(scale))


def energy_terms(
    estimate: Array,
    face: Array,
    candidates: Sequence[Array],
    scale: int = 4,
    *,
    fidelity: float = LAMBDA,
    detail: float = GAMMA,
    blur_model: str = "gaussian",
    couple_channels: bool = False,
    weights: Array | None = None,
) -> tuple[float, float, float]:
    """The three terms of Eq. 1 at `estimate`: ‖∇u‖₂,₁, λ‖DBu − f‖² and γΣ‖H(u − gᵢ)‖₁. See `solve`."""
    u = planes(estimate).astype(np.float64)
    squares = np.diff(u, axis=0, append=u[-1:]) ** 2 + np.diff(u, axis=1, append=u[:, -1:]) ** 2
    smoothness = np.sqrt(squares.sum(axis=2) if couple_channels else squares).sum()
    misfit = ((resize(u, face.shape, blur_model) - planes(face)) ** 2).sum()
    differences = [np.abs(high_pass(u - planes(candidate), scale)).sum(axis=2) for candidate in candidates]
    distance = np.sum(differences if weights is None else weights * differences)
    return float(smoothness), float(fidelity * misfit), float(detail * distance)


@dataclass(frozen=True)
class Solution:
    """The minimiser u*, and the energy at iteration 0 and after every `record_every` more."""

    minimiser: Array
    energies: list[float]

    @property
    def image(self) -> Array:
        """The minimiser, clipped to 0-1."""
        return self.minimiser.clip(0, 1)


def solve(
    face: ArrayLike,
    candidates: Sequence[Array],
    scale: int = 4,
    *,
    fidelity: float = LAMBDA,
    detail: float = GAMMA,
    blur_model: str = "gaussian",
    couple_channels: bool = False,
    weights: Array | None = None,
    iterations: int | None = None,
    step: float | None = None,
    record_every: int | None = None,
) -> Solution:
    """Minimise Eq. 1:  ‖∇u‖₂,₁ + λ‖DBu − f‖² + γΣᵢ‖H(u − gᵢ)‖₁.

    The iteration is Chambolle and Pock's, over-relaxed, with τ(8σₚ + σᵣ) = 1:

        ũ = prox of τλ‖DB· − f‖²  at  u − τ(∇ᵀp + Hr)
        p̃ = p + σₚ∇(2ũ − u), projected onto |p| ≤ 1 at each pixel
        r̃ = prox of σᵣ(γΣ|· − Hgᵢ|)*  at  r + σᵣH(2ũ − u)
        (u, p, r) += ρ((ũ, p̃, r̃) − (u, p, r))

    It departs from the paper's in cost only. DB is separable, so two small SVDs replace conjugate
    gradients, and with the candidates sorted at each pixel one dual image r replaces 2N.

    Parameters
    ----------
    face : f, the small image.
    candidates : the gᵢ, aligned, `scale` times the size of `face`, with its channels.
    fidelity : λ. Larger holds the result closer to the input.
    detail : γ. Larger takes more from the candidates; 0 ignores them.
    blur_model : DB, as a kernel of `srlib.resample.resizing`. "gaussian" is the paper's.
    couple_channels : use vectorial TV, where the paper solves channel by channel.
    weights : a weight for each candidate and pixel, shaped (N, rows, columns); by default 1.
    iterations : by default enough for a relative energy gap of 1e-3: 100, or 300 with TV alone.
    step : τ. By default it is balanced against the size of the dual variables.
    record_every : how often to add the energy to the history; by default never.
    """
    f, scale = as_image(face), whole_scale(scale)
    shape = (f.shape[0] * scale, f.shape[1] * scale, *f.shape[2:])
    if any(np.shape(candidate) != shape for candidate in candidates):
        raise ValueError(f"expected candidates shaped {shape}: {scale} times the face, with its channels")
    if not (fidelity > 0 and detail >= 0):
        raise ValueError(f"expected fidelity > 0 and detail ≥ 0, got {fidelity} and {detail}")
    smoothing = blurring(shape, antialias_sigma(scale))
    b = Sandwich(smoothing.rows.toarray(), smoothing.columns.toarray())
    u = to_stack(resize(f, shape))
    knots, slopes = _candidate_term([to_stack(g) for g in candidates], weights, detail, b, u.shape)
    tau, sigma_p, sigma_r = _steps(float(slopes[-1].max()), step)
    fit = _DataStep(f, shape, blur_model, 2 * fidelity * tau)
    u = fit(u)  # over-relaxation would only slowly forget a start that misfits the data
    inside = pad(np.stack([np.ones(shape[:2])] * 2))  # where ∇ is defined: downwards, then rightwards
    inside[0, shape[0] - 1] = inside[1, :, shape[1] - 1] = 0
    p, r = np.zeros((2, *u.shape), np.float32), np.zeros_like(u)

    iterations = (100 if slopes.any() else 300) if iterations is None else iterations
    energies = []
    for iteration in range(iterations + 1):
        if record_every and iteration % record_every == 0:
            terms = energy_terms(
                from_stack(u, shape),
                f,
                candidates,
                scale,
                fidelity=fidelity,
                detail=detail,
                blur_model=blur_model,
                couple_channels=couple_channels,
                weights=weights,
            )
            energies.append(sum(terms))
        if iteration < iterations:
            ahead = _relax(u, fit(_descend(u, p, r, b(r), tau)))
            _ascend_smoothness(p, ahead, inside, sigma_p, couple_channels)
            _ascend_candidates(r, ahead, b(ahead), knots, slopes, sigma_r)
    return Solution(from_stack(u, shape), energies)


def _steps(dual_range: float, tau: float | None) -> tuple[float, float, float]:
    """τ, σₚ, σᵣ. Each dual step grows with the range of its variable: 1 for p, γN for r."""
    tau = tau or (0.045 / (4 + dual_range) if dual_range else 0.02)
    share = max(dual_range / (dual_range + 8), 1e-4)
    return tau, (1 - share) / (8 * tau), share / tau


def _candidate_term(
    candidates: list[Array], weights: Array | None, detail: float, b: Sandwich, shape: tuple[int, ...]
) -> tuple[Array, Array]:
    """γΣ|z − Hgᵢ| at each pixel is piecewise linear in z: its sorted knots, and the slopes around them."""
    knots = np.array([g - b(g) for g in candidates], np.float32).reshape(-1, *shape)
    sizes = np.empty_like(knots)
    sizes[:] = detail if weights is None else detail * pad(weights)[:, None]
    return knots, _sort_knots(knots.reshape(-1, np.prod(shape)), sizes.reshape(-1, np.prod(shape)))


@kernel
def _sort_knots(knots: Array, sizes: Array) -> Array:
    for last in range(len(knots) - 1, 0, -1):
        for k in range(last):
            a, b, size_a, size_b = knots[k], knots[k + 1], sizes[k], sizes[k + 1]
            for i in range(len(a)):
                moved = np.float32(a[i] > b[i]) * (size_b[i] - size_a[i])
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


class _DataStep:
    """Solves (I + cAᵀA)u = ũ + cAᵀf for A = DB, where c = 2λτ, in the basis of A's singular vectors."""

    def __init__(self, f: Array, shape: tuple[int, ...], blur_model: str, c: float) -> None:
        a = resizing(shape, f.shape, blur_model)
        (u1, s1, v1), (u2, s2, v2) = (np.linalg.svd(m.toarray(), full_matrices=False) for m in (a.rows, a.columns))
        s = pad(np.outer(s1, s2))
        self.analyse, self.synthesise = Sandwich(v1, v2), Sandwich(v1.T, v2.T)
        self.target = c * s * Sandwich(u1.T, u2.T)(to_stack(f)) / (1 + c * s**2)
        self.shrink = c * s**2 / (1 + c * s**2)

    def __call__(self, u: Array) -> Array:
        return u + self.synthesise(self.target - self.shrink * self.analyse(u))


@kernel
def _descend(u: Array, p: Array, r: Array, blurred_r: Array, tau: float) -> Array:
    """u − τ(∇ᵀp + Hr)."""
    moved, width = np.empty_like(u), u.shape[2]
    for i in range(0, u.size, FLOATS):
        divergence = load(p, i) + load(p, u.size + i) - load(p, u.size + i - 1)
        if i >= width:
            divergence -= load(p, i - width)
        store(moved, i, load(u, i) + splat(tau) * (divergence - load(r, i) + load(blurred_r, i)))
    return moved


@kernel
def _relax(u: Array, new: Array) -> Array:
    """Move u towards ũ, and return 2ũ − u."""
    for i in range(0, u.size, FLOATS):
        change = load(new, i) - load(u, i)
        store(new, i, load(new, i) + change)
        store(u, i, load(u, i) + splat(RELAXATION) * change)
    return new


@kernel
def _ascend_smoothness(p: Array, u: Array, inside: Array, sigma: float, coupled: bool) -> None:
    channels, rows, width = u.shape
    size, group = rows * width, channels if coupled else 1
    rho, moved = splat(RELAXATION), np.empty((2 * channels, FLOATS), np.float32)
    for first in range(0, channels, group):
        for i in range(0, size - width, FLOATS):
            square = splat(0.0)
            for c in range(first, first + group):
                for axis in range(2):
                    at = c * size + i
                    slope = (load(u, at + (1 if axis else width)) - load(u, at)) * load(inside, axis * size + i)
                    value = load(p, axis * u.size + at) + splat(sigma) * slope
                    store(moved, (2 * c + axis) * FLOATS, value)
                    square += value * value
            shrink = splat(1.0) / sqrt(maximum(square, splat(1.0)))
            for c in range(first, first + group):
                for axis in range(2):
                    at = axis * u.size + c * size + i
                    store(
                        p,
                        at,
                        load(p, at) + rho * (shrink * load(moved, (2 * c + axis) * FLOATS) - load(p, at)),
                    )


@kernel
def _ascend_candidates(r: Array, u: Array, blurred_u: Array, knots: Array, slopes: Array, sigma: float) -> None:
    for i in range(0, r.size, FLOATS):
        moved = load(r, i) + splat(sigma) * (load(u, i) - load(blurred_u, i))
        new = load(slopes, i)
        for at in range(i, knots.size, r.size):
            new = maximum(new, minimum(moved - splat(sigma) * load(knots, at), load(slopes, at + r.size)))
        store(r, i, load(r, i) + splat(RELAXATION) * (new - load(r, i)))
