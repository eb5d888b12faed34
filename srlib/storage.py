"""Writing that loses nothing, and the versioned archive that holds indexes and models."""

import json
import os
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from srlib.images import Array

PathLike = str | os.PathLike[str]
FORMAT_VERSION = 1


def check_free(path: PathLike, overwrite: bool) -> None:
    """Refuse to replace a file unless asked."""
    if Path(path).is_dir():
        raise IsADirectoryError(f"{path} is a folder: expected a file name")
    if not overwrite and Path(path).exists():
        raise FileExistsError(f"{path} exists: choose another name, or ask to overwrite it")


@contextmanager
def atomic(path: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes."""
    path = Path(path)
    check_free(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        check_free(path, overwrite)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def save_archive(
    path: PathLike,
    kind: str,
    settings: Mapping[str, Any],
    arrays: Mapping[str, Any],
    *,
    overwrite: bool,
    compress: bool = False,
) -> None:
    """Write arrays and a JSON header as one .npz file."""
    header = json.dumps({"kind": kind, "version": FORMAT_VERSION, "settings": settings})
    with atomic(path, overwrite=overwrite) as scratch, scratch.open("wb") as file:
        (np.savez_compressed if compress else np.savez)(file, header=np.array(header), **arrays)


def load_archive(path: PathLike, kind: str) -> tuple[dict[str, Any], dict[str, Array]]:
    """Read what `save_archive` wrote. Never unpickles."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            arrays = dict(archive)
        header = json.loads(str(arrays.pop("header")))
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise ValueError(f"{path} is truncated, damaged or not an srlib {kind}") from error
    if header["kind"] != kind:
        raise ValueError(f"{path} holds an srlib {header['kind']}, where the method needs its {kind}")
    if header["version"] > FORMAT_VERSION:
        raise ValueError(f"{path} has format version {header['version']}: upgrade srlib to read it")
    return header["settings"], arrays


def cache_folder() -> Path:
    """Where srlib keeps what it can rebuild: SRLIB_CACHE, or the user's cache folder."""
    import pooch

    return Path(os.environ.get("SRLIB_CACHE") or pooch.os_cache("srlib"))
