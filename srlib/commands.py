"""What the `srlib` commands do."""

import io
import sys
import warnings
from argparse import Namespace
from pathlib import Path

from numba.core import event

import srlib
from srlib._io.reading import image_files, read_image
from srlib._io.storage import check_free
from srlib._io.writing import FORMATS, as_stored, output_format, write_image
from srlib.images import Array
from srlib.resample import scaled_shape
from srlib.sheets import can_draw, contact_sheet, sheet_shape

_MISTAKES = (OSError, ValueError, MemoryError)


def say(message: object) -> None:
    """One line on standard error."""
    if isinstance(message, OSError) and message.strerror and message.filename:
        message = f"{message.filename}: {message.strerror}"
    print("srlib:", *(str(message) or "not enough memory").splitlines(), file=sys.stderr)


class _CompileNotice(event.Listener):
    """Explains the pause of a first run."""

    told = False

    def on_start(self, _: object) -> None:
        if not self.told:
            self.told = True
            say("compiling for this processor; this happens once, and takes up to half a minute")

    def on_end(self, _: object) -> None:
        pass


def run(arguments: Namespace) -> int:
    """Dispatch, and turn a user's mistake into one line and a status of 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may be in any encoding
    try:
        with event.install_listener("numba:compile", _CompileNotice()), warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")  # large pictures, and flaws in their EXIF
            return {"zoom": zoom, "face": face, "train": train, "evaluate": evaluate}[arguments.command](arguments) or 0
    except _MISTAKES as error:
        say(error)
        return 1


def _claim(targets: list[Path], taken: set[Path], overwrite: bool) -> None:
    """Check outputs before any work. `taken` holds the inputs, and the outputs claimed so far."""
    for target in targets:
        output_format(target)
        if target.resolve() in taken:
            raise ValueError(f"{target} is an input or another output of this command: choose another name")
        check_free(target, overwrite)
        taken.add(target.resolve())


def zoom(arguments: Namespace) -> int:
    """Enlarge each picture. One that fails is named, and the rest go on."""
    from srlib.zooming import check_request, open_model

    check_request(arguments.method, arguments.scale)
    model = arguments.model and open_model(arguments.model, arguments.method)
    output, sources, failures = Path(arguments.output), list[Path](), 0
    batch = len(arguments.inputs) > 1 or arguments.inputs[0].is_dir()
    into_folder = batch or arguments.format or output.is_dir() or arguments.output.endswith(("/", "\\"))
    if (batch or arguments.format) and not output.is_dir() and (output.exists() or output.suffix.lower() in FORMATS):
        raise ValueError(f"{output}: several inputs, or --format, need a folder as their output")
    for path in arguments.inputs:
        try:
            sources += image_files(path) if path.is_dir() else [path]
        except OSError as error:
            say(error)
            failures += 1
    taken = {source.resolve() for source in sources}
    for source in sources:
        target = output / _output_name(source, arguments.format) if into_folder else output
        sheet = target.with_stem(f"{target.stem}-compare")
        try:
            image = read_image(source)
            _claim([target, sheet] if arguments.compare else [target], taken, arguments.overwrite)
            rows, columns = _zoom_one(image, target, sheet, model, arguments)
            print(f"{source} -> {target} ({columns}x{rows})")
        except _MISTAKES as error:
            say(error if str(source) in str(error) else f"{source}: {error}")
            failures += 1
    return int(failures > 0)


def _output_name(source: Path, suffix: str | None) -> str:
    """A picture keeps its name and format, unless another is asked for or srlib can't write its own."""
    return source.name if not suffix and source.suffix.lower() in FORMATS else f"{source.stem}.{suffix or 'png'}"


def _zoom_one(image: Array, target: Path, sheet: Path, model: object, arguments: Namespace) -> tuple[int, int]:
    shape = _fit(image.shape, *arguments.size) if arguments.size else scaled_shape(image.shape, arguments.scale)
    output_format(target, image, sheet_shape(shape, 1, 2) if arguments.compare else shape)
    how_much = {"size": shape} if arguments.size else {"scale": arguments.scale}
    # Rounded at once, since encoders need much memory of their own.
    result = as_stored(target, srlib.zoom(image, **how_much, method=arguments.method, model=model, progress=True))
    write_image(target, result, overwrite=arguments.overwrite)
    if arguments.compare:
        bicubic = as_stored(target, srlib.zoom(image, **how_much, method="bicubic"))
        pair = [("bicubic", bicubic), (arguments.method, result)]
        write_image(sheet, contact_sheet([pair]), overwrite=arguments.overwrite)
    return result.shape[:2]


def _fit(shape: tuple[int, ...], width: int | None, height: int | None) -> tuple[int, int]:
    ratio = min(wanted / size for wanted, size in zip((height, width), shape, strict=False) if wanted)
    return round(shape[0] * ratio), round(shape[1] * ratio)


def face(arguments: Namespace) -> None:
    """Enlarge one face."""
    from srlib.faces.framing import read_faces
    from srlib.hallucination import check_request, chosen_candidates

    image, scale = read_image(arguments.input), arguments.scale
    if arguments.box:
        left, top, width, height = arguments.box
        if left + width > image.shape[1] or top + height > image.shape[0]:
            raise ValueError(f"the box reaches outside the picture, which is {image.shape[1]}×{image.shape[0]}")
        image = image[top : top + height, left : left + width]
    check_request(image.shape, scale, arguments.method)
    inputs = {path.resolve() for path in [arguments.input, *image_files(arguments.references)]}
    _claim([path for path in (arguments.output, arguments.sheet) if path], inputs, arguments.overwrite)
    output_format(arguments.output, image, scaled_shape(image.shape, scale))
    faces = read_faces(arguments.references, image, scale, skipped=lambda reason: say(f"skipped {reason}"))
    if not faces:
        raise ValueError(f"no face found in {arguments.references}: add frontal photographs, or crop them")
    gallery = srlib.Gallery(reference for _, reference in faces)
    result = srlib.hallucinate(image, gallery, scale, method=arguments.method)
    write_image(arguments.output, result, overwrite=arguments.overwrite)
    if arguments.sheet:
        chosen = chosen_candidates(image, gallery, scale, arguments.method)
        references = [("bicubic", srlib.upscale(image, scale))]
        for number, candidate in enumerate(chosen, 1):
            name = faces[candidate.index][0]
            references.append((name if can_draw(name) else str(number), candidate.reference))
            if not can_draw(name):
                print(f"{arguments.sheet}: {number} is {name}")
        warps = [(arguments.method, result), *(("warped", c.warped) for c in chosen)]
        write_image(arguments.sheet, contact_sheet([references, warps]), overwrite=arguments.overwrite)
    print(f"{arguments.input} -> {arguments.output} ({result.shape[1]}x{result.shape[0]}, {len(faces)} references)")


def train(arguments: Namespace) -> None:
    """Fit a model to a folder."""
    from srlib.regression.training import train_model

    check_free(arguments.output, arguments.overwrite)
    paths = image_files(arguments.folder, recursive=True)
    model = train_model(
        paths,
        arguments.scale,
        stages=arguments.stages,
        seed=arguments.seed,
        skipped=lambda reason: say(f"skipped {reason}"),
    )
    model.save(arguments.output, overwrite=arguments.overwrite)
    print(f"{arguments.output}: use it with `srlib zoom --scale {arguments.scale} --model`")


def evaluate(arguments: Namespace) -> int:
    """Score methods, or export their inputs."""
    from srlib.evaluation import export_inputs
    from srlib.evaluation.methods import label_of

    which = {name: getattr(arguments, name) for name in ("scale", "faces", "split", "every")}
    if arguments.export:
        skipped: list[str] = []
        count = len(export_inputs(arguments.data, arguments.export, **which, skipped=skipped.append))
        print(f"{count} inputs in {arguments.export}", *(f"Left out: {reason}" for reason in skipped), sep="\n")
        return int(bool(skipped))
    methods = arguments.method or ["best"]
    if arguments.baseline not in ["bicubic", *map(label_of, methods)]:
        raise ValueError(f"the baseline must be scored too: add --method {arguments.baseline}")
    how = {name: getattr(arguments, name) for name in ("references", "output", "trust_saved", "jobs", "cluster")}
    results = srlib.evaluate(methods, arguments.data, **which, **how)
    print(results.table(arguments.baseline))
    return int(bool(results.skipped))
