"""Training pairs from pictures, and the model that `srlib train` makes of them."""

import string
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import ceil

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from tqdm import tqdm

from srlib._io.reading import read_image
from srlib._io.storage import PathLike
from srlib._kernels.threads import thread_map, thread_stream
from srlib.images import Array, as_image, crop_to_multiple, luminance, opaque
from srlib.regression.fitting import Design, fit_cascade
from srlib.regression.model import Model
from srlib.resample import observe, resize

SMALL_SIDE = 40  # of a training pair's small image
SMALLEST_PICTURE = 32


def random_crop(photo: Array, side: int, rng: np.random.Generator) -> Array:
    """Up to side×side pixels of a photograph, often reduced and turned: each is a new example of sharpness."""
    least = min(1, 500 / min(photo.shape[:2])) ** 0.5  # large photographs are soft at full size
    ratio = least * min(rng.uniform(0.5, 1.15), 1)
    ratio = min(max(ratio, side / min(photo.shape[:2])), 1)
    wide = ceil(side / ratio)
    if ratio < 0.8 and 1.42 * wide < min(photo.shape[:2]) and rng.random() < 0.5:
        around = Image.fromarray(_cut(photo, ceil(1.42 * wide), rng)).rotate(
            rng.uniform(0, 90), Image.Resampling.BICUBIC
        )
        start = (around.width - wide) // 2
        crop = np.asarray(around)[start : start + wide, start : start + wide]
    else:
        crop = _cut(photo, wide, rng)
    return resize(crop, (min(side, crop.shape[0]), min(side, crop.shape[1]))).clip(0, 1)


def _cut(photo: Array, side: int, rng: np.random.Generator) -> Array:
    top, left = (rng.integers(max(size - side, 0) + 1) for size in photo.shape[:2])
    return np.ascontiguousarray(photo[top : top + side, left : left + side])


def drawing(side: int, rng: np.random.Generator) -> Array:
    """Random flat shapes, lines and lettering, which photographs have too little of."""
    big = 3 * side
    canvas = Image.new("L", (big, big), int(rng.integers(256)))
    pen = ImageDraw.Draw(canvas)
    for _ in range(rng.integers(6, 24)):
        points = (rng.uniform(-0.2, 1.2, (3, 2)) * big).astype(int)
        ink = int(np.clip(rng.integers(-60, 316), 0, 255))
        box = np.sort(points[:2], axis=0).ravel().tolist()
        width = int(rng.uniform(0.008, 0.06) * big)
        kind = rng.integers(6)
        if kind == 0:
            pen.polygon(points.ravel().tolist(), ink)
        elif kind == 1:
            pen.line(points.ravel().tolist(), ink, width, "curve")
        elif kind == 2:
            pen.ellipse(box, ink if rng.random() < 0.5 else None, ink, width)
        elif kind == 3:
            pen.rectangle(box, ink if rng.random() < 0.5 else None, ink, width)
        else:
            letters = "".join(rng.choice(list(string.ascii_letters + string.digits), 12))
            font = ImageFont.load_default(rng.uniform(0.15, 0.5) * big)
            pen.text(points[0].tolist(), letters, ink, font, "mm", stroke_width=int(rng.integers(3)))
    return resize(as_image(np.asarray(canvas)), (side, side), "box" if rng.random() < 0.5 else "bicubic").clip(0, 1)


def sharp_crops(
    paths: Sequence[PathLike],
    scale: int,
    count: int,
    *,
    drawings: float = 0.03,
    seed: int = 0,
    skipped: Callable[[str], object] = print,
) -> list[Array]:
    """About `count` grey crops. Pictures are read one at a time, so memory doesn't grow with their number."""
    side, rng = SMALL_SIDE * scale, np.random.default_rng(seed)
    shares = np.bincount(rng.permutation(max(count, len(paths)))[:count] % len(paths), minlength=len(paths))

    def crops_of(number: int) -> list[Array] | str:
        try:
            photo = luminance(opaque(as_image(read_image(paths[number]))))
        except (OSError, ValueError) as error:
            return str(error)
        if min(photo.shape) < SMALLEST_PICTURE:
            return f"{paths[number]}: smaller than {SMALLEST_PICTURE} pixels"
        own = np.random.default_rng([seed, number])
        return [
            np.ascontiguousarray(crop_to_multiple(random_crop(photo, side, own), scale)) for _ in range(shares[number])
        ]

    crops: list[Array] = []
    for result in tqdm(
        thread_stream(crops_of, np.flatnonzero(shares).tolist()), "pictures", np.count_nonzero(shares), disable=None
    ):
        if isinstance(result, str):
            skipped(result)
        else:
            crops += result
    if not crops:
        raise ValueError("none of the pictures can be trained on")
    return crops + [drawing(side, rng) for _ in range(int(drawings * len(crops)))]


def fit(smalls: Sequence[Array], targets: Sequence[Array], designs: Sequence[Design], seed: int = 0) -> Model:
    """Run `fit_cascade` to its end, with a progress bar."""
    return deque(tqdm(fit_cascade(smalls, targets, designs, seed), "stages", len(designs), disable=None), 1)[0]


def cascade(scale: int, stages: int, pairs: int) -> list[Design]:
    """Our design. The first stage is light, since it alone is method "fast". Every third sees a wider window.

    Later stages have less to find, so their maps are held closer to their parents'.
    """
    size = 32 if scale == 2 else 48
    designs = [Design(pairs=pairs, branches=16, focus=1.0, prior=400, rounds=5)]
    for number in range(1, stages):
        design = Design(size=size, output_size=size, pairs=pairs, focus=(1.0, 0.6, 1.3, 0.45)[number % 4])
        if number % 3 == 1:
            design = replace(design, span=4, output_span=4, size=64, output_size=64)
        designs.append(replace(design, prior=1200 * number**1.2, branches=16 if number < 4 else 8))
    return designs


def train_model(
    paths: Sequence[PathLike],
    scale: int = 2,
    *,
    stages: int = 6,
    pairs: int = 2000,
    seed: int = 0,
    skipped: Callable[[str], object] = print,
) -> Model:
    """A model for `srlib.zoom` from sharp pictures. Memory and time grow with `pairs`, not with the pictures.

    Each stage is fitted on `pairs` crops, drawn from twice as many. `skipped` is told of unusable files.
    """
    if scale not in (2, 3, 4) or stages < 1:
        raise ValueError(f"expected a scale of 2, 3 or 4 and at least one stage, got {scale} and {stages}")
    targets = sharp_crops(paths, scale, 2 * pairs, seed=seed, skipped=skipped)
    smalls = thread_map(lambda target: observe(target, scale), targets)
    return fit(smalls, targets, cascade(scale, stages, pairs), seed)
