"""The field's usual comparison: a picture with a box, and each method's crop of it with its score."""

import io
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from scipy.ndimage import uniform_filter

from srlib._io.storage import PathLike, atomic
from srlib.evaluation.cases import Case, Run, protocol
from srlib.evaluation.methods import outputs
from srlib.evaluation.results import Results
from srlib.images import Array, luminance

Box = Sequence[int]
CELL, CAPTION, GAP, ACROSS = 1.5, 0.4, 0.06, 5  # inches, and the most crops on a line


class Comparison(Figure):
    """A Matplotlib figure that Jupyter shows whether or not pyplot is in use."""

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png", dpi=110)
        return file.getvalue()

    def save(self, path: PathLike, overwrite: bool) -> None:
        """Write it whole or not at all."""
        kind = format_of(path)
        with atomic(path, overwrite=overwrite) as file:
            self.savefig(file, format=kind, dpi=300)


def format_of(path: PathLike) -> str:
    """The format that a figure's name asks for."""
    if (kind := Path(path).suffix.lower()[1:]) not in ("png", "pdf", "svg", "jpg", "jpeg"):
        raise ValueError(f"{path}: expected a figure's name to end in .png, .pdf, .svg or .jpg")
    return kind


def named(runs: Sequence[Run], pictures: Sequence[str], crop: Box | None) -> list[tuple[Run, Case]]:
    """The cases that go by these names, with or without a suffix, in every run that has them."""
    if crop and len(pictures) != 1 and len({(run.data, case.name) for run in runs for case in run.cases}) > 1:
        raise ValueError("a crop belongs to one picture: name it with --picture (picture=)")
    chosen = []
    for name in pictures or [runs[0].cases[0].name] * bool(crop):
        found = [(run, x) for run in runs for x in run.cases if name in (x.name, x.name.rpartition(".")[0])]
        if not found:
            raise ValueError(f"no picture is named {name!r}: expected one such as {runs[0].cases[0].name!r}")
        chosen += found
    for _, case in chosen if crop else []:
        (left, top, width, height), (rows, columns) = crop or (), case.pair()[1].shape[:2]
        if not (0 <= left < left + width <= columns and 0 <= top < top + height <= rows):
            raise ValueError(f"the crop {left},{top},{width},{height} isn't inside {case.name}, of {columns}×{rows}")
    return chosen


def widest_difference(images: list[Array], scale: int) -> Box:
    """The square in which these images vary most, clear of the edge, where methods differ only in padding."""
    edge = min(4 * scale, min(images[0].shape[:2]) // 8)
    spread = np.var([luminance(image)[edge:-edge, edge:-edge] for image in images], axis=0)
    side = min(int(np.clip(min(spread.shape) // 5, 32, 24 * max(scale, 2))), *spread.shape)
    means = uniform_filter(spread, side, origin=-(side // 2))[: len(spread) - side + 1, : spread.shape[1] - side + 1]
    top, left = np.unravel_index(means.argmax(), means.shape)
    return int(left) + edge, int(top) + edge, side, side


def most_telling(run: Run, results: Results) -> Case:
    """The case on which the methods' PSNR differs most. Lenna, whom journals no longer print, comes last."""
    psnr, labels = {(x.image, x.method): min(x.psnr, 99) for x in results.rows}, _rivals(list(run.methods))
    fit = [x for x in run.cases if Path(x.name).stem.lower() not in ("lenna", "lena") and x.name not in results.exact]
    return max(fit or run.cases, key=lambda x: np.ptp([psnr[x.name, label] for label in labels]))


def _rivals(each: list[Any]) -> list[Any]:
    """Bicubic, which is first, counts only beside a single method."""
    return each[len(each) > 2 :]


def compare(results: Results, pictures: Sequence[str], crop: Box | None) -> Comparison:
    """A band for each picture and run, whose methods are run once more. See `Results.figure`."""
    if not (runs := results.runs):
        raise ValueError("a figure needs the methods themselves: use the results that `evaluate` returns")
    chosen = named(runs, pictures, crop) or [(run, most_telling(run, results.part(run.name))) for run in runs]
    count = len(chosen[0][0].methods) + 1
    lines = -(-count // ACROSS)
    across, tall = -(-count // lines), CELL * (np.clip(crop[3] / crop[2], 0.75, 2) if crop else 1)
    band, wide = lines * (tall + CAPTION), 1.4 * CELL * min(lines, 2)
    width = wide + across * (CELL + GAP) + 2 * GAP
    words = protocol(list(dict.fromkeys(run for run, _ in chosen)), brief=True).replace("\n", " ")
    note = textwrap.wrap(f"PSNR (dB) / SSIM of the whole picture. {words}", int(width * 18))
    height = len(chosen) * band + 0.13 * len(note) + 2 * GAP
    figure = Comparison((width, height))
    figure.set_layout_engine("none")
    figure.text(GAP / width, GAP / height, "\n".join(note), size=7, va="bottom", parse_math=False)

    def panel(image: Array, title: str, x: float, y: float, w: float, h: float) -> None:
        axes = figure.add_axes((x / width, 1 - (y + h) / height, w / width, h / height), anchor="S")
        axes.imshow(image, cmap="gray", vmin=0, vmax=1, interpolation="none" if w == CELL else "antialiased")
        size = min(8, 115 * w / max(map(len, title.splitlines())))
        figure.text(
            (x + w / 2) / width, 1 - (y + h + 0.04) / height, title, ha="center", va="top", size=size, parse_math=False
        )
        axes.set_axis_off()

    for n, (run, case) in enumerate(chosen):
        made = list(outputs(case, run.methods))
        original, y = case.pair()[1], GAP + n * band
        shown = [
            ("original", original),
            *((f"{label}\n{x.psnr:.2f} / {x.ssim:.4f}", image) for label, image, x in made),
        ]
        left, top, w, h = crop or widest_difference(_rivals([image for _, image, _ in made]), run.scale)
        panel(original, f"{case.name}\n{run.data}, ×{run.scale}", GAP, y, wide, band - CAPTION)
        figure.axes[-1].add_patch(Rectangle((left - 0.5, top - 0.5), w, h, fill=False, color="red", clip_on=False))
        for k, (title, image) in enumerate(shown):
            place = wide + 2 * GAP + k % across * (CELL + GAP), y + k // across * (tall + CAPTION)
            panel(image[top : top + h, left : left + w], title, *place, CELL, tall)
    return figure
