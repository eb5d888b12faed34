"""How the notebooks take a reader's pictures, and test their own text and a reader's answers.

A reader who changes a parameter gets a sentence, never a traceback. With SRLIB_STRICT=1, which is how the default
parameters and the solutions are tested, the same outcome is an error.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from srlib import datasets
from srlib._io.reading import read_image
from srlib._io.storage import PathLike
from srlib.hashing.backprojection import box_mean
from srlib.hashing.sampling import gradient_magnitude, sub_images
from srlib.images import Array, opaque, planes


def own_picture(path: PathLike, side: int) -> Array:
    """The `side`×`side` part of a picture with the most edges, grey or RGB. A smaller one is mirrored to fill it."""
    image = opaque(read_image(Path(path).expanduser()))
    if min(image.shape[:2]) < side:
        print(f"The picture is {image.shape[1]}×{image.shape[0]}, so it is mirrored to fill {side}×{side}.")
        missing = [(0, max(side - size, 0)) for size in image.shape[:2]]
        image = opaque(np.pad(planes(image), [*missing, (0, 0)], "symmetric"))
    centre = np.unravel_index(box_mean(gradient_magnitude(image), side // 2).argmax(), image.shape[:2])
    return sub_images(image, np.array([centre]), side)[0]


def training_photos(folder: PathLike | None) -> list[Path] | list[Array]:
    """The pictures of a folder, or of a data set such as "t91". None gives scikit-image's photographs."""
    if folder is None:
        return [datasets.photo(name) for name in datasets.TRAINING_PHOTOS]
    return datasets.files(str(Path(folder).expanduser()))


def _report(message: str) -> None:
    if os.environ.get("SRLIB_STRICT") == "1":
        raise AssertionError(message)
    print(message)


def claim(holds: object, text: str) -> None:
    """Test something that the notebook's text says, and tell the reader if it isn't so in this run."""
    if not holds:
        _report(f"The text describes the default parameters. In this run, it is not so that {text}.")


def agree(yours: ArrayLike, expected: ArrayLike, what: str, tolerance: float = 1e-4) -> None:
    """Raise an AssertionError that says how `yours` differs from `expected`, if it does."""
    if yours is None:
        raise AssertionError(f"{what} is None: is a `return` missing?")
    got, wanted = np.asarray(yours, float), np.asarray(expected, float)
    if got.shape != wanted.shape:
        raise AssertionError(f"{what} has shape {got.shape}, and should have {wanted.shape}")
    wrong = ~np.isclose(got, wanted, rtol=tolerance, atol=tolerance)
    if wrong.any():
        at = tuple(np.argwhere(wrong)[0].tolist())
        raise AssertionError(f"{what} is {got[at]:.4g}{f' at {list(at)}' * bool(at)}, and should be {wanted[at]:.4g}")


@contextmanager
def exercise() -> Iterator[None]:
    """Run an exercise's checks, and say whether they pass. Any other error in the reader's code keeps its traceback."""
    try:
        yield
    except NotImplementedError:
        _report("Not written yet.")
    except AssertionError as error:
        _report(f"Not yet: {error}.")
    else:
        print("Right.")
