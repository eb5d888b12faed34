"""SIFT flow (Liu, Yuen and Torralba, 2011): the whole-pixel flow w = (u, v) that minimises

    Σ ‖s₁(p) − s₂(p + w)‖₁  +  Σ η(|u| + |v|)  +  Σ_edges min(α|Δu|, d) + min(α|Δv|, d)

from coarse to fine. At each level, neighbours pass messages on two layers, u and v. A pixel's belief b(u) is the
least, over v, of its own cost plus all messages to it, and it tells its neighbour q

    m(u_q) = min over u of  ½ b(u) − (q's message to it)(u) + min(α|u − u_q|, d).

The ½, and sweeping forth and back in raster order, make this tree-reweighted message passing. It takes a few
sweeps where the original's plain belief propagation takes dozens.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from srlib._kernels.flow import distances, search_windows
from srlib.faces.dense_sift import dense_sift, pyramid
from srlib.images import Array, as_image, planes
from srlib.resample import blur

ALPHA, D, ETA = 510, 10_200, 1.275
RADII = (2, 3, 4)  # of the search window, from the finest level up
MAX_PIXELS = 1024 * 1024


@dataclass(frozen=True)
class Flow:
    """`flow` is (rows, columns, 2), row then column, with image[p] ≈ other[p + flow[p]]."""

    flow: Array
    energy: float


def sift_flow(image: ArrayLike, other: ArrayLike, *, alpha: float = ALPHA, d: float = D, eta: float = ETA) -> Flow:
    """Align `other` to `image`, pixel by pixel.

    Parameters
    ----------
    image, other : array_like
        Of one size, up to a megapixel.
    alpha, d, eta : float
        α, the cost of neighbours parting by a pixel; d, the most that parting costs; η, the cost of moving a pixel.

    Returns
    -------
    Flow

    Examples
    --------
    >>> picture = np.random.default_rng(0).random((40, 40))
    >>> sift_flow(picture, np.roll(picture, 3, axis=1)).flow[20, 20].tolist()
    [0, 3]
    """
    shape, other_shape = np.shape(image)[:2], np.shape(other)[:2]
    if shape != other_shape:
        raise ValueError(f"expected two images of one size, got {shape} and {other_shape}")
    if not (0 <= alpha < np.inf and 0 <= eta < np.inf and d >= 0):
        raise ValueError(f"expected alpha, d and eta of 0 or more, got {alpha}, {d} and {eta}")
    check_flow_size(shape)
    return match(pyramid(dense_sift(image)), pyramid(dense_sift(other)), alpha, d, eta)


def check_flow_size(shape: tuple[int, ...]) -> None:
    """Refuse images whose descriptors and messages would fill the memory."""
    if np.prod(shape[:2]) > MAX_PIXELS:
        size = f"{shape[1]}×{shape[0]}"
        raise ValueError(f"SIFT flow and faces are limited to 1024×1024 pixels, got {size}: crop to the face")


def match(
    levels: list[Array],
    other_levels: list[Array],
    alpha: float = ALPHA,
    d: float = D,
    eta: float = ETA,
    *,
    finest: int = 0,
    top_radius: int = 10,
    sweeps: int = 4,
) -> Flow:
    """SIFT flow between two descriptor pyramids that start at level `finest` of the full ones."""
    if [level.shape for level in levels] != [level.shape for level in other_levels]:
        raise ValueError("expected two pyramids of one size")
    w, radius = np.zeros((*levels[-1].shape[:2], 2), np.int32), top_radius
    for level in reversed(range(finest, finest + len(levels))):
        s1, s2 = levels[level - finest], other_levels[level - finest]
        if w.shape[:2] != s1.shape[:2]:  # search around twice the coarser flow
            w, radius = 2 * w.repeat(2, axis=0).repeat(2, axis=1)[: len(s1), : s1.shape[1]], RADII[min(level, 2)]
        outside = _outside_cost(s1, s2)
        w = search_windows(s1, s2, w, radius, outside, alpha, d, eta * 2**level, sweeps)
    return Flow(w, _energy(s1, s2, w, outside, alpha, d, eta * 2**finest))


def flow_energy(s1: Array, s2: Array, w: Array, *, alpha: float = ALPHA, d: float = D, eta: float = ETA) -> float:
    """The energy of any whole-pixel flow between two images of descriptors."""
    if s1.shape != s2.shape or s1.shape[2:] != (128,) or w.shape != (*s1.shape[:2], 2):
        raise ValueError("expected two descriptor images and a flow of one size")
    s1, s2 = np.ascontiguousarray(s1, np.uint8), np.ascontiguousarray(s2, np.uint8)
    return _energy(s1, s2, w.astype(np.int32), _outside_cost(s1, s2), alpha, d, eta)


def _energy(s1: Array, s2: Array, w: Array, outside: int, alpha: float, d: float, eta: float) -> float:
    partings = np.abs(np.append(w[1:] - w[:-1], w[:, 1:] - w[:, :-1]))
    return float(distances(s1, s2, w, outside) + eta * np.abs(w).sum() + np.minimum(alpha * partings, d).sum())


def _outside_cost(s1: Array, s2: Array) -> int:
    """A match outside the image costs the mean cost of not moving. Liu's median is 0 if most of a picture is flat."""
    return distances(s1, s2, np.zeros((*s1.shape[:2], 2), np.int32), 0) // (s1.size // 128)


def warp(other: ArrayLike, flow: Array | Flow, *, smoothing: float = 0) -> Array:
    """other[p + flow[p]] at every pixel p, interpolated bilinearly, with the borders replicated.

    A whole-pixel flow moves in steps, which tear the image. `smoothing` first blurs it by that many pixels.
    """
    from scipy.ndimage import map_coordinates

    image, w = as_image(other), blur(np.asarray(flow.flow if isinstance(flow, Flow) else flow, np.float32), smoothing)
    places = np.indices(w.shape[:2]) + w.transpose(2, 0, 1)
    warped = [map_coordinates(plane, places, order=1, mode="nearest") for plane in planes(image).transpose(2, 0, 1)]
    return np.dstack(warped).reshape(w.shape[:2] + image.shape[2:])
