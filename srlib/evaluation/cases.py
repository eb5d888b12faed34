"""What is scored: a `Run` is one data set at one scale, and a `Case` is one of its originals with its input."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from srlib import metrics
from srlib._io.reading import read_image
from srlib._io.storage import PathLike, check_free
from srlib.degradations import Chain, Degrade
from srlib.faces.candidates import Gallery
from srlib.images import Array, as_image, crop_to_multiple, opaque, planes
from srlib.resample import observe

REFERENCES = {
    "same": "the person's other photographs",
    "strangers": "the next person's photographs",
    "mixed": "the photographs of the person and of the next three, unlabelled",
    "none": "none",
}
ReferenceFilter = Callable[[Array, Gallery], Sequence[int]]
Picture = Path | Array


def printable(name: str) -> str:
    """A name with escapes for its control characters, and for the bytes of a file name that isn't UTF-8."""
    return re.sub("[\0-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1].replace("udc", "x"), name)


def file_safe(label: str) -> str:
    """A label as the name of one file or folder."""
    return re.sub(r'^\.|[/\\:*?"<>|]', "_", label)


def of_other_scale(name: str, scale: int) -> bool:
    """Whether a file's name says so, as img_001_SRF_3_HR and babyx3_out do at ×2."""
    return bool(re.search(rf"(srf_|x)(?!{scale})[2-8](?![a-z\d])", name.lower()))


def pixels(picture: Picture) -> Array:
    """Its grey or RGB part, as floats."""
    return opaque(as_image(read_image(picture) if isinstance(picture, Path) else picture))


@dataclass(frozen=True, eq=False)
class Case:
    """One original. `group` is what the bootstrap resamples: the person, or else the image itself."""

    name: str
    group: str
    scale: int
    high: Picture
    low: Picture | Degrade  # the input, or what makes it
    references: tuple[Path, ...] | None = None
    keep: ReferenceFilter | None = None

    @property
    def file_name(self) -> str:
        """Its name in a folder of inputs or outputs."""
        if not isinstance(self.high, Path):
            return f"{file_safe(self.name)}.png"
        return f"{self.high.parent.name}/" * (self.references is not None) + f"{self.high.stem}.png"

    def pair(self) -> tuple[Array, Array]:
        """The input, and the image to be recovered from it."""
        original = np.array(crop_to_multiple(pixels(self.high), self.scale))
        small = self.low(original, self.scale) if callable(self.low) else pixels(self.low)
        if original.ndim != np.ndim(small) and not callable(self.low):  # one of the two files stores grey as RGB
            small, original = (each if each.ndim == 3 else planes(each).repeat(3, 2) for each in (small, original))
        return small, original

    def gallery(self, original: Array) -> Gallery:
        """The references, without the original or any exact copy of it."""
        files = tuple((path, path.stat().st_ctime_ns, path.stat().st_mtime_ns) for path in self.references or ())
        everything, whole = _read_gallery(files), pixels(self.high)
        others = everything.subset(i for i, each in enumerate(everything) if not np.array_equal(each, whole))
        return others.subset(self.keep(original, others)) if self.keep else others

    def score(self, result: Array, original: Array) -> metrics.Score:
        """By the protocol for photographs, or that for faces."""
        faces = self.references is not None
        return metrics.face_score(result, original) if faces else metrics.zoom_score(result, original, self.scale)


@lru_cache(1)
def _read_gallery(files: tuple[tuple[Path, int, int], ...]) -> Gallery:
    """A worker keeps one person's gallery for as long as its files stay the same."""
    return Gallery(read_image(path) for path, *_ in files)


@dataclass(eq=False)
class Run:
    """One data set at one scale. `skipped` says why each picture that isn't among the cases was left out."""

    data: str
    scale: int
    cases: list[Case]
    skipped: list[str]
    split: str
    references: str
    standard: bool  # all of a named data set, with the usual inputs, so that published scores compare
    alone: bool  # the only run of its call
    methods: dict[str, Any] = field(default_factory=dict)  # by label, as `methods.resolve` makes them

    @property
    def name(self) -> str:
        """Its name among several, such as "set5 x2"."""
        return f"{self.data} x{self.scale}"

    @property
    def faces(self) -> bool:
        """Whether its methods get references."""
        return self.cases[0].references is not None

    @property
    def inputs(self) -> str:
        """How the inputs came about, in words."""
        low = self.cases[0].low
        if isinstance(low, Chain):
            return f"by {low.describe(self.scale)}"
        if callable(low):
            return "by MATLAB-style bicubic, 8 bits" if low is observe else "by a custom degradation"
        return "as supplied"

    def files(self, folder: PathLike, writing: bool = True) -> list[Path]:
        """Each case's file in a folder of inputs or outputs, where one run of several has a subfolder: set5/x2."""
        place = Path(folder, file_safe(self.data), f"x{self.scale}")
        place = place if place.is_dir() or (writing and not self.alone) else Path(folder)
        seen: dict[str, str] = {}
        for case in self.cases:
            if seen.setdefault(case.file_name, case.name) != case.name:
                raise ValueError(f"{seen[case.file_name]} and {case.name} would share {case.file_name}: rename one")
        return [place.absolute() / name for name in seen]


def protocol(runs: Sequence[Run], brief: bool = False) -> str:
    """How these runs were scored: a sentence for each group that was scored alike. `brief` omits the intervals."""
    groups: dict[tuple[str, bool], list[Run]] = {}
    for run in runs:
        groups.setdefault((run.inputs, run.faces), []).append(run)
    sentences = []
    for (inputs, faces), alike in groups.items():
        sets, scales = [], list(dict.fromkeys(run.scale for run in alike))
        for run in alike:
            count, people = len(run.cases), len({case.group for case in run.cases})
            size = (
                f" ({run.split}), {count} faces of {people} people" if faces else f", {count} image{'s'[: count - 1]}"
            )
            sets.append(run.data + size + f" ({len(run.skipped)} more left out)" * bool(run.skipped))
        shaved = metrics.protocol(scales[0]) if len(scales) == 1 else "studio-range Y, n pixels shaved at ×n"
        references = f"references: {REFERENCES[run.references]}{', filtered' * bool(run.cases[0].keep)};\n" * faces
        sentences.append(
            f"Protocol: {', and '.join(dict.fromkeys(sets))}, {' and '.join(f'×{scale}' for scale in scales)}; "
            f"inputs {inputs};\n{references}PSNR and SSIM on {metrics.protocol() if faces else shaved}"
            + ("." if brief else f"; intervals resample {'people' if faces else 'images'}.")
        )
    return "\n".join(sentences)


def check_targets(targets: Iterable[Path], runs: list[Run], overwrite: bool) -> None:
    """Refuse to write a file twice, over a picture that is being scored, or over any other unless asked."""
    taken = {x.resolve() for run in runs for case in run.cases for x in (case.high, case.low) if isinstance(x, Path)}
    for target in targets:
        if target.resolve() in taken:
            raise ValueError(f"{target} is a picture to be scored, or another output: choose another name")
        check_free(target, overwrite)
        taken.add(target.resolve())
