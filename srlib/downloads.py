"""Fetching and verifying the data sets. A folder appears only once every file in it has been checked."""

import shutil
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO
from urllib.parse import quote

import pooch
from tqdm import tqdm

from srlib.datasets import data_folder, digest, manifest
from srlib.storage import PathLike

_GITHUB = "https://raw.githubusercontent.com"
_SRCNN = f"{_GITHUB}/tegg89/SRCNN-Tensorflow/78be1a24697935fc39a3a8cf59a6632264afade7"
_BSDS = f"{_GITHUB}/BIDS/BSDS500/a04b7c6c3a9f0ace74bf205c72a43d32e1c72722/BSDS500/data/images"
SOURCES = {
    "t91": f"{_SRCNN}/Train",
    "set5": f"{_SRCNN}/Test/Set5",
    "set14": f"{_SRCNN}/Test/Set14",
    "bsds200": f"{_BSDS}/train",
    "b100": f"{_BSDS}/val",
    "pubfig83-aligned": f"{_GITHUB}/HWatanuki/Projeto_D3APL/166b44028952a008323209c4ee2525833d8c9a41"
    "/input/ifsp-d3apl-2023-face-recognition/train/train",
    "pubfig83": "https://vision.seas.harvard.edu/pubfig83/pubfig83.v1.tgz",
}


def _names(name: str, group: str) -> list[str]:
    return [str(PurePosixPath(group, file)) for file in manifest()[name][group]["files"].split()]


def is_whole(name: str, group: str, root: Path) -> bool:
    """Whether one folder of a data set ("." or a person) lies under `root` with the right contents."""
    paths = [root / file for file in _names(name, group)]
    return all(path.is_file() for path in paths) and digest(paths) == manifest()[name][group]["sha256"]


def fetch(name: str, *, people: Sequence[str] | None = None, archive: PathLike | None = None) -> Path:
    """Make a data set whole in the data folder, and return its path. Folders already whole are kept.

    `people` limits a face set to those named. `archive` is a tar or zip file to use in place of the network.
    """
    if name not in SOURCES:
        raise ValueError(f"unknown data set {name!r}: expected one of {', '.join(SOURCES)}")
    if unknown := set(people or []) - set(manifest()[name]):
        raise ValueError(f"{name} has no person named {', '.join(sorted(unknown))}")
    root = data_folder() / name
    missing = [group for group in people or manifest()[name] if not is_whole(name, group, root)]
    if not missing:
        return root
    root.parent.mkdir(parents=True, exist_ok=True)
    wanted = {file for group in missing for file in _names(name, group)}
    with (
        TemporaryDirectory(prefix=".fetching-", dir=root.parent) as scratch,
        tqdm(total=len(wanted), desc=name, unit="file", disable=None) as bar,
    ):
        staging = Path(scratch) / name
        if archive is None and SOURCES[name].endswith(".tgz"):
            archive = Path(scratch) / "archive"
            pooch.HTTPDownloader(progressbar=True)(SOURCES[name], archive, None)
        if archive is not None:
            _unpack(Path(archive), wanted, staging, bar)
        for group in missing:
            if archive is None:
                _download(SOURCES[name], _names(name, group), staging, bar)
            if not is_whole(name, group, staging):
                raise ValueError(
                    f"{PurePosixPath(name, group)} is incomplete or fails its checksum, and was not kept: "
                    "the source is damaged, or holds another data set or variant"
                )
            (root / group).mkdir(parents=True, exist_ok=True)
            for file in _names(name, group):
                (staging / file).replace(root / file)
    return root


def _download(base: str, files: list[str], staging: Path, bar: tqdm) -> None:
    (staging / files[0]).parent.mkdir(parents=True, exist_ok=True)
    get = pooch.HTTPDownloader()
    with ThreadPoolExecutor(4) as pool:
        for _ in pool.map(lambda file: get(f"{base}/{quote(file)}", staging / file, None), files):
            bar.update()


def _unpack(archive: Path, wanted: set[str], staging: Path, bar: tqdm) -> None:
    """Copy out the members whose paths end in a wanted name. No path from the archive is written to."""
    try:
        for member, source in _members(archive):
            parts = PurePosixPath(member).parts
            for file in wanted & {"/".join(parts[-2:]), parts[-1]}:
                (staging / file).parent.mkdir(parents=True, exist_ok=True)
                with (staging / file).open("wb") as target:
                    shutil.copyfileobj(source, target)
                bar.update()
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise ValueError(f"{archive} is truncated, or not a tar or zip archive") from error


def _members(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            yield from ((info.filename, zipped.open(info)) for info in zipped.infolist() if not info.is_dir())
    else:
        with tarfile.open(archive) as tarred:
            yield from ((info.name, file) for info in tarred if info.isfile() and (file := tarred.extractfile(info)))
