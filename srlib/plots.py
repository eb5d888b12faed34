"""The notebooks' plotting, so that their cells can show the ideas."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import hsv_to_rgb

from srlib.evaluation.results import Difference
from srlib.images import Array
from srlib.metrics import protocol, psnr

WIDTH, DPI = 10, 90
STYLES = [("-", "o"), ("--", "x"), (":", "+"), ("-.", "1")]  # so that a curve shows through one that lies on it


def _axes(rows: int, columns: int, width: float, height: float) -> Array:
    return plt.subplots(rows, columns, figsize=(width, height), dpi=DPI, layout="constrained", squeeze=False)[1]


def _literal(text: str) -> str:
    return text.replace("$", r"\$")


def _picture(ax: Any, image: Array, title: str) -> None:
    ax.imshow(np.asarray(image).clip(0, 1), cmap="gray", vmin=0, vmax=1, interpolation="nearest")
    ax.set_title(_literal(title), size=9, y=1)  # a fixed y spares laying out the hidden ticks
    ax.set_axis_off()


def show(
    *rows: Mapping[str, Array], truth: Array | None = None, crop: Any = np.s_[:], scale: int | None = None
) -> None:
    """Rows of titled images, unsmoothed. With `truth`, a title gives `psnr(image, truth, scale)`, before any crop."""
    columns, first = max(map(len, rows)), np.asarray(next(iter(rows[0].values())))[crop]
    cell = min(WIDTH / columns, 3.4)
    axes = _axes(len(rows), columns, cell * columns, len(rows) * (cell * first.shape[0] / first.shape[1] + 0.45))
    for ax in axes.flat:
        ax.set_axis_off()
    for line, row in zip(axes, rows, strict=True):
        for ax, (title, image) in zip(line, row.items(), strict=False):
            scored = truth is not None and image is not truth and image.shape == truth.shape
            score = f"\n{psnr(image.clip(0, 1), truth, scale):.2f} dB" if scored else ""  # type: ignore[arg-type]
            _picture(ax, image[crop], title + score)
    if truth is not None:
        axes[0, 0].figure.supxlabel(f"PSNR on {protocol(scale)}", size=7, color="dimgrey")
    plt.show()


def strip(image: Array, title: str) -> None:
    """One wide grey image, at the full width of the page."""
    ax = _axes(1, 1, WIDTH, WIDTH * image.shape[0] / image.shape[1] + 0.4)[0, 0]
    _picture(ax, image, title)
    plt.show()


def signed(image: Array, limit: float | None = None) -> Array:
    """A difference as a picture: 0 is mid-grey, ±`limit` (by default the largest value) white and black."""
    return (0.5 + image / (2 * (limit or np.abs(image).max() + 1e-12))).clip(0, 1)


def mosaic(tiles: Array, columns: int) -> Array:
    """Grey tiles side by side, with white lines between them."""
    tiles = np.pad(tiles, ((0, -len(tiles) % columns if len(tiles) else columns), (0, 1), (0, 1)), constant_values=1)
    return np.vstack([np.hstack(list(row)) for row in tiles.reshape(-1, columns, *tiles.shape[1:])])[:-1, :-1]


def flow_colours(flow: Array, limit: float = 12) -> Array:
    """A flow as a picture: hue is the direction, and white is no move."""
    hue = np.arctan2(flow[..., 0], flow[..., 1]) / (2 * np.pi) % 1
    return hsv_to_rgb(np.dstack([hue, (np.linalg.norm(flow, axis=2) / limit).clip(0, 1), np.ones_like(hue)]))


def marked(images: Mapping[str, tuple[Array, Array]], side: int = 0) -> None:
    """Titled images, each with its (row, column) points marked, and a square of `side` around each."""
    for ax, (title, (image, points)) in zip(_axes(1, len(images), WIDTH * 0.8, 4)[0], images.items(), strict=True):
        ax.imshow(image, cmap="gray", vmin=0, vmax=1)
        ax.plot(*points.T[::-1], ".", color="yellow", markersize=4)
        for row, column in points if side else []:
            ax.add_patch(plt.Rectangle((column - side / 2, row - side / 2), side, side, fill=False, color="yellow"))
        ax.set(title=title, xlim=(0, image.shape[1]), ylim=(image.shape[0], 0))
        ax.set_axis_off()
    plt.show()


def curves(x: Any, xlabel: str, panels: Mapping[str, Any], *, log: str = "", logy: Sequence[str] = ()) -> None:
    """A panel for each y label, holding one series or a dictionary of them.

    A series is its y values, one level, or a tuple (x values, y values); if all are such tuples, `x` may be None.
    `log` names the axes that are logarithmic in every panel, and `logy` further panels whose y axis is.
    """
    axes = _axes(1, len(panels), min(WIDTH, 6 * len(panels)), 3.4 if len(panels) < 4 else 2.6)[0]
    for ax, (ylabel, series) in zip(axes, panels.items(), strict=True):
        named = series if isinstance(series, Mapping) else {"": series}
        for (label, each), (line, marker) in zip(named.items(), cycle(STYLES)):
            own_x, y = each if isinstance(each, tuple) and np.ndim(each[0]) else (x, each)
            style = {"linestyle": line, "marker": marker if np.ndim(y) and len(y) <= 20 else "", "markersize": 5}
            if np.ndim(y):
                ax.plot(own_x, y, label=_literal(label), **style)
            else:
                ax.axhline(y, label=_literal(label), color="dimgrey", linewidth=1, **style)
        ax.set(xlabel=xlabel, ylabel=ylabel, yscale="log" if "y" in log or ylabel in logy else "linear")
        if "x" in log:
            ax.set_xscale("log")
            if x is not None and len(x) < 9:
                ax.set_xticks(x, [f"{each:,g}" if each < 1e6 else f"{each / 1e6:g}M" for each in x], size=8)
                ax.set_xticks([], minor=True)
        if np.asarray(x).dtype.kind == "U":
            ax.tick_params("x", rotation=60)
        ax.grid(alpha=0.3)
        if named is series:
            ax.legend(fontsize=8)
    plt.show()


def gains(
    differences: Mapping[str, Difference | float], xlabel: str = "gain over bicubic (dB), with its 95% interval"
) -> None:
    """One bar for each number, or paired difference."""
    ax = _axes(1, 1, 7.5, 0.8 + 0.27 * len(differences))[0, 0]
    mean, low, high = np.array([np.broadcast_to(each, 3) for each in differences.values()]).T
    bars = ax.barh([_literal(label) for label in differences], mean, xerr=[mean - low, high - mean], color="#7fa8d1")
    ax.bar_label(bars, fmt="%+.2f", padding=3, size=8)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set(xlabel=xlabel, ylim=(len(differences) - 0.4, -0.6))
    ax.margins(x=0.12)
    plt.show()


def points(named: Mapping[str, tuple[float, float]], xlabel: str, ylabel: str, levels: Mapping[str, float]) -> None:
    """Labelled points over a logarithmic x axis, with labelled horizontal lines."""
    ax = _axes(1, 1, 8, 5)[0, 0]
    for label, point in named.items():
        ax.plot(*point, "o", color="C0")
        ax.annotate(label, point, xytext=(6, -3), textcoords="offset points", size=9)
    for n, (label, level) in enumerate(levels.items()):  # on alternate sides, as levels may lie close
        ax.axhline(level, color="grey", linewidth=0.7, linestyle=":")
        x, side = [(0.99, "right"), (0.01, "left")][n % 2]
        ax.text(x, level, label, transform=ax.get_yaxis_transform(), ha=side, va="bottom", size=8, color="grey")
    ax.set(xscale="log", xlabel=xlabel, ylabel=ylabel)
    ax.margins(x=0.15)
    plt.show()
