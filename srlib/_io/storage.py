"""The one way that srlib writes a file, and the versioned archive that holds indexes and models."""

import io
import json
import os
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from srlib.images import Array

PathLike = str | os.PathLike[str]
FORMAT_VERSION = 2


def check_free(path: PathLike, overwrite: bool) -> None:
    """Refuse to replace a file unless asked."""
    if Path(path).is_dir():
        raise IsADirectoryError(f"{path} is a folder: expected a file name")
    if not overwrite and Path(path).exists():
        raise FileExistsError(f"{path} exists: choose another name, or ask to overwrite it")


class _CheckedFile(io.BufferedRandom):
    """A file that hides its descriptor. Encoders that get one write to it directly, and miss short writes."""

    def fileno(self) -> int:
        raise io.UnsupportedOperation("fileno")


@contextmanager
def atomic(path: PathLike, *, overwrite: bool = False) -> Iterator[io.BufferedRandom]:
    """Yield a binary file that becomes `path` only if the block finishes and every byte reaches the disk."""
    check_free(path, overwrite)
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with _CheckedFile(io.FileIO(str(scratch), "x+")) as file:
            yield file
            file.flush()
            os.fsync(file.raw.fileno())
        check_free(path, overwrite)
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        if error.errno:  # the system's own errors name the scratch file, or none
            error.filename = str(path)
        raise
    finally:
        if scratch.exists():
            scratch.unlink()


def write_text(path: PathLike, text: str, *, overwrite: bool = False) -> None:
    """Write a UTF-8 file through `atomic`."""
    with atomic(path, overwrite=overwrite) as file:
        file.write(text.encode())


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
    with atomic(path, overwrite=overwrite) as file:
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
    import platformdirs

    return Path(os.environ.get("SRLIB_CACHE") or platformdirs.user_cache_dir("srlib"))
