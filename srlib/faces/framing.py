"""Turning an ordinary folder of photographs into references, framed as the query is."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from srlib._io.reading import image_files, read_image
from srlib._io.storage import PathLike
from srlib._kernels.threads import thread_map
from srlib.images import Array, as_image, luminance, opaque
from srlib.resample import resize, scaled_shape

SEARCH_SIDE = 720  # larger pictures are searched at this size
USUAL_SHARE = 0.75  # of a face crop's shorter side that the detector's square takes


class Square(NamedTuple):
    """A face's centre and side, in pixels."""

    row: float
    column: float
    side: float

    def holds(self, other: "Square") -> bool:
        """Whether a smaller square is the same face again, as the detector often reports it."""
        return max(abs(self.row - other.row), abs(self.column - other.column)) < self.side / 2 < other.side


def find_faces(image: ArrayLike) -> list[Square]:
    """The frontal faces that scikit-image's LBP cascade finds, largest first."""
    from skimage import data, feature

    grey = luminance(opaque(as_image(image)))
    ratio = min(SEARCH_SIDE / max(grey.shape), max(96 / min(grey.shape), 1))
    grey = resize(grey, scaled_shape(grey.shape, ratio))
    border = min(grey.shape) // 8  # a tight crop's face reaches past its edges
    grey = np.pad(grey, border, "edge")
    if min(grey.shape) < 32:
        return []
    detector = feature.Cascade(data.lbp_frontal_face_cascade_filename())
    found = detector.detect_multi_scale(grey, 1.15, 1, (24, 24), (min(grey.shape),) * 2, min_neighbor_number=4)
    boxes = np.reshape([[box["r"] - border, box["c"] - border, box["width"]] for box in found], (-1, 3)) / ratio
    squares = [Square(top + side / 2, left + side / 2, side) for top, left, side in boxes]
    squares.sort(key=lambda square: -square.side)
    return [each for n, each in enumerate(squares) if not any(larger.holds(each) for larger in squares[:n])]


def cut_out(photo: Array, found: Square, wanted: Square, shape: tuple[int, int]) -> Array:
    """The part of `photo`, resized to `shape`, that puts the face `found` at `wanted`. Borders replicate."""
    ratio = found.side / wanted.side
    spans = (np.arange(max(round(shape[k] * ratio), 1)) + round(found[k] - wanted[k] * ratio) for k in (0, 1))
    rows, columns = (span.clip(0, size - 1) for span, size in zip(spans, photo.shape, strict=False))
    return resize(photo[np.ix_(rows, columns)], shape).clip(0, 1)


def read_faces(
    folder: PathLike, face: ArrayLike, scale: int = 4, *, skipped: Callable[[str], object] = print
) -> list[tuple[str, Array]]:
    """(file name, image) for each face in a folder's photographs, framed like `face` at `scale` times its size.

    A picture that already has that size is taken as it is, and so is a small one in which the detector
    finds nothing. `skipped` is told of each file that is unreadable or shows no face.
    """
    shape = scaled_shape(as_image(face).shape, scale)
    own = [Square(*(scale * value for value in square)) for square in find_faces(face)]
    wanted = own[0] if own else Square(shape[0] / 2, shape[1] / 2, USUAL_SHARE * min(shape))

    def read(path: PathLike) -> list[Array] | str:
        try:
            photo = opaque(as_image(read_image(path)))
        except (OSError, ValueError) as error:
            return str(error)
        if photo.shape[:2] == shape:
            return [photo]
        crops = [cut_out(photo, found, wanted, shape) for found in find_faces(photo)]
        return crops or ([photo] if max(photo.shape[:2]) <= 2 * max(shape) else f"{path}: no face found")

    paths, faces = image_files(folder), []
    for path, result in zip(paths, thread_map(read, paths), strict=True):
        if isinstance(result, str):
            skipped(result)
        else:
            faces += [(path.name, crop) for crop in result]
    return faces
