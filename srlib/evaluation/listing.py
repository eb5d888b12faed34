"""From what a user names to the runs: data sets, folders, arrays, and pairs of input and original."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from srlib import datasets, metrics
from srlib._io.reading import image_files, read_image
from srlib._io.storage import PathLike
from srlib._io.writing import write_image
from srlib._kernels.threads import thread_map
from srlib.degradations import Degrade, chain
from srlib.evaluation.cases import (
    REFERENCES,
    Case,
    Picture,
    ReferenceFilter,
    Run,
    check_targets,
    of_other_scale,
    pixels,
    printable,
)
from srlib.images import Array
from srlib.resample import observe

Data = PathLike | Array | Iterable[Any] | Mapping[str, Any]
_HIGH, _LOW = r"(?<![a-z])(hr|gt|hq|high)(mod\d+)?(?![a-z])", r"(?<![a-z])(lr(bic)?|lq|low)(?![a-wyz])|x[2-8]$"


def list_runs(
    data: Data,
    scale: int | Sequence[int] | None = None,
    *,
    faces: bool | None = None,
    split: str = "all",
    references: str = "same",
    keep_references: ReferenceFilter | None = None,
    degrade: str | Degrade = observe,
    inputs: PathLike | Sequence[PathLike] | None = None,
    every: int = 1,
) -> list[Run]:
    """Each data set at each scale. See `evaluate` for the arguments."""
    if references not in REFERENCES:
        raise ValueError(f"unknown references {references!r}: expected one of {', '.join(REFERENCES)}")
    if every < 1:
        raise ValueError(f"expected every ≥ 1, got {every}")
    scales = [] if scale is None else list(dict.fromkeys(np.ravel(scale).tolist()))
    if wrong := [each for each in scales if each not in range(1, 9)]:
        raise ValueError(f"expected a whole scale from 1 to 8, got {wrong[0]!r}")
    sets, make = _data_sets(data), chain(degrade) if isinstance(degrade, str) else degrade
    folders: Sequence[Any] = [inputs] if isinstance(inputs, str | os.PathLike) else inputs or [None] * len(sets)
    if len(folders) != len(sets):
        raise ValueError(f"expected a folder of inputs for each of the {len(sets)} data sets, got {len(folders)}")
    runs, alone = [], len(sets) == 1 and len(scales) < 2
    size_of = cache(_size)  # a file is read once, whatever the number of scales
    for (label, source), folder in zip(sets.items(), folders, strict=True):
        named = isinstance(source, str)
        of_faces = named and source in datasets.FACE_SETS if faces is None else faces
        if of_faces and (folder or not named):
            raise ValueError("faces come in a folder with a subfolder for each person, and srlib makes their inputs")
        if not of_faces and (split, references) != ("all", "same"):
            raise ValueError("split and references apply to faces only")
        for each in map(int, scales or [4 if of_faces else 2]):
            lister = _Lister(each, make, size_of, every, margin=0 if of_faces else each)
            cases = (
                lister.faces(source, split, references, keep_references) if of_faces else lister.photos(source, folder)
            )
            if not cases:
                raise ValueError(f"no picture of {label} can be scored at ×{each}: {'; '.join(lister.skipped[:3])}")
            if each == 1 and cases[0].low is observe:
                raise ValueError('at scale 1 the input would be the original: give a degradation, such as "noise 15"')
            usual = cases[0].low is observe and (split, references, keep_references, every) == ("all", "same", None, 1)
            standard = named and source in datasets.manifest() and usual and not lister.skipped
            runs.append(Run(label, each, cases, lister.skipped, split, references, standard, alone))
    return runs


def _data_sets(data: Any) -> dict[str, Any]:
    """By label: a name or a folder as a string, or else a dictionary of pictures or of (low, high) pairs."""
    if isinstance(data, str | os.PathLike) or (hasattr(data, "ndim") and data.ndim < 4):
        data = [data]
    if isinstance(data, tuple) and len(data) == 2 and all(hasattr(each, "ndim") for each in data):
        data = [data]  # one pair
    items: dict[Any, Any] = dict(data) if isinstance(data, Mapping) else dict(enumerate(data))
    if not items:
        raise ValueError("expected a data set, a folder or pictures, got nothing")
    names = list(dict.fromkeys(str(each) for each in items.values() if isinstance(each, str | os.PathLike)))
    is_file = {name: Path(name).is_file() for name in names}
    if len(set(is_file.values())) > 1:
        raise ValueError(f"{min(names, key=is_file.__getitem__)} is not a file: expected data sets, or else pictures")
    if names and not any(is_file.values()):
        folders = [Path(name).resolve() for name in names]  # Set5/HR is called Set5
        labels = [(each.parent if re.fullmatch(_HIGH, each.name.lower()) else each).name for each in folders]
        labels = list(items) if isinstance(data, Mapping) else labels if len(set(labels)) == len(names) else names
        return {printable(str(label)): name for label, name in zip(labels, names, strict=True)}
    if names and not isinstance(data, Mapping):
        items = {Path(name).name: name for name in names}
        if len(items) < len(names):
            raise ValueError("two of the pictures have one name: rename one, or give their folders")
    return {"pictures": {printable(str(name)): item for name, item in items.items()}}


def _size(picture: Picture) -> tuple[int, ...] | str:
    """Columns and rows, or why the picture can't be read."""
    try:
        return (read_image(picture) if isinstance(picture, Path) else pixels(picture)).shape[1::-1]
    except (OSError, ValueError) as error:
        return str(error)


def _pinned(picture: Any) -> Any:
    return picture.absolute() if isinstance(picture, Path) else picture


def _key(path: Path) -> str:
    """What a file's name shares with its partner's: "a" for a_HR.png, a_LR.png and ax2.png."""
    return re.sub(r"[-_. ]+", " ", re.sub(f"{_HIGH}|{_LOW}", "", path.stem.lower())).strip()


@dataclass
class _Lister:
    """Lists the cases of one run, and notes the pictures that it has to leave out."""

    scale: int
    degrade: Degrade
    size_of_file: Callable[[Path], tuple[int, ...] | str]
    every: int
    margin: int
    skipped: list[str] = field(default_factory=list)

    def size(self, picture: Picture) -> Any:
        return self.size_of_file(picture) if isinstance(picture, Path) else _size(picture)

    def describe(self, picture: Picture) -> str:
        size = self.size(picture)
        return size if isinstance(size, str) else f"{size[0]}×{size[1]} in {getattr(picture, 'name', 'an array')}"

    def usable(self, pictures: dict[Any, Picture]) -> list[Any]:
        least, names = -(-(metrics.SSIM_SIDE + 2 * self.margin) // self.scale) * self.scale, []
        for (name, picture), size in zip(pictures.items(), thread_map(self.size, pictures.values()), strict=True):
            where = picture if isinstance(picture, Path) else f"picture {name}"
            if isinstance(size, str):
                self.skipped.append(printable(size if isinstance(picture, Path) else f"{where}: {size}"))
            elif min(size) < least:
                fault = f"{where}: {size[0]}×{size[1]} is too small to score; it takes {least}×{least}"
                self.skipped.append(printable(fault))
            else:
                names.append(name)
        return names

    def faces(self, data: str, split: str, references: str, keep: ReferenceFilter | None) -> list[Case]:
        people = datasets.people(data, split)
        if not people:
            raise ValueError(f"{data} has no people: expected a subfolder of pictures for each")
        if references == "strangers" and len(people) < 2:
            raise ValueError("strangers' references need at least two people")
        end = datasets.SAMPLE_GALLERY + 1 if split == "sample" else None
        paths = [self.usable({p.absolute(): p for p in datasets.files(data, person)[:end]}) for person in people]
        offsets = {"same": [0], "strangers": [1], "mixed": range(min(4, len(people))), "none": []}[references]
        cases = []
        for place, person in enumerate(people):
            gallery = tuple(path for offset in offsets for path in paths[(place + offset) % len(people)])
            for path in paths[place][:1] if split == "sample" else paths[place][:: self.every]:
                name = printable(f"{person}/{path.name}")
                cases.append(Case(name, printable(person), self.scale, path, self.degrade, gallery, keep))
        return cases

    def photos(self, data: str | dict[str, Any], inputs: PathLike | None) -> list[Case]:
        found = self.in_folder(data, inputs) if isinstance(data, str) else self.given(data, inputs)
        found, paired = dict(list(found.items())[:: self.every]), inputs or any(lows for _, lows in found.values())
        if paired and self.degrade is not observe:
            raise ValueError("these pictures come with their inputs, so no degradation applies")
        cases = []
        for name in self.usable({name: high for name, (high, _) in found.items()}):
            high, lows = found[name]
            wanted = tuple(side // self.scale for side in self.size(high)) if paired else ()
            fitting = [low for low in lows if self.size(low) == wanted]
            if len(fitting) > 1:
                raise ValueError(f"{fitting[0]} and {fitting[1]} could both be the input of {name}: keep one")
            if paired and not fitting:
                got = ", ".join(map(self.describe, lows)) or "none"
                fault = f"{name}: expected an input of {wanted[0]}×{wanted[1]}, got {got}"
                self.skipped.append(printable(fault))
            else:
                cases.append(Case(name, name, self.scale, _pinned(high), _pinned([*fitting, self.degrade][0])))
        return cases

    def given(self, items: dict[str, Any], inputs: PathLike | None) -> dict[str, tuple[Picture, list[Picture]]]:
        if inputs:
            raise ValueError("a folder of inputs goes with a folder of originals")
        found = {}
        for name, item in items.items():
            both = item if isinstance(item, tuple | list) and len(item) == 2 else [item]
            *lows, high = (Path(x) if isinstance(x, str | os.PathLike) else np.asarray(x) for x in both)
            found[name] = high, lows
        return found

    def in_folder(self, data: str, inputs: PathLike | None) -> dict[str, tuple[Picture, list[Picture]]]:
        """Each original, with the files that are named as its input, beside it or anywhere in `inputs`."""
        files, lows = datasets.files(data), dict[str, list[Picture]]()
        marked = {p for p in files if re.search(_LOW, p.stem.lower()) and not re.search(_HIGH, p.stem.lower())}
        highs = {path.resolve() for path in files if path not in marked}
        for path in image_files(inputs, recursive=True) if inputs else sorted(marked):
            if path.resolve() not in highs:
                lows.setdefault(_key(path), []).append(path)
        if not any(_key(path) in lows for path in files if path not in marked):
            return {printable(path.name): (path, []) for path in files}
        files = [path for path in files if path not in marked and not of_other_scale(path.stem, self.scale)]
        return {printable(path.name): (path, lows.get(_key(path), [])) for path in files}


def export_inputs(
    data: Data,
    folder: PathLike,
    scale: int | Sequence[int] | None = None,
    *,
    overwrite: bool = False,
    skipped: Callable[[str], object] = print,
    **which: Any,
) -> list[Path]:
    """Write the inputs as PNG files. Enlarge them under the same names, and `evaluate` that folder.

    `which` takes `evaluate`'s `faces`, `split`, `degrade` and `every`. Several runs go to subfolders, as in set5/x2.
    """
    runs = list_runs(data, scale, **which)
    targets = [pair for run in runs for pair in zip(run.files(folder), run.cases, strict=True)]
    check_targets([target for target, _ in targets], runs, overwrite)
    for reason in dict.fromkeys(reason for run in runs for reason in run.skipped):
        skipped(reason)
    for target, case in targets:
        write_image(target, case.pair()[0], overwrite=overwrite)
    return [target for target, _ in targets]
