"""Finding neighbours: through L hash tables (§4.1-4.2), or by the exact search that they replace."""

import heapq
from dataclasses import dataclass

import numpy as np

from srlib._kernels.compiler import kernel
from srlib._kernels.simd import FLOATS, load, load_floats, prefetch, splat, total
from srlib._kernels.threads import blocks, thread_map
from srlib.hashing.lsh import Hashes
from srlib.hashing.vectors import Vectors
from srlib.images import Array


@dataclass(frozen=True)
class Neighbours:
    """For each query: its neighbours, nearest first and padded with −1, and what the search cost.

    `comparisons` counts distances computed, the paper's unit of time; `entries` counts bucket entries read.
    """

    ids: Array
    squared_distances: Array
    comparisons: Array
    entries: Array

    @classmethod
    def blank(cls, queries: int, count: int) -> "Neighbours":
        """No neighbours yet."""
        costs = np.zeros((2, queries), np.int64)
        return cls(np.full((queries, count), -1, np.int32), np.full((queries, count), np.inf, np.float32), *costs)

    def recall(self, exact: "Neighbours") -> float:
        """The share of the exact neighbours that were found."""
        return float(np.mean([np.isin(true, found).mean() for true, found in zip(exact.ids, self.ids, strict=True)]))


class HashTables:
    """Vectors filed by bucket in each of L tables."""

    def __init__(self, vectors: Vectors, hashes: Hashes) -> None:
        self.vectors, self.hashes = vectors, hashes
        self._ids = hashes.keys(vectors)  # each row is replaced by the ids, sorted by key
        self._keys, self._bounds = zip(*thread_map(_file, self._ids), strict=True)

    def bucket_sizes(self, table: int = 0) -> Array:
        """The size of each occupied bucket of a table."""
        return np.diff(self._bounds[table])

    def entropy(self) -> float:
        """The entropy in bits of a vector's bucket, averaged over the tables. More means smaller buckets."""
        shares = (self.bucket_sizes(table) / len(self.vectors) for table in range(len(self._ids)))
        return float(np.mean([-(share * np.log2(share)).sum() for share in shares]))

    def search(self, queries: Vectors, count: int, *, votes: int, max_matches: int) -> Neighbours:
        """The `count` nearest of each query's matches: the vectors that share `votes`, t, of its L buckets.

        Reading stops at `max_matches`. With max_matches = count = 3L that is the printed algorithm, which
        keeps the first matches in table order. With more, small buckets are read first, as they say the most.
        """
        if not (1 <= votes <= len(self._ids) and 1 <= count <= max_matches):
            raise ValueError(f"expected 1 ≤ votes ≤ L and 1 ≤ count ≤ max_matches, got {votes}, {count}, {max_matches}")
        spans = np.empty((len(queries), len(self._ids), 2), np.int64)
        for table, wanted in enumerate(self.hashes.keys(queries)):
            keys, bounds = self._keys[table], self._bounds[table]
            place = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
            spans[:, table] = np.stack([bounds[place], bounds[place + (keys[place] == wanted)]], axis=1)
            spans[:, table] += table * len(self.vectors)
        if max_matches > count:
            spans = np.take_along_axis(spans, np.diff(spans).argsort(axis=1, kind="stable"), axis=1)
        spans[~queries.codes.any(axis=1)] = 0  # a flat patch has nothing to look for
        found, values, ids = Neighbours.blank(len(queries), count), queries.values(), self._ids.reshape(-1)
        thread_map(
            lambda part: _search(
                self.vectors.codes,
                self.vectors.steps,
                ids,
                values[part],
                spans[part],
                votes,
                max_matches,
                found.ids[part],
                found.squared_distances[part],
                found.comparisons[part],
                found.entries[part],
            ),
            blocks(len(queries), 256),
        )
        return found


def _file(row: Array) -> tuple[Array, Array]:
    """Overwrite one table's keys with the ids in key order. Return the distinct keys and where each starts."""
    packed = _pack(row)
    packed.sort()
    return _unpack(packed, row)


@kernel
def _pack(keys: Array) -> Array:
    packed = np.empty(len(keys), np.uint64)
    for i in range(len(keys)):
        packed[i] = np.uint64(keys[i]) << np.uint64(32) | np.uint64(i)
    return packed


@kernel
def _unpack(packed: Array, ids: Array) -> tuple[Array, Array]:
    keys, starts, count = np.empty(len(ids), np.uint32), np.empty(len(ids) + 1, np.uint32), 0
    for i in range(len(ids)):
        ids[i], key = packed[i], np.uint32(packed[i] >> np.uint64(32))
        if count == 0 or key != keys[count - 1]:
            keys[count], starts[count] = key, i
            count += 1
    starts[count] = len(ids)
    return keys[:count].copy(), starts[: count + 1].copy()


def exact_search(vectors: Vectors, queries: Vectors, count: int) -> Neighbours:
    """The `count` nearest of all the vectors, as Chang et al. find them."""
    found, values = Neighbours.blank(len(queries), count), queries.values()
    everything = np.arange(len(vectors), dtype=np.uint32)
    found.comparisons[:] = len(vectors)
    thread_map(
        lambda i: _keep_nearest(
            vectors.codes, vectors.steps, everything, values[i], found.ids[i], found.squared_distances[i]
        ),
        range(len(queries)),
    )
    return found


@kernel
def _search(
    codes: Array,
    steps: Array,
    ids: Array,
    queries: Array,
    spans: Array,
    votes: int,
    max_matches: int,
    nearest: Array,
    distances: Array,
    comparisons: Array,
    entries: Array,
) -> None:
    # Each query counts its votes upwards from `floor`, so that the tally is seldom cleared.
    tally, floor = np.zeros(len(steps), np.uint8), 0
    matches = np.empty(max_matches + 1, np.uint32)
    for i in range(len(queries)):
        if floor + votes > 255:
            tally[:], floor = 0, 0
        count = read = 0
        for start, stop in spans[i]:
            at = np.uint64(start)
            while at < np.uint64(stop) and count < max_matches:
                candidate = ids[at]
                seen = max(np.int64(tally[candidate]), floor) + 1  # type: ignore[operator]
                tally[candidate] = min(seen, floor + votes)
                matches[np.uint64(count)] = candidate
                count += seen == floor + votes
                at += np.uint64(1)
            read += np.int64(at) - start
        floor += votes
        comparisons[i], entries[i] = count, read
        _keep_nearest(codes, steps, matches[:count], queries[i], nearest[i], distances[i])


@kernel
def _keep_nearest(codes: Array, steps: Array, matches: Array, query: Array, nearest: Array, distances: Array) -> None:
    width = codes.shape[1]
    heap = [(np.float32(-np.inf), np.int64(1)) for _ in range(len(nearest))]
    worst = np.float32(np.inf)
    for m in range(len(matches)):
        soon = np.int64(matches[min(m + 16, len(matches) - 1)])
        prefetch(steps, soon)
        for byte in (0, 64, width - 1):
            prefetch(codes, soon * width + byte)
        square, step, start = splat(0.0), splat(steps[matches[m]]), np.int64(matches[m]) * width
        for d in range(0, width, FLOATS):
            difference = load(query, d) - step * load_floats(codes, start + d)
            square += difference * difference
        distance = total(square)
        if distance < worst:
            heapq.heapreplace(heap, (-distance, -np.int64(matches[m])))
            worst = -heap[0][0]
    for place in range(len(nearest) - 1, -1, -1):
        negative, negative_id = heapq.heappop(heap)
        nearest[place], distances[place] = -negative_id, -negative
