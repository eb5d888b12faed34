"""What does the enlarging: a built-in method, a user's function, an ONNX file, or a folder of outputs."""

import ast
import glob
import os
import re
import runpy
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from traceback import walk_tb
from typing import Any

import numpy as np

import srlib
from srlib import hallucination, zooming
from srlib.datasets import digest
from srlib.evaluation.cases import Case, Run, of_other_scale, pixels, printable
from srlib.images import Array, luminance, planes
from srlib.metrics import Score

Method = str | Path | Callable[..., Array]
Methods = Method | Sequence[Method] | Mapping[str, Method]


@dataclass(frozen=True)
class Scorable:
    """A function, or a folder of outputs, with the digest of the files that it came from."""

    source: Path | Callable[..., Array]
    digest: str = ""
    ending: str = ""  # of the outputs' names, if they aren't named as srlib names them

    def __call__(self, case: Case, small: Array, *references: Any) -> Array:
        """The enlargement, in the input's colours."""
        if isinstance(self.source, Path):
            return _in_colour(pixels(self.source / _output_name(case, self.ending)), small, case.scale)
        if (result := self.source(small.copy(), *references, case.scale)) is None:
            raise ValueError("expected an image, got None: the function must return its result")
        return _in_colour(pixels(result), small, case.scale)


def outputs(case: Case, methods: Mapping[str, Scorable]) -> Iterator[tuple[str, Array, Score]]:
    """Each method's label, its result on one case, and the score of that."""
    small, original = case.pair()
    references = [] if case.references is None else [case.gallery(original)]
    for label, method in methods.items():
        try:
            result = method(case, small, *references)
            score = case.score(result, original)
        except ValueError as error:
            raise ValueError(f"{label} on {case.name}: {error}") from error
        yield label, result, score


def _in_colour(result: Array, small: Array, scale: int) -> Array:
    """Give luminance alone the colours of bicubic, so that the studio-range Y that is scored is the method's own."""
    if small.ndim == 2:
        return luminance(result)
    if result.shape != (len(small) * scale, small.shape[1] * scale):
        return result
    large = srlib.upscale(small, scale)
    y, seen = 255 * result, 255 * luminance(small)
    reduced = y.reshape(len(small), scale, -1, scale).mean(axis=(1, 3))
    studio = np.square(reduced - (16 + seen * 219 / 255)).sum() < np.square(reduced - seen).sum()
    grey = planes(np.floor((y - 16 if studio else y * 219 / 255) + 0.5).clip(0, 219) / 219)
    tint = large - planes(luminance(large))
    room = np.where(tint > 0, 1 - grey, grey) / np.abs(tint).clip(1e-6)  # clipping would move Y, so the tint fades
    return (grey + tint * room.min(axis=2, keepdims=True).clip(max=1)).clip(0, 1)


def labelled(methods: Methods) -> dict[str, Method]:
    """The methods by label. Bicubic comes first, whether asked for or not."""
    if not isinstance(methods, Mapping):
        listed = [methods] if isinstance(methods, str | Path) or callable(methods) else list(methods)
        methods = {label_of(method): method for method in listed}
        if len(methods) < len(listed):
            raise ValueError("two methods have one name: label them, as in LABEL=mine.py:net, or pass a dictionary")
    if methods.get("bicubic", "bicubic") != "bicubic":
        raise ValueError("the label 'bicubic' belongs to the baseline: choose another")
    return {"bicubic": "bicubic"} | {printable(label): method for label, method in methods.items()}


def _parse(method: str | Path) -> tuple[str, str, list[str]]:
    """The three parts of LABEL=SOURCE,NAME=VALUE,… A path that exists is taken as it stands."""
    source, *parameters = [str(method)] if Path(method).exists() else re.split(r", *(?=\w+=)", str(method))
    label, equals, rest = source.partition("=")
    is_label = equals and not Path(re.sub(r"(?<=\.py):[\w.]+$", "", source)).exists()
    return (label, rest, parameters) if is_label else ("", source, parameters)


def label_of(method: Method | Callable[..., object]) -> str:
    """A method's name in tables."""
    if callable(method):
        return getattr(getattr(method, "func", method), "__name__", type(method).__name__)
    label, source, parameters = _parse(method)
    name = Path(re.sub(r"[-_]?[xX]?\{scale\}x?", "", source)).name.rpartition(":")[2].removesuffix(".onnx") or source
    return label or name + f" ({', '.join(parameters)})" * bool(parameters)


def resolve(method: Method, run: Run, token: str) -> Scorable:
    """Check a method, and make it ready for a run. Each process loads a user's file once for each `token`."""
    if callable(method):
        return Scorable(method)
    _, source, parameters = _parse(str(method).replace("{scale}", str(run.scale)))
    options: dict[str, Any] = dict(each.split("=", 1) for each in parameters)
    for key, value in options.items():
        with suppress(ValueError, SyntaxError):  # what isn't a Python literal is a string
            options[key] = ast.literal_eval(value)
    if source in (built_in := (hallucination if run.faces else zooming).METHODS):
        return Scorable(partial(_built_in, run.faces, source, options))
    if Path(source).is_dir() and not options:
        return _folder(run, source)
    file, name = (source, "") if source.endswith(".onnx") else source.rpartition(":")[::2]
    if not file.endswith((".py", ".onnx")):
        choices = f"{', '.join(built_in)}, a folder, FILE.py:FUNCTION or FILE.onnx, and then any ,NAME=VALUE"
        raise ValueError(f"unknown method {str(method)!r}: expected {choices}")
    method = _FromFile(Path(file).absolute(), name, options, token)
    content = digest([Path(file)])
    method.load()
    return Scorable(method, f"{content}{name}{''.join(parameters)}")


def _output_name(case: Case, ending: str) -> str:
    return re.sub(r"(?i)([-_](hr|gt))?\.png$", "", case.file_name) + ending if ending else case.file_name


def _folder(run: Run, source: str) -> Scorable:
    """Outputs named as the exported inputs are, or else with one ending for all, as in babyx2_SwinIR.png."""
    expected = run.files(source, writing=False)
    place, endings = expected[0].parents[run.faces], [""]
    if missing := [path for path in expected if not path.is_file()]:
        stem = Path(_output_name(run.cases[0], ".png")).stem
        endings = [x.name.removeprefix(stem) for x in expected[0].parent.glob(f"{glob.escape(stem)}?*")]
        endings = [x for x in endings if all((place / _output_name(case, x)).is_file() for case in run.cases)]
        endings = sorted(x for x in endings if not of_other_scale(Path(f"a{x}").stem, run.scale))
    if not endings:
        raise FileNotFoundError(f"{len(missing)} of {len(expected)} outputs are missing, first {missing[0]}")
    if len(endings) > 1:
        raise ValueError(f"{source} has outputs that end in {' and in '.join(endings)}: give each kind its own folder")
    return Scorable(place, digest(place / _output_name(case, endings[0]) for case in run.cases), endings[0])


def _built_in(faces: bool, name: str, options: dict[str, Any], *arguments: Any) -> Array:
    try:
        return (srlib.hallucinate if faces else srlib.zoom)(*arguments, method=name, **options)  # type: ignore[operator]
    except TypeError as error:
        raise ValueError(f"the parameters {options} don't suit it: {error}") from error


@lru_cache(1)
def _loaded(token: str) -> dict[Path, dict[str, Any]]:
    return {}


@dataclass(frozen=True)
class _FromFile:
    """A function that travels to the workers by name, so that nothing in its file has to be pickled."""

    file: Path
    name: str
    options: dict[str, Any]
    token: str

    def load(self) -> Callable[..., Array]:
        if self.file not in (files := _loaded(self.token)):
            with self.running():
                files[self.file] = _run_file(self.file) if self.file.suffix == ".py" else {"": _network(self.file)}
        first, *rest = self.name.split(".", 1)
        with suppress(KeyError, AttributeError):
            found = files[self.file][first]
            if callable(function := attrgetter(*rest)(found) if rest else found):
                return function
        raise ValueError(f"{self.file.name} defines no function {self.name!r}")

    def __call__(self, *arguments: Any) -> Array:
        function = self.load()
        with self.running():
            return np.asarray(result) if (result := function(*arguments, **self.options)) is not None else result

    @contextmanager
    def running(self) -> Iterator[None]:
        """Let a user's code import its neighbours, and report what goes wrong in it by their file and line."""
        sys.path.insert(0, folder := str(self.file.parent))
        try:
            yield
        except (Exception, SystemExit) as error:
            frames = walk_tb(error.__traceback__)
            lines = [f", line {n}" for frame, n in frames if frame.f_globals.get("__file__") == str(self.file)]
            raise ValueError(f"{self.file.name}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from error
        finally:
            sys.path.remove(folder)


def _run_file(file: Path) -> dict[str, Any]:
    """The names that a file defines. Its neighbours are then forgotten: another method may have its own model.py."""
    own = {each.name.removesuffix(".py") for each in file.parent.iterdir() if each.is_dir() or each.suffix == ".py"}
    own -= set(sys.modules)
    names = runpy.run_path(str(file))
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in own and str(file.parent / name.partition(".")[0]) in repr(module):
            del sys.modules[name]
    return names


def _network(file: Path) -> Callable[..., Array]:
    """An ONNX network from one picture to one picture, with its channels first or last."""
    if not find_spec("onnxruntime"):
        raise ImportError("an ONNX file needs srlib's onnx extra: pip install onnxruntime")
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", 0))  # joblib shares out the cores by this
    settings.log_severity_level = 4
    session = onnxruntime.InferenceSession(file, settings)
    port, *others = session.get_inputs()
    if others or len(port.shape) != 4:
        raise ValueError("expected a network with one input, a batch of pictures: call any other from a FILE.py")
    axis = 3 if port.shape[3] in (1, 3) and port.shape[1] not in (1, 3) else 1
    kind = {"tensor(float16)": np.float16, "tensor(double)": np.float64}.get(port.type, np.float32)

    def forward(image: Array, peak: float) -> Array:
        if port.shape[axis] == 1 and image.ndim == 3:
            image = (16 + 219 * luminance(image)) / 255
        image = planes(image).repeat(3 if port.shape[axis] != 1 and image.ndim == 2 else 1, axis=2)
        batch = np.moveaxis(image[None] * peak, 3, axis).astype(kind, order="C")
        return np.moveaxis(session.run(None, {port.name: batch})[0], axis, 3)[0] / peak

    def enlarge(small: Array, *rest: Any, peak: float = 1) -> Array:
        result, scale = forward(small, peak), rest[-1]
        same_size = scale > 1 and result.shape[:2] == small.shape[:2]  # SRCNN and VDSR refine a bicubic enlargement
        return forward(srlib.upscale(small, scale), peak) if same_size else result

    return enlarge
