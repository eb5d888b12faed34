"""Finding the references that align best with a face, and warping them onto it."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from srlib._kernels.threads import thread_map
from srlib.faces.dense_sift import dense_sift, pyramid
from srlib.faces.flow import check_flow_size, match, warp
from srlib.images import Array, as_image, luminance, opaque, planes, whole_scale
from srlib.resample import enlarge, observe, resize

COARSE_SIDE = 32  # references are first ranked at the pyramid level that fits in this


@dataclass(frozen=True)
class Candidate:
    """A reference aligned to a face: its place in the gallery, its flow and energy, and gᵢ = `warped`."""

    index: int
    energy: float
    flow: Array
    reference: Array
    warped: Array


@dataclass(frozen=True)
class Prepared:
    """A reference in a face's frame: sharp, as the camera would have reduced it, and its coarse descriptors."""

    sharp: Array
    small: Array
    coarse: list[Array]


def describe(small: Array, scale: int) -> list[Array]:
    """The descriptor pyramid of a small image, enlarged by bicubic interpolation."""
    return pyramid(dense_sift(enlarge(small, scale)))


def coarse_levels(levels: list[Array]) -> list[Array]:
    """The top of a pyramid, which is enough to rank by."""
    return [level for level in levels if max(level.shape[:2]) <= COARSE_SIDE]


def reframe(image: Array, shape: tuple[int, ...]) -> Array:
    """Crop an image about its centre to the proportions of `shape`, and give it that size and colour."""
    if len(shape) == 2:
        image = luminance(image)
    elif image.ndim == 2:
        image = planes(image).repeat(3, axis=2)
    if image.shape == shape:
        return image
    ratio = min(image.shape[0] / shape[0], image.shape[1] / shape[1])
    top, left = (int(image.shape[axis] - shape[axis] * ratio) // 2 for axis in (0, 1))
    return resize(image[top : image.shape[0] - top, left : image.shape[1] - left], shape).clip(0, 1)


class Gallery(Sequence[Array]):
    """Reference faces, prepared once for each size of query and reused.

    Parameters
    ----------
    references : iterable of array_like
        Of any size and colour, but framed about as the query is.
    """

    def __init__(self, references: Iterable[ArrayLike]) -> None:
        if isinstance(references, str) or hasattr(references, "__fspath__"):
            raise ValueError("expected a sequence of images: read a folder with srlib.faces.framing.read_faces")
        self._images = [opaque(as_image(reference)) for reference in references]
        self._members = list(range(len(self._images)))
        self._prepared: dict[tuple, list[Prepared]] = {}

    def __len__(self) -> int:
        return len(self._members)

    @overload
    def __getitem__(self, index: int) -> Array: ...
    @overload
    def __getitem__(self, index: slice) -> "Gallery": ...
    def __getitem__(self, index: int | slice) -> "Array | Gallery":
        return self.subset(range(len(self))[index]) if isinstance(index, slice) else self._images[self._members[index]]

    def subset(self, indices: Iterable[int]) -> "Gallery":
        """A gallery of some of these references, which shares the preparation."""
        part = copy(self)
        part._members = [self._members[index] for index in indices]
        return part

    def prepare(self, face_shape: tuple[int, ...], scale: int) -> list[Prepared]:
        """Get ready for small faces of this shape. Queries call it themselves; only the first takes time."""
        shape = (face_shape[0] * scale, face_shape[1] * scale, *face_shape[2:])
        check_flow_size(shape)

        def prepare_one(image: Array) -> Prepared:
            sharp = reframe(image, shape)
            small = observe(sharp, scale)
            return Prepared(sharp, small, coarse_levels(describe(small, scale)))

        if (shape, scale) not in self._prepared:
            self._prepared[shape, scale] = thread_map(prepare_one, self._images)
        return [self._prepared[shape, scale][member] for member in self._members]


def as_gallery(references: Iterable[ArrayLike]) -> Gallery:
    """A gallery as it is, or a new one from images."""
    return references if isinstance(references, Gallery) else Gallery(references)


def coarse_energies(levels: list[Array], prepared: list[Prepared]) -> list[float]:
    """A quick stand-in for each reference's SIFT-flow energy, from the top of the pyramids."""
    coarse = coarse_levels(levels)
    finest = len(levels) - len(coarse)
    return thread_map(lambda each: match(coarse, each.coarse, finest=finest, top_radius=3, sweeps=2).energy, prepared)


def find_candidates(
    face: ArrayLike, references: Iterable[ArrayLike], scale: int = 4, *, count: int = 6, shortlist: int | None = 12
) -> list[Candidate]:
    """The `count` references of least SIFT-flow energy, best first, warped onto the face (§4).

    Flow runs between equally blurred images: the face and each reference, reduced and enlarged again.
    The paper runs full SIFT flow on every reference, which `shortlist=None` does. By default a coarse flow
    ranks them all, and the first `shortlist` get the full one. Before warping, the flow is smoothed by half
    a pixel of the small face, which is all the precision it has.
    """
    if count < 1:
        raise ValueError(f"expected at least one candidate, got {count}")
    small, scale = opaque(as_image(face)), whole_scale(scale)
    prepared = as_gallery(references).prepare(small.shape, scale)
    levels = describe(small, scale)
    chosen = list(range(len(prepared)))
    if shortlist is not None and len(chosen) > (keep := max(shortlist, count)):
        chosen = np.argsort(coarse_energies(levels, prepared), kind="stable")[:keep].tolist()
    flows = thread_map(lambda index: match(levels, describe(prepared[index].small, scale)), chosen)
    ranked = sorted(zip(chosen, flows, strict=True), key=lambda pair: (pair[1].energy, pair[0]))
    sharp = [(index, found, prepared[index].sharp) for index, found in ranked[:count]]
    return [Candidate(n, w.energy, w.flow, g, warp(g, w, smoothing=scale / 2)) for n, w, g in sharp]
