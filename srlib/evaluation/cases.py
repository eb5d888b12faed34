"""What is scored: the originals of a data set, their inputs, and the references of each face."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from srlib import datasets
from srlib.faces.candidates import Gallery
from srlib.files import read_image, write_image
from srlib.images import Array, as_image, crop_to_multiple, opaque, whole_scale
from srlib.resample import observe
from srlib.storage import PathLike, check_free

REFERENCES = {
    "same": "the person's other photographs",
    "strangers": "the next person's photographs",
    "mixed": "the photographs of the person and of the next three, unlabelled",
    "none": "none",
}
ReferenceFilter = Callable[[Array, Gallery], Sequence[int]]


@dataclass(frozen=True)
class Case:
    """One original. `group` is what the bootstrap resamples: the person, or else the image itself."""

    name: str
    group: str
    path: Path
    references: tuple[Path, ...] | None = None

    @property
    def file_name(self) -> str:
        """Its name in a folder of exported inputs, or of a user's outputs."""
        return Path(self.name).with_suffix(".png").as_posix()

    def original(self, scale: int) -> Array:
        """The image to be recovered."""
        return np.ascontiguousarray(crop_to_multiple(opaque(as_image(read_image(self.path))), scale))

    def gallery(self, run: str) -> Gallery:
        """The references, without the original or any exact copy of it."""
        everything, original = _read_gallery(self.references, run), opaque(as_image(read_image(self.path)))
        return everything.subset(i for i, each in enumerate(everything) if not np.array_equal(each, original))


@lru_cache(1)
def _read_gallery(paths: tuple[Path, ...], run: str) -> Gallery:
    """A worker keeps one person's gallery from face to face, but not from one run to the next."""
    return Gallery(map(read_image, paths))


def list_cases(data: str, faces: bool, split: str, references: str, every: int) -> list[Case]:
    """The cases of a data set or folder. See `evaluate` for the arguments."""
    if references not in REFERENCES:
        raise ValueError(f"unknown references {references!r}: expected one of {', '.join(REFERENCES)}")
    if every < 1:
        raise ValueError(f"expected every ≥ 1, got {every}")
    if not faces:
        if (split, references) != ("all", "same"):
            raise ValueError("split and references apply to faces only")
        return [Case(path.name, path.name, path.resolve()) for path in datasets.files(data)[::every]]
    people = datasets.people(data, split)
    if not people:
        raise ValueError(f"{data} has no people: expected a subfolder of pictures for each")
    if references == "strangers" and len(people) < 2:
        raise ValueError("strangers' references need at least two people")
    end = datasets.SAMPLE_GALLERY + 1 if split == "sample" else None
    paths = [[path.resolve() for path in datasets.files(data, person)[:end]] for person in people]
    offsets = {"same": [0], "strangers": [1], "mixed": range(min(4, len(people))), "none": []}[references]
    cases = []
    for place, person in enumerate(people):
        gallery = tuple(path for offset in offsets for path in paths[(place + offset) % len(people)])
        queries = paths[place][:1] if split == "sample" else paths[place][::every]
        cases += [Case(f"{person}/{path.name}", person, path, gallery) for path in queries]
    return cases


def task_of(data: PathLike, scale: int | None, faces: bool | None) -> tuple[int, bool]:
    """The scale, 4 for faces and 2 for photographs unless given, and whether these are faces."""
    faces = str(data) in datasets.FACE_SETS if faces is None else faces
    return whole_scale((4 if faces else 2) if scale is None else scale), faces


def check_distinct(cases: list[Case]) -> None:
    """Refuse originals, such as a.png and a.jpg, that would share a file in a folder of inputs or outputs."""
    seen: dict[str, str] = {}
    for case in cases:
        if seen.setdefault(case.file_name, case.name) != case.name:
            raise ValueError(f"{seen[case.file_name]} and {case.name} differ only in suffix: rename one")


def export_inputs(
    data: PathLike,
    folder: PathLike,
    scale: int | None = None,
    *,
    faces: bool | None = None,
    split: str = "all",
    every: int = 1,
) -> list[Path]:
    """Write the small inputs as PNG files. Enlarge them under the same names, and `evaluate` that folder."""
    scale, faces = task_of(data, scale, faces)
    cases = list_cases(str(data), faces, split, "same", every)
    check_distinct(cases)
    targets = [Path(folder) / case.file_name for case in cases]
    for target in targets:
        check_free(target, overwrite=False)
    for case, target in zip(cases, targets, strict=True):
        write_image(target, observe(case.original(scale), scale))
    return targets
