"""SIFT flow: the integer flow w = (u, v) that minimises

    Σ ‖s₁(p) − s₂(p + w)‖₁  +  Σ η(|u| + |v|)  +  Σ_edges min(α|Δu|, d) + min(α|Δv|, d)

from coarse to fine. As in Liu, Yuen and Torralba, messages pass on two layers, u and v, coupled by the
data term. Ours are tree-reweighted and sequential, which takes a few sweeps where plain belief
propagation takes dozens. A sweep in raster order is also a sweep over the anti-diagonals, whose pixels
don't depend on each other, so arrays are stored by diagonal and 32 pixels are updated at once.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from srlib._kernels.compiler import kernel
from srlib._kernels.simd import SHORTS, l1_distance, load, maximum, minimum, splat, store
from srlib.faces.dense_sift import dense_sift, pyramid
from srlib.images import Array, as_image, planes
from srlib.resample import blur

ALPHA, TRUNCATION, ETA = 510, 10_200, 1.275
RADII = (2, 3, 4)  # of the search window, from the finest level up
TOP_RADIUS = 10
SWEEPS = 4  # each goes forth and back
MAX_PIXELS = 1024 * 1024
_FAR = 32_767


@dataclass(frozen=True)
class Flow:
    """`flow` is (rows, columns, 2), row then column, with image[p] ≈ other[p + flow[p]]."""

    flow: Array
    energy: float


def sift_flow(image: ArrayLike, other: ArrayLike) -> Flow:
    """Align `other` to `image`. Both have the same rows and columns, up to a megapixel."""
    shape, other_shape = np.shape(image)[:2], np.shape(other)[:2]
    if shape != other_shape:
        raise ValueError(f"expected two images of one size, got {shape} and {other_shape}")
    check_flow_size(shape)
    return match(pyramid(dense_sift(image)), pyramid(dense_sift(other)))


def check_flow_size(shape: tuple[int, ...]) -> None:
    """Refuse images whose descriptors and messages would fill the memory."""
    if np.prod(shape[:2]) > MAX_PIXELS:
        raise ValueError(
            f"SIFT flow and faces are limited to 1024×1024 pixels, got {shape[1]}×{shape[0]}: crop to the face"
        )


def match(
    levels: list[Array],
    other_levels: list[Array],
    *,
    finest: int = 0,
    top_radius: int = TOP_RADIUS,
    sweeps: int = SWEEPS,
) -> Flow:
    """SIFT flow between two descriptor pyramids that start at level `finest` of the full ones."""
    if [level.shape for level in levels] != [level.shape for level in other_levels]:
        raise ValueError("expected two pyramids of one size")
    flow = np.zeros((*levels[-1].shape[:2], 2), np.int32)
    for index in reversed(range(len(levels))):
        first, second, level = levels[index], other_levels[index], finest + index
        radius = top_radius
        if index < len(levels) - 1:
            radius = RADII[min(level, len(RADII) - 1)]
            flow = 2 * flow.repeat(2, axis=0).repeat(2, axis=1)[: first.shape[0], : first.shape[1]]
        outside, eta = _outside_cost(first, second), ETA * 2**level
        costs = _window_costs(first, second, flow, radius, eta, outside)
        flow = _decode(costs, _pass_messages(costs, flow, sweeps), flow)
    return Flow(flow, _energy(first, second, flow, eta, outside))


def flow_energy(descriptors: Array, other_descriptors: Array, flow: Array) -> float:
    """The energy of any integer flow. A match outside the image costs the mean cost of not moving."""
    if descriptors.shape != other_descriptors.shape or flow.shape != (*descriptors.shape[:2], 2):
        raise ValueError("expected two descriptor images and a flow of one size")
    first, second = np.ascontiguousarray(descriptors), np.ascontiguousarray(other_descriptors)
    return _energy(first, second, flow.astype(np.int32), ETA, _outside_cost(first, second))


def warp(other: Array, flow: Array, *, smoothing: float = 0) -> Array:
    """other[p + flow[p]] at every pixel p, interpolated bilinearly, with the borders replicated.

    An integer flow moves in steps, which tear the image. `smoothing` first blurs it by that many pixels.
    """
    moves = blur(flow.astype(np.float32), smoothing) if smoothing else flow.astype(np.float32)
    return _sample(planes(as_image(other)), moves).reshape(flow.shape[:2] + np.shape(other)[2:])


@kernel
def _sample(other: Array, flow: Array) -> Array:
    rows, columns, channels = other.shape
    warped = np.empty((flow.shape[0], flow.shape[1], channels), np.float32)
    for y in range(flow.shape[0]):
        for x in range(flow.shape[1]):
            row = min(max(y + flow[y, x, 0], 0), rows - 1)
            column = min(max(x + flow[y, x, 1], 0), columns - 1)
            top, left = int(row), int(column)
            bottom, right = min(top + 1, rows - 1), min(left + 1, columns - 1)
            for c in range(channels):
                upper = other[top, left, c] + (column - left) * (other[top, right, c] - other[top, left, c])
                lower = other[bottom, left, c] + (column - left) * (other[bottom, right, c] - other[bottom, left, c])
                warped[y, x, c] = upper + (row - top) * (lower - upper)
    return warped


@kernel
def _outside_cost(first: Array, second: Array) -> int:
    """The mean, where Liu's program takes a median: with large flat areas that is 0, and every pixel leaves."""
    cost = 0
    for offset in range(0, first.size, 128):
        cost += l1_distance(first, offset, second, offset)
    return cost * 128 // first.size


@kernel
def _energy(first: Array, second: Array, flow: Array, eta: float, outside: int) -> float:
    rows, columns = first.shape[:2]
    cost = length = 0
    for y in range(rows):
        for x in range(columns):
            row, column = y + flow[y, x, 0], x + flow[y, x, 1]
            if 0 <= row < rows and 0 <= column < columns:
                cost += l1_distance(first, (y * columns + x) * 128, second, (row * columns + column) * 128)
            else:
                cost += outside
            for layer in range(2):
                here = flow[y, x, layer]
                length += abs(here)
                cost += min(ALPHA * abs(here - flow[max(y - 1, 0), x, layer]), TRUNCATION)
                cost += min(ALPHA * abs(here - flow[y, max(x - 1, 0), layer]), TRUNCATION)
    return cost + eta * length


@kernel
def _window_costs(first: Array, second: Array, centres: Array, radius: int, eta: float, outside: int) -> Array:
    """Each pixel's cost for each move in its window, as [diagonal, run of 32 pixels, u, v, pixel]."""
    rows, columns = first.shape[:2]
    n = 2 * radius + 1
    costs = np.empty((rows + columns - 1, -(-min(rows, columns) // SHORTS), n, n, SHORTS), np.int16)
    flat, per_step = costs.reshape(-1), int(eta * 256)
    for y in range(rows):
        for x in range(columns):
            run, lane = divmod(min(y, columns - 1 - x), SHORTS)
            out = np.uint64(((y + x) * costs.shape[1] + run) * n * n * SHORTS + lane)
            here = (y * columns + x) * 128
            for u in range(centres[y, x, 0] - radius, centres[y, x, 0] + radius + 1):
                for v in range(centres[y, x, 1] - radius, centres[y, x, 1] + radius + 1):
                    cost = outside
                    if np.uint64(y + u) < np.uint64(rows) and np.uint64(x + v) < np.uint64(columns):
                        cost = l1_distance(first, here, second, here + (u * columns + v) * 128)
                    flat[out] = cost + ((per_step * (abs(u) + abs(v)) + 128) >> 8)
                    out += np.uint64(SHORTS)
    return costs


@kernel
def _pass_messages(costs: Array, centres: Array, sweeps: int) -> Array:
    """One message for each edge, as [diagonal + 1, edge to the right or down, layer, move, row + 1]."""
    rows, columns = centres.shape[:2]
    diagonals, runs, n = costs.shape[:3]
    width = rows + 1 + SHORTS
    messages = np.zeros((diagonals + 1, 2, 2, n, width), np.int16)
    # α times the difference of an edge's window centres, and its cap. An edge that doesn't exist has cap 0.
    shifts = np.zeros((diagonals + 1, 2, 2, width), np.int16)
    caps = np.zeros((diagonals + 1, 2, width), np.int16)
    for y in range(rows):
        for x in range(columns):
            for down in range(2):
                if y + down < rows and x + 1 - down < columns:
                    caps[y + x + 1, down, y + 1] = TRUNCATION
                    for layer in range(2):
                        step = centres[y, x, layer] - centres[y + down, x + 1 - down, layer]
                        shifts[y + x + 1, down, layer, y + 1] = ALPHA * min(max(step, -40), 40)
    heard = np.empty((2, n, SHORTS), np.int16)
    belief = np.empty((2, n, SHORTS), np.int16)
    told = np.empty((n, SHORTS), np.int16)
    layer_size = n * width
    for sweep in range(2 * sweeps):
        back = sweep % 2
        for count in range(diagonals):
            diagonal = diagonals - 1 - count if back else count
            top = max(diagonal - columns + 1, 0)
            for lane in range(top + 1, min(diagonal, rows - 1) + 2, SHORTS):
                before = diagonal * 4 * layer_size + lane
                after = before + 4 * layer_size
                for k in range(2 * n):
                    across = load(messages, before + k * width) + load(messages, after + k * width)
                    vertical = 2 * layer_size + k * width
                    along = load(messages, before + vertical - 1) + load(messages, after + vertical)
                    store(heard, k * SHORTS, across + along)
                    store(belief, k * SHORTS, splat(_FAR))
                # Couple the layers: each one's belief is the minimum over the other.
                at = (diagonal * runs + (lane - top - 1) // SHORTS) * n * n * SHORTS
                for u in range(n):
                    best, heard_u = splat(_FAR), load(heard, u * SHORTS)
                    for v in range(n, 2 * n):
                        joint = load(costs, at) + heard_u + load(heard, v * SHORTS)
                        best = minimum(best, joint)
                        store(belief, v * SHORTS, minimum(load(belief, v * SHORTS), joint))
                        at += SHORTS
                    store(belief, u * SHORTS, best)
                for down in range(2):
                    edge, edge_lane = 2 * (diagonal + 1 - back) + down, lane - back * down
                    cap = load(caps, edge * width + edge_lane)
                    for layer in range(2):
                        slot = (2 * edge + layer) * layer_size + edge_lane
                        shift = load(shifts, (2 * edge + layer) * width + edge_lane)
                        shift = splat(0) - shift if back else shift
                        lowest = splat(_FAR)
                        for k in range(n):
                            half = load(belief, (layer * n + k) * SHORTS) >> splat(1)
                            own = half - load(messages, slot + k * width)
                            store(told, k * SHORTS, own)
                            lowest = minimum(lowest, own)
                        for j in range(n):
                            best, gap = lowest + cap, shift - splat(ALPHA * j)
                            for k in range(n):
                                best = minimum(best, load(told, k * SHORTS) + maximum(gap, splat(0) - gap))
                                gap += splat(ALPHA)
                            store(messages, slot + j * width, best - lowest)
    return messages


@kernel
def _decode(costs: Array, messages: Array, centres: Array) -> Array:
    """Fix pixels in raster order, each given those before it and the messages from those after it."""
    rows, columns = centres.shape[:2]
    n = costs.shape[2]
    flow = np.empty_like(centres)
    pull = np.empty((2, n), np.int64)
    for y in range(rows):
        for x in range(columns):
            for layer in range(2):
                for k in range(n):
                    move = centres[y, x, layer] + k - n // 2
                    cost = messages[y + x + 1, 0, layer, k, y + 1] + messages[y + x + 1, 1, layer, k, y + 1]
                    if y:
                        cost += min(ALPHA * abs(move - flow[y - 1, x, layer]), TRUNCATION)
                    if x:
                        cost += min(ALPHA * abs(move - flow[y, x - 1, layer]), TRUNCATION)
                    pull[layer, k] = cost
            run, lane = divmod(min(y, columns - 1 - x), SHORTS)
            best = 1 << 60
            for u in range(n):
                for v in range(n):
                    cost = costs[y + x, run, u, v, lane] + pull[0, u] + pull[1, v]
                    best = min(best, (cost << 16) + (u << 8) + v)
            flow[y, x, 0] = centres[y, x, 0] + ((best >> 8) & 255) - n // 2
            flow[y, x, 1] = centres[y, x, 1] + (best & 255) - n // 2
    return flow
