"""What is scored: the originals of a data set, their inputs, and the references of each face."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from srlib import datasets
from srlib._io.reading import read_image
from srlib._io.storage import PathLike, check_free
from srlib._io.writing import write_image
from srlib._kernels.threads import thread_map
from srlib.evaluation.results import printable
from srlib.faces.candidates import Gallery
from srlib.images import Array, as_image, crop_to_multiple, opaque, whole_scale
from srlib.metrics import SSIM_SIDE
from srlib.resample import observe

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
        folder = "" if self.references is None else f"{self.path.parent.name}/"
        return f"{folder}{self.path.stem}.png"

    def original(self, scale: int) -> Array:
        """The image to be recovered."""
        return np.ascontiguousarray(crop_to_multiple(opaque(as_image(read_image(self.path))), scale))

    def gallery(self) -> Gallery:
        """The references, without the original or any exact copy of it."""
        files = tuple((path, path.stat().st_ctime_ns, path.stat().st_mtime_ns) for path in self.references or ())
        everything, original = _read_gallery(files), opaque(as_image(read_image(self.path)))
        return everything.subset(i for i, each in enumerate(everything) if not np.array_equal(each, original))


@lru_cache(1)
def _read_gallery(files: tuple[tuple[Path, int, int], ...]) -> Gallery:
    """A worker keeps one person's gallery for as long as its files stay the same."""
    return Gallery(read_image(path) for path, *_ in files)


def list_cases(
    data: str, scale: int, faces: bool, split: str, references: str, every: int
) -> tuple[list[Case], list[str]]:
    """The cases of a data set or folder, and why each other picture was left out. See `evaluate` for the arguments."""
    if references not in REFERENCES:
        raise ValueError(f"unknown references {references!r}: expected one of {', '.join(REFERENCES)}")
    if every < 1:
        raise ValueError(f"expected every ≥ 1, got {every}")
    least, skipped = -(-(SSIM_SIDE + 2 * scale * (not faces)) // scale) * scale, list[str]()

    def usable(paths: list[Path]) -> list[Path]:
        faults = thread_map(lambda path: _fault(path, least), paths)
        skipped.extend(printable(fault) for fault in faults if fault)
        return [path.absolute() for path, fault in zip(paths, faults, strict=True) if not fault]

    if not faces:
        if (split, references) != ("all", "same"):
            raise ValueError("split and references apply to faces only")
        _refuse_pairs(photos := datasets.files(data))
        photos = usable(photos[::every])
        return _some([Case(printable(path.name), printable(path.name), path) for path in photos], skipped)
    people = datasets.people(data, split)
    if not people:
        raise ValueError(f"{data} has no people: expected a subfolder of pictures for each")
    if references == "strangers" and len(people) < 2:
        raise ValueError("strangers' references need at least two people")
    end = datasets.SAMPLE_GALLERY + 1 if split == "sample" else None
    paths = [usable(datasets.files(data, person)[:end]) for person in people]
    offsets = {"same": [0], "strangers": [1], "mixed": range(min(4, len(people))), "none": []}[references]
    cases = []
    for place, person in enumerate(people):
        gallery = tuple(path for offset in offsets for path in paths[(place + offset) % len(people)])
        queries = paths[place][:1] if split == "sample" else paths[place][::every]
        cases += [Case(printable(f"{person}/{path.name}"), printable(person), path, gallery) for path in queries]
    return _some(cases, skipped)


def _fault(path: Path, least: int) -> str:
    try:
        rows, columns = read_image(path).shape[:2]
    except (OSError, ValueError) as error:
        return str(error)
    return f"{path}: {columns}×{rows} is too small to score; it takes {least}×{least}" * (min(rows, columns) < least)


def _some(cases: list[Case], skipped: list[str]) -> tuple[list[Case], list[str]]:
    if not cases:
        raise ValueError(f"no picture can be scored: {skipped[0]}")
    return cases, skipped


def _refuse_pairs(paths: list[Path]) -> None:
    """Refuse a folder that holds low-resolution copies, such as a_LR.png or ax2.png, beside the originals."""
    marks = re.compile(r"(?<![a-z])(hr|lr|gt|hq|lq|high|low)(?![a-z])|x[2-8]$")
    seen: dict[str, Path] = {}
    for path in paths:
        other = seen.setdefault(re.sub(r"[-_. ]+", " ", marks.sub("", path.stem.lower())).strip(), path)
        if other.stem.lower() != path.stem.lower() and any(marks.search(each.stem.lower()) for each in (other, path)):
            raise ValueError(
                f"{other.name} and {path.name} look like an original and its reduced copy: "
                "keep only the originals in the folder, as srlib makes the inputs from them"
            )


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
    skipped: Callable[[str], object] = print,
) -> list[Path]:
    """Write the small inputs as PNG files. Enlarge them under the same names, and `evaluate` that folder."""
    scale, faces = task_of(data, scale, faces)
    cases, left_out = list_cases(str(data), scale, faces, split, "same", every)
    for reason in left_out:
        skipped(reason)
    check_distinct(cases)
    targets = [Path(folder) / case.file_name for case in cases]
    for target in targets:
        check_free(target, overwrite=False)
    for case, target in zip(cases, targets, strict=True):
        write_image(target, observe(case.original(scale), scale))
    return targets
