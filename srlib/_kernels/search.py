"""Filing vectors by key, and scanning buckets."""

import numpy as np

from srlib._kernels.compiler import kernel
from srlib._kernels.simd import FLOATS, load, prefetch, splat, spread, total
from srlib.images import Array


@kernel
def mix(cells: Array) -> Array:
    """One 32-bit key for each vector's k whole numbers in each table: (vectors, L, k) to (L, vectors)."""
    keys = np.empty((cells.shape[1], len(cells)), np.uint32)
    for i in range(len(cells)):
        for table in range(cells.shape[1]):
            key = np.uint64(0)
            for k in range(cells.shape[2]):
                cell = np.int64(min(max(cells[i, table, k], -1e18), 1e18))
                key = (key + np.uint64(cell)) * np.uint64(0x9E3779B97F4A7C15)
                key ^= key >> np.uint64(29)
            keys[table, i] = key >> np.uint64(32)
    return keys


def _sorted_pairs(first: Array, second: Array, count: int | None = None) -> tuple[Array, Array]:
    """The least `count` pairs of 32-bit numbers along the last axis, sorted. As one number they sort far faster."""
    pairs = np.empty((*first.shape, 2), "<u4")
    pairs[..., 1], pairs[..., 0] = first.view(np.uint32), second.view(np.uint32)
    packed = pairs.view("<u8")[..., 0]
    if count:
        packed.partition(count - 1)
    packed[..., :count].sort()
    return pairs[..., :count, 1].view(first.dtype), pairs[..., :count, 0].view(second.dtype)


def file_by_key(row: Array) -> tuple[Array, Array]:
    """Overwrite one table's keys with the ids in key order. Return the distinct keys, and where each starts."""
    keys, row[:] = _sorted_pairs(row, np.arange(len(row), dtype=np.uint32))
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    return keys[starts], starts


def nearest(distances: Array, ids: Array, count: int) -> tuple[Array, Array]:
    """The `count` least distances of each row, in order, and their ids. Short rows are filled with ∞ and −1."""
    if (lack := count - ids.shape[1]) > 0:
        distances = np.pad(distances, [(0, 0), (0, lack)], constant_values=np.inf)
        ids = np.pad(ids, [(0, 0), (0, lack)], constant_values=-1)
    return _sorted_pairs(distances, ids, count)


@kernel
def find_buckets(keys: Array, buckets: Array, directory: Array, shift: int, bounds: Array) -> Array:
    """Where each of the (L, queries) keys' buckets starts, plus 2³⁴ × its size, as (queries, L).

    `buckets` holds 2³² × table + key, sorted, and directory[n] is the place of the first that reaches n × 2^shift.
    """
    found = np.empty(keys.shape[::-1], np.int64)
    for table in range(len(keys)):
        wanted = keys[table] + table * 2**32
        places = directory[wanted >> shift]
        for place in places:
            prefetch(buckets, place)
            prefetch(bounds, place)
        for i, place in enumerate(places):
            while buckets[place] < wanted[i]:
                place += 1
            found[i, table] = bounds[place] + ((bounds[place + (buckets[place] == wanted[i])] - bounds[place]) << 34)
    return found


@kernel
def vote(ids: Array, buckets: Array, votes: int, most: int) -> tuple[Array, Array]:
    """Read each query's buckets, as `find_buckets` gives them, until `most` ids have `votes`.

    Returns those matches, filled up with −1, and how many entries were read.
    """
    matches, entries = np.full((len(buckets), most + 1), -1, np.int32), np.zeros(len(buckets), np.int64)
    # Each query counts its votes upwards from `floor`, so that the tally is seldom cleared.
    tally, floor, flat = np.zeros(ids.shape[1], np.uint8), 0, ids.reshape(-1)
    for i in range(len(buckets)):
        if floor + votes > 255:
            tally[:], floor = 0, 0
        count, found = 0, matches[i]
        for bucket in buckets[min(i + 1, len(buckets) - 1)]:
            prefetch(ids, bucket % 2**34)
        for bucket in buckets[i]:
            start = bucket % 2**34
            at, stop = np.uint64(start), start + (bucket >> 34)
            while at < np.uint64(stop) and count < most:
                candidate = flat[at]
                seen = max(int(tally[candidate]), floor) + 1
                tally[candidate], found[np.uint64(count)] = min(seen, floor + votes), candidate
                count += seen == floor + votes
                at += np.uint64(1)
            entries[i] += np.int64(at) - start
        found[count] = -1
        floor += votes
    return matches, entries


def comparable(vectors: Array) -> Array:
    """Vectors as `squared_distances` takes them: contiguous, and lengthened with zeros if they are very short."""
    lack = FLOATS - vectors.shape[1]
    return np.ascontiguousarray(np.pad(vectors, [(0, 0), (0, lack)]) if lack > 0 else vectors)


@kernel
def squared_distances(queries: Array, codes: Array, steps: Array, ids: Array) -> Array:
    """‖queries[i] − codes[j] × steps[j]‖² for each j in row i of `ids`; ∞ from the first −1 on."""
    distances, size = np.full(ids.shape, np.inf, np.float32), codes.shape[1]
    last, fresh = size - FLOATS, (np.arange(FLOATS) >= -size % FLOATS).astype(np.float32)  # the last vector overlaps
    for i in range(len(ids)):
        for m in range(ids.shape[1]):
            j, soon = np.int64(ids[i, m]), np.int64(ids[i, np.uint64(min(m + 24, ids.shape[1] - 1))])
            if j < 0:
                break
            prefetch(steps, soon)
            for d in (0, size // 2, size - 1):
                prefetch(codes, soon * size + d)
            step, squares = spread(steps, j), splat(0.0)
            for d in range(0, last, FLOATS):
                difference = load(queries, i * size + d) - step * load(codes, j * size + d)
                squares += difference * difference
            difference = load(queries, i * size + last) - step * load(codes, j * size + last)
            distances[i, m] = total(squares + difference * difference * load(fresh, 0))
    return distances
