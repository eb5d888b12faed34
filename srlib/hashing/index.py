"""Training patches filed in hash tables: what the hashing paper learns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache

import numpy as np

from srlib import datasets
from srlib._io.storage import PathLike, cache_folder, load_archive, save_archive
from srlib.hashing.lsh import Hashes
from srlib.hashing.patches import Degradation, Patches, training_patches
from srlib.hashing.search import HashTables, Neighbours, exact_search
from srlib.hashing.vectors import Vectors
from srlib.images import Array

CONTRAST_FLOOR = 0.05


@dataclass(frozen=True)
class Settings:
    """Everything about hashing and LLE that can be chosen. The defaults are the repaired algorithm.

    Attributes
    ----------
    normalise : divide each pair by the length of its features, so that one edge serves at every contrast.
    width : r, in units of the features. Larger makes larger buckets.
    hashes : k, hashes in a table. More make smaller buckets.
    tables : L.
    votes : t, the tables in which a match must share the query's bucket. More make fewer, better matches.
    max_matches : where the search stops.
    neighbours : how many matches LLE keeps, nearest first: the paper's 3L.
    regularisation : see `lle_weights`.
    seed : of α and β.
    """

    normalise: bool = True
    width: float = 7.0
    hashes: int = 3
    tables: int = 30
    votes: int = 2
    max_matches: int = 3000
    neighbours: int = 90
    regularisation: float = 1.0
    seed: int = 0


REPAIRED = Settings()
PRINTED = Settings(normalise=False, width=6.0, votes=4, max_matches=90, regularisation=0.1)


class Index:
    """Patch pairs, ready to be searched."""

    def __init__(self, patches: Patches, settings: Settings = REPAIRED, hashes: Hashes | None = None) -> None:
        self.patches, self.settings = patches, settings
        self.vectors, self.contrasts = self.normalised(patches.features)
        self.hashes = hashes or Hashes.draw(
            self.vectors.codes.shape[1],
            settings.width,
            hashes=settings.hashes,
            tables=settings.tables,
            seed=settings.seed,
        )

    @property
    def scale(self) -> int:
        """The scale that the patches were made for."""
        return self.patches.degradation.scale

    @cached_property
    def tables(self) -> HashTables:
        """The hash tables, filled on first use."""
        return HashTables(self.vectors, self.hashes)

    def normalised(self, features: Vectors) -> tuple[Vectors, Array]:
        """Features as this index compares them, and the contrast that each was divided by."""
        contrasts = features.lengths() + CONTRAST_FLOOR if self.settings.normalise else np.ones_like(features.steps)
        return Vectors(features.codes, features.steps / contrasts), contrasts

    def search(self, queries: Vectors, *, exact: bool = False) -> Neighbours:
        """The neighbours of `normalised` queries, by hashing or by comparing with every patch."""
        chosen = self.settings
        if exact:
            return exact_search(self.vectors, queries, chosen.neighbours)
        return self.tables.search(queries, chosen.neighbours, votes=chosen.votes, max_matches=chosen.max_matches)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the patches, settings and hash functions. The tables are refilled from them on loading."""
        pairs = self.patches
        header = {"search": asdict(self.settings), "degradation": asdict(pairs.degradation)}
        arrays = {
            **vars(pairs.features),
            "details": pairs.details,
            "alpha": self.hashes.alpha,
            "beta": self.hashes.beta,
        }
        save_archive(path, "index", header, arrays, overwrite=overwrite)

    @classmethod
    def load(cls, path: PathLike) -> "Index":
        """Read what `save` wrote."""
        header, arrays = load_archive(path, "index")
        settings, features = Settings(**header["search"]), Vectors(arrays["codes"], arrays["steps"])
        patches = Patches(features, arrays["details"], Degradation(**header["degradation"]))
        return cls(patches, settings, Hashes(arrays["alpha"], arrays["beta"], settings.width))


def build_index(
    photos: PathLike | Sequence[Array], scale: int = 2, count: int = 300_000, settings: Settings = REPAIRED
) -> Index:
    """Index `count` pairs from a data set, a folder or a list of photographs, reduced by bicubic."""
    sources = photos if isinstance(photos, list | tuple) else datasets.files(str(photos))
    return Index(training_patches(sources, Degradation(scale), count), settings)


@lru_cache(3)
def default_index(scale: int) -> Index:
    """The index of scikit-image's photographs: built on first use, then kept in the cache folder."""
    import joblib

    import srlib

    recipe = joblib.hash([srlib.__version__, asdict(REPAIRED), datasets.TRAINING_PHOTOS])[:8]
    path = cache_folder() / f"index-x{scale}-{recipe}.npz"
    with suppress(OSError, ValueError):  # a missing or damaged file is made again
        return Index.load(path)
    index = build_index([datasets.photo(name) for name in datasets.TRAINING_PHOTOS], scale)
    with suppress(OSError):
        index.save(path, overwrite=True)
    return index
