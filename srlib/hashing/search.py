"""Finding neighbours: through L hash tables (§4.1-4.2), or by the exact search that they replace."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from srlib._kernels import search as scan
from srlib._kernels.threads import blocks, thread_map
from srlib.hashing.lsh import Hashes
from srlib.hashing.vectors import Vectors
from srlib.images import Array


@dataclass(frozen=True)
class Neighbours:
    """For each query: its neighbours, nearest first and filled up with −1, and what the search cost.

    `comparisons` counts distances computed, the paper's unit of time; `entries` counts bucket entries read.
    """

    ids: Array
    squared_distances: Array
    comparisons: Array
    entries: Array

    def recall(self, exact: "Neighbours") -> float:
        """The share of the exact neighbours that were found."""
        return float(np.mean([np.isin(true, found).mean() for true, found in zip(exact.ids, self.ids, strict=True)]))


class HashTables:
    """Any vectors, filed by bucket in each of L tables.

    Parameters
    ----------
    vectors : (count, dimensions) array
    hashes : Hashes

    Examples
    --------
    >>> points = np.random.default_rng(0).standard_normal((1000, 8))
    >>> tables = HashTables(points, Hashes.draw(8, width=4.0))
    >>> tables.search(points[[5, 70]] + 0.01, count=1).ids.tolist()
    [[5], [70]]
    """

    def __init__(self, vectors: Array | Vectors, hashes: Hashes) -> None:
        self.vectors, self.hashes = Vectors.of(vectors), hashes
        self._ids = hashes.keys(self.vectors)  # each table's row is then replaced by the ids, bucket after bucket
        keys, starts = zip(*thread_map(scan.file_by_key, self._ids), strict=True)
        self._buckets = np.concatenate([self._bucket(table, each) for table, each in enumerate(keys)])
        starts = tuple(table * len(self.vectors) + each for table, each in enumerate(starts))
        self._bounds = np.concatenate([*starts, [self._ids.size]])

    @staticmethod
    def _bucket(table: int | Array, key: Array) -> Array:
        return table * 2**32 + key.astype(np.int64)

    def bucket_sizes(self, table: int = 0) -> Array:
        """The size of each occupied bucket of a table."""
        first, last = np.searchsorted(self._buckets, [table * 2**32, (table + 1) * 2**32])
        return np.diff(self._bounds[first : last + 1])

    def entropy(self) -> float:
        """The entropy in bits of a vector's bucket, averaged over the tables. More means smaller buckets."""
        shares = np.diff(self._bounds) / len(self.vectors)
        return float(-(shares * np.log2(shares)).sum() / len(self._ids))

    def search(
        self,
        queries: Array | Vectors,
        count: int,
        *,
        votes: int = 1,
        max_matches: int = 3000,
        skip: Array | None = None,
    ) -> Neighbours:
        """Find the nearest of each query's matches: the vectors that share its bucket in enough tables.

        Parameters
        ----------
        queries : (queries, dimensions) array
        count : int
            How many neighbours to keep.
        votes : int
            t, the tables in which a match must share the query's bucket.
        max_matches : int
            Where reading stops. If that is `count`, the first matches in table order are kept, as the paper
            prints. If it is more, small buckets are read first, as they say the most.
        skip : array of bool
            Queries that need no neighbours.

        Returns
        -------
        Neighbours
        """
        if not (1 <= votes <= len(self._ids) and 1 <= count <= max_matches):
            raise ValueError(f"expected 1 ≤ votes ≤ L and 1 ≤ count ≤ max_matches, got {votes}, {count}, {max_matches}")
        most = min(max_matches, len(self.vectors))

        def matches(some: slice, y: Array) -> tuple[Array, Array]:
            wanted = self._bucket(np.arange(len(self._ids)), self.hashes.keys(y).T)
            place = np.searchsorted(self._buckets[:-1], wanted)
            buckets = self._bounds[np.stack([place, place + (self._buckets[place] == wanted)], axis=2)]
            if skip is not None:
                buckets[skip[some]] = 0
            if max_matches > count:
                buckets = np.take_along_axis(buckets, np.diff(buckets).argsort(axis=1, kind="stable"), axis=1)
            return scan.vote(self._ids, np.ascontiguousarray(buckets), votes, most)

        return _nearest(self.vectors, Vectors.of(queries), matches, most, count)


def exact_search(vectors: Array | Vectors, queries: Array | Vectors, count: int) -> Neighbours:
    """The `count` nearest of all the vectors, as Chang et al. find them."""
    everything = np.arange(len(vectors), dtype=np.int32)

    def matches(_: slice, y: Array) -> tuple[Array, Array]:
        return np.broadcast_to(everything, (len(y), len(everything))), np.zeros(len(y), int)

    return _nearest(Vectors.of(vectors), Vectors.of(queries), matches, len(everything), count)


def _nearest(
    vectors: Vectors, queries: Vectors, matches: Callable[[slice, Array], tuple[Array, Array]], most: int, count: int
) -> Neighbours:
    """Compare each query with its `matches`, of which there are at `most` so many, and keep the nearest."""
    if queries.codes.shape[1] != vectors.codes.shape[1]:
        raise ValueError(f"expected queries of length {vectors.codes.shape[1]}, got {queries.codes.shape[1]}")
    codes, steps = scan.comparable(vectors.codes), np.ascontiguousarray(vectors.steps)

    def search(some: slice) -> tuple[Array, ...]:
        ids, entries = matches(some, y := queries[some].values())
        distances, kept = scan.nearest(scan.squared_distances(scan.comparable(y), codes, steps, ids), ids, count)
        return kept.copy(), distances.copy(), (ids >= 0).sum(axis=1, dtype=np.int32), entries

    parts = thread_map(search, blocks(len(queries), min(2**18 // most + 1, 256)))
    return Neighbours(*map(np.concatenate, zip(*parts, strict=True)))
