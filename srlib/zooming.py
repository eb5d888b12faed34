"""`zoom`: enlarge a photograph."""

import os
from collections.abc import Callable
from functools import partial
from math import ceil, prod
from typing import Any

from numpy.typing import ArrayLike

from srlib._kernels.tiles import in_tiles
from srlib.images import Array, check_size, luminance, planes, through_door
from srlib.resample import enlarge, imresize, scaled_shape

METHODS = ("best", "fast", "paper", "chang", "freeman", "backprojection", "unsharp", "bicubic")
MAX_SCALE = 8
_PASSES = {1: [], 2: [2], 3: [3], 4: [4], 5: [3, 2], 6: [3, 2], 7: [4, 2], 8: [4, 2]}
# How far, in input pixels, the edge of a tile can move a result by a visible amount.
_MARGINS = {"fast": 16, "best": 48}

Enlarger = Callable[[Array], Array]


def zoom(
    image: ArrayLike,
    scale: float | None = None,
    *,
    method: str = "best",
    size: tuple[int, int] | None = None,
    model: Any = None,
    progress: bool = False,
) -> Array:
    """Enlarge an image by `scale`, from 1 to 8, or to `size`, given as (rows, columns).

    Scales without a model of their own go to the next that has one (2, 3, 4, 3×2, 4×2) and are reduced.

    Parameters
    ----------
    method : "best" or "fast" (our hashed linear maps); "paper" (LSH, LLE and bilateral back-projection);
        "chang" or "freeman" (that paper's rivals); "backprojection", "unsharp" or "bicubic" (baselines).
    model : a `Model` for "best" and "fast", an `Index` for "paper", "chang" and "freeman", or the path of
        one, in place of the default.
    progress : show a progress bar on large images.
    """
    check_request(method, scale)
    if (scale is None) == (size is None):
        raise ValueError("expected either a scale or a size")

    def run(pixels: Array) -> Array:
        shape, whole = _target(pixels.shape, scale, size)
        if method == "bicubic" or (whole == 1 and model is None):
            return imresize(pixels, shape)
        passes = _PASSES[whole] if model is None else [whole]
        work = _learned(pixels, method, passes, model) if method in _MARGINS else _classical(method, passes, model)
        return in_tiles(work, pixels, prod(passes), shape, margin=_MARGINS.get(method, 24), progress=progress)

    return through_door(image, run)


def check_request(method: str, scale: float | None) -> None:
    """Refuse an unknown method, or a scale out of range."""
    if method not in METHODS:
        raise ValueError(f"unknown method {method!r}: expected one of {', '.join(METHODS)}")
    if scale is not None and not 1 <= scale <= MAX_SCALE:
        raise ValueError(f"expected a scale from 1 to {MAX_SCALE}, got {scale:g}")


def _target(shape: tuple[int, ...], scale: Any, size: tuple[int, int] | None) -> tuple[tuple[int, int], int]:
    """The result's rows and columns, and the least whole scale that reaches them."""
    if size is None:
        return scaled_shape(shape, scale), ceil(scale)
    ratios = size[0] / shape[0], size[1] / shape[1]
    if min(ratios) < 1 or max(ratios) > MAX_SCALE:
        raise ValueError(f"expected a size from 1 to {MAX_SCALE} times {shape[1]}×{shape[0]}, got {size[1]}×{size[0]}")
    check_size(*size)
    return (int(size[0]), int(size[1])), ceil(max(ratios))


def open_model(model: Any, method: str) -> Any:
    """Load `model` if it is a path, and check that it is the kind that `method` uses."""
    kind: Any
    if method in ("best", "fast"):
        from srlib.regression.model import Model as kind
    elif method in ("paper", "chang", "freeman"):
        from srlib.hashing.index import Index as kind
    else:
        raise ValueError(f"method {method!r} takes no model")
    model = kind.load(model) if isinstance(model, str | os.PathLike) else model
    if not isinstance(model, kind):
        raise ValueError(f"method {method!r} needs an srlib {kind.__name__}, got {type(model).__name__}")
    return model


def _models(method: str, passes: list[int], model: Any, default: Callable[[int], Any]) -> list[Any]:
    if model is None:
        return [default(scale) for scale in passes]
    model = open_model(model, method)
    if model.scale != passes[0]:
        raise ValueError(f"the model was trained for scale {model.scale}, and this needs scale {passes[0]}")
    return [model]


def _learned(pixels: Array, method: str, passes: list[int], model: Any) -> Enlarger:
    from srlib.regression.damage import assess
    from srlib.regression.model import shipped
    from srlib.regression.photos import enlarge_photo

    models = _models(method, passes, model, lambda scale: shipped(f"photo-x{scale}"))
    return partial(enlarge_photo, models=models, damage=assess(pixels), stages=1 if method == "fast" else None)


def _classical(method: str, passes: list[int], model: Any) -> Enlarger:
    """These methods work on luminance. Colour is interpolated, as the eye sees little detail in it."""
    from srlib.hashing import backprojection, freeman, index, pipeline

    steps: list[Enlarger]
    if method in ("backprojection", "unsharp") and model is None:
        baseline = pipeline.unsharp_zoom if method == "unsharp" else backprojection.back_projected_bicubic
        steps = [partial(baseline, scale=prod(passes))]
    else:
        function: Any = {"paper": pipeline.lle_zoom, "chang": pipeline.chang_zoom}.get(method, freeman.freeman_zoom)
        steps = [partial(function, index=each) for each in _models(method, passes, model, index.default_index)]

    def work(tile: Array) -> Array:
        grey = sharp = luminance(tile)
        for step in steps:
            sharp = step(sharp)
        return sharp if tile.ndim == 2 else planes(sharp) + enlarge(tile - planes(grey), prod(passes))

    return work
