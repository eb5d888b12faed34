"""What does the enlarging: a built-in method, a user's function, or a folder of a user's outputs."""

import runpy
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from traceback import walk_tb
from typing import Any

import srlib
from srlib import hallucination, zooming
from srlib.datasets import digest
from srlib.evaluation.cases import Case, check_distinct
from srlib.evaluation.results import printable
from srlib.images import Array

Method = str | Path | Callable[..., Array]
Methods = Method | Sequence[Method] | Mapping[str, Method]


@dataclass(frozen=True)
class Scorable:
    """A method ready to run, and the digest of its file or folder, if it has one."""

    source: Path | Callable[..., Array]
    digest: str = ""

    def __call__(self, case: Case, *arguments: Any) -> Array:
        if isinstance(self.source, Path):
            return srlib.read_image(self.source / case.file_name)
        return self.source(*arguments)


@contextmanager
def resolve(methods: Methods, cases: list[Case], faces: bool) -> Iterator[dict[str, Scorable]]:
    """Label and check each method, for the length of a run. Bicubic comes first, whether asked for or not."""
    if not isinstance(methods, Mapping):
        listed = [methods] if isinstance(methods, str | Path) or callable(methods) else list(methods)
        methods = {label_of(method): method for method in listed}
        if len(methods) < len(listed):
            raise ValueError("two methods have one name: pass a dictionary from label to method")
    if methods.get("bicubic", "bicubic") != "bicubic":
        raise ValueError("the label 'bicubic' belongs to the baseline: choose another")
    import_path, methods = list(sys.path), {"bicubic": "bicubic", **methods}
    try:
        yield {printable(label): _resolve(method, cases, faces) for label, method in methods.items()}
    finally:
        sys.path[:] = import_path


def label_of(method: str | Path | Callable[..., object]) -> str:
    """A method's name in tables."""
    if callable(method):
        return getattr(getattr(method, "func", method), "__name__", type(method).__name__)
    return Path(method).name.rpartition(":")[2] or str(method)


def _resolve(method: Method, cases: list[Case], faces: bool) -> Scorable:
    built_in = (hallucination if faces else zooming).METHODS
    if callable(method):
        return Scorable(method)
    if method in built_in:
        return Scorable(partial(srlib.hallucinate if faces else srlib.zoom, method=str(method)))
    if Path(method).is_dir():
        check_distinct(cases)
        outputs = [Path(method) / case.file_name for case in cases]
        if missing := [path for path in outputs if not path.is_file()]:
            raise FileNotFoundError(f"{len(missing)} of {len(outputs)} outputs are missing, first {missing[0]}")
        return Scorable(Path(method).resolve(), digest(outputs))
    file, _, name = str(method).rpartition(":")
    if not file.endswith(".py"):
        raise ValueError(
            f"unknown method {str(method)!r}: expected {', '.join(built_in)}, a folder, or FILE.py:FUNCTION"
        )
    sys.path.append(str(Path(file).resolve().parent))  # the file may import its neighbours, until `resolve` ends
    function = _call_into(file, runpy.run_path, file).get(name)
    if not callable(function):
        raise ValueError(f"{file} defines no function {name!r}")
    return Scorable(partial(_call_into, file, function), digest([Path(file)]) + name)


def _call_into(file: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Run a user's code, and report what goes wrong in it by their file and line."""
    try:
        return function(*arguments)
    except Exception as error:
        lines = [f", line {n}" for frame, n in walk_tb(error.__traceback__) if frame.f_globals.get("__file__") == file]
        raise ValueError(f"{file}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from error
