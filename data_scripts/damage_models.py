"""Training what reads a picture's damage: a restoring cascade for each kind, and the estimator that picks one."""

import string
from dataclasses import astuple, replace
from functools import cache

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import convolve
from scipy.optimize import minimize
from scipy.special import log_softmax
from splits import FACES, training_people, training_photos

import srlib
from srlib import datasets
from srlib._io.storage import save_archive
from srlib._kernels.threads import thread_map
from srlib.degradations import degrade
from srlib.images import as_image, crop_to_multiple, luminance, planes, quantise, to_integers
from srlib.regression.clues import SIDE, clues
from srlib.regression.damage import Damage, restore
from srlib.regression.fitting import Design
from srlib.regression.model import shipped
from srlib.regression.training import drawing, train
from srlib.resample import blur, resize

CLEAN_ODDS = 70  # before its pixels are seen, a picture is this many times likelier to be clean than of another kind
MODELS = datasets.EMBEDDED / "models"
# Each kind's recipe, from a number u near 1, so that it covers the amounts around its own.
KINDS = {
    Damage(): lambda u: {},
    Damage("drawing"): None,
    **{Damage("blur", x): lambda u, x=x: {"blur": x * u**0.3} for x in (0.45, 0.52, 0.6, 0.68, 0.78, 0.9, 1.1, 1.4)},
    **{Damage("defocus", x): lambda u, x=x: {"defocus": x * u**0.3} for x in (1.2, 1.7)},
    Damage("shake", 3): lambda u: {"length": 3.2 * u**1.5},
    **{Damage("unsharp", x): lambda u, x=x: {"sharpen": (x * u, 1 / u)} for x in (0.35, 0.8, 1.4)},
    Damage("aliased", 1): lambda u: {"kernel": "box"},
    Damage("aliased", 2): lambda u: {"kernel": "aliased"},
    Damage("aliased", 3): lambda u: {"kernel": "nearest"},
    **{Damage("noise", x): lambda u, x=x: {"noise": x * u} for x in (2, 3.3, 5, 8, 14)},
    **{Damage("jpeg", x): lambda u, x=x: {"file": ("JPEG", 100 - (100 - x) * u)} for x in (30, 50, 75, 85, 90, 95)},
    Damage("webp", 50): lambda u: {"file": ("WEBP", 50 * u**2)},
    Damage("gif", 64): lambda u: {"file": ("GIF", 90 * u**5)},
    Damage("blur-noise", 0.6): lambda u: {"blur": 0.6 * u**0.5, "noise": 3 * u**2},
    Damage("blur-noise", 1): lambda u: {"blur": u**0.5, "noise": 3 * u**2},
    Damage("blur-jpeg", 0.6): lambda u: {"blur": 0.6 * u**0.5, "noise": 3 * u**2, "file": ("JPEG", 85 * u**0.3)},
    Damage("blur-jpeg", 1): lambda u: {"blur": u**0.5, "noise": u**4, "file": ("JPEG", 85 * u**0.3)},
    Damage("unsharp-jpeg", 0.8): lambda u: {"sharpen": (0.8 * u, 1), "file": ("JPEG", 85 / u**0.3)},
    Damage("jpeg-resized", 50): lambda u: {"file": ("JPEG", 50 / u), "resized": 1.3 * u**0.7},
}
RESTORED = [each for each in KINDS if each.kind not in ("none", "drawing")]
# These are hard to tell from a clean picture, and get more examples.
SUBTLE = [
    x
    for x in KINDS
    if x.kind in ("none", "unsharp", "aliased") or astuple(x) in [("blur", 0.45), ("blur", 0.52), ("noise", 2)]
]


@cache
def pictures():
    faces = [path for person in training_people() for path in datasets.files(FACES, person)[:20]]
    return [[to_integers(srlib.read_image(path)) for path in paths] for paths in (training_photos(), faces)]


def original(rng, longest):
    """A sharp picture and a scale: a photograph, at times grey or soft behind its subject; a face; or a drawing."""
    (photos, faces), choice, scale = pictures(), rng.random(), rng.choice([2, 2, 3, 4, 4])
    if choice < 0.04:
        return drawing(60 * scale, rng), scale
    source = faces if choice < 0.2 else photos
    picture = Image.fromarray(source[rng.integers(len(source))])
    sizes = (
        np.minimum(picture.size, rng.uniform(0.5, 1.5, 2) * longest * scale).astype(int)
        if source is photos
        else (100, 100)
    )
    ratio = rng.uniform(1, min(np.divide(picture.size, sizes))) if rng.random() < 0.4 else 1
    corner = rng.integers(np.subtract(picture.size, np.multiply(sizes, ratio)).astype(int).clip(0) + 1)
    picture = picture.resize(
        tuple(sizes), Image.Resampling.LANCZOS, (*corner, *(corner + np.multiply(sizes, ratio) - 1e-6 * (ratio > 1)))
    )
    image = as_image(np.asarray(picture.convert("L") if rng.random() < 0.2 else picture))
    if choice > 0.93:
        behind = np.s_[: int(len(image) * rng.uniform(0.3, 0.75))]
        image[behind] = blur(image, 6)[behind]
    return np.ascontiguousarray(crop_to_multiple(image, scale)), scale


def pixel_art(rng):
    """A picture drawn at its own size: a screenshot, a sprite, a code or a grating."""
    size, choice = rng.integers(16, 140, 2), rng.random()
    inks = [tuple(each) for each in rng.integers(-80, 336, (rng.integers(2, 9), 3)).clip(0, 255)]
    canvas = Image.new("RGB", tuple(size), inks[0])
    if choice < 0.3:
        cell, odds = rng.choice([1, 1, 2, 3, 4]), rng.dirichlet(np.ones(len(inks)))
        cells = np.uint8(inks)[rng.choice(len(inks), size[::-1] // cell + 1, p=odds)].repeat(cell, 0).repeat(cell, 1)
        canvas.paste(Image.fromarray(cells), tuple(rng.integers(0, 5, 2)))
    elif choice < 0.36:
        y, x = np.indices(size[::-1]) - rng.uniform(0, size.min(), (2, 1, 1))
        canvas = Image.fromarray(to_integers(0.5 + 0.5 * np.cos((x * x + y * y) * rng.uniform(0.5, 2) / size.max())))
    else:
        pen = ImageDraw.Draw(canvas)
        pen.fontmode = rng.choice(["L", "L", "1"])
        for _ in range(rng.integers(0, 14)):
            box = np.sort(rng.integers(-5, size + 5, (2, 2)), axis=0).ravel().tolist()
            rng.choice([pen.rectangle, pen.ellipse])(
                box, rng.choice([None, 1]) and inks[rng.integers(len(inks))], inks[-1]
            )
        name = rng.choice(["Sans", "Serif", "SansMono", "Sans-Bold"])
        font = ImageFont.truetype(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVu{name}.ttf", rng.integers(8, 18))
        for top in range(0, size[1] * (choice < 0.85), int(font.size * rng.uniform(1.1, 3))):
            pen.text((2, top), "".join(rng.choice(list(string.ascii_letters + " " * 12), 30)), inks[1], font)
    return as_image(np.asarray(canvas.convert("L") if rng.random() < 0.25 else canvas))


@cache
def originals(count, longest, seed):
    """The same originals serve every kind, so that the estimator can't tell the kinds apart by their subjects."""
    made = thread_map(lambda rng: original(rng, longest), np.random.default_rng(seed).spawn(count))
    return [(to_integers(sharp), scale) for sharp, scale in made if min(sharp.shape[:2]) >= SIDE * scale]


def damaged(sharp, scale, length=0, **recipe):
    """`degrade`, or a straight shake of any length and direction: most often level or upright."""
    if not length:
        return degrade(sharp, scale, **recipe)
    rng = np.random.default_rng(int(1e6 * length))
    turn = np.exp(1j * np.pi * rng.choice([0, 0.5, rng.random()]))
    path = np.linspace(-0.5, 0.5, 99) * length * turn
    line = np.histogram2d(path.imag, path.real, 7, [[-3.5, 3.5]] * 2)[0] / len(path)
    small = degrade(sharp, scale)
    return quantise(convolve(planes(small), line[..., None]).reshape(small.shape))


def examples(damage, use, count, longest, seed=0):
    """`use(damaged small picture, original, scale)` for each of these originals."""

    def one(sharp, scale, amount):
        return use(damaged(sharp := as_image(sharp), scale, **KINDS[damage](amount)), sharp, scale)

    longest = (
        max(longest, 130) if damage.kind == "gif" and longest < 100 else longest
    )  # a small crop has too few colours
    amounts = np.random.default_rng(seed).uniform(0.85, 1.18, count)
    chosen = [(*each, u) for each, u in zip(originals(count, longest, seed), amounts, strict=False)]
    # At ×2, the mean of each block's middle is the box filter, which is another kind.
    return thread_map(lambda each: one(*each), [x for x in chosen if (damage, x[1]) != (Damage("aliased", 2), 2)])


def restorer(damage):
    def pair(small, sharp, _):
        return luminance(small)[:60, :60].copy(), resize(luminance(sharp), small.shape)[:60, :60].copy()

    branches, steps = {"jpeg": (3, 500), "noise": (3, 120)}.get(damage.kind, (1, 120))
    count, steps = (6000, 1500) if damage.kind == "jpeg" and damage.level <= 50 else (1200, steps)
    pairs = examples(damage, pair, count, 40)
    first = Design(7, 48, 3, 16, contrasts=3, branches=branches, focus=1.5, prior=3000, rounds=2, pairs=600)
    designs = [first, replace(first, focus=0.8)]
    return train(lambda rng: pairs[rng.integers(len(pairs))], [designs], steps)


def train_restorers(damages=RESTORED):
    for damage in damages:
        restorer(damage).save(MODELS / "restore" / f"{damage.kind}-{damage.level:g}.npz", overwrite=True)


def described(damage, count, seed=0):
    if damage.kind == "drawing":
        return np.array(thread_map(lambda rng: clues(pixel_art(rng)), np.random.default_rng(seed).spawn(count)))
    return np.array(examples(damage, lambda small, *_: clues(small), count, 110, seed))


def gain_table(count=14):
    """The dB won, with the first enlarging stage, by restoring each kind (row) as each kind (column)."""

    def score_each(small, sharp, scale):
        results = (shipped(f"photo-x{scale}")(restore(luminance(small), each), 1) for each in KINDS)
        return [-10 * np.log10(np.mean((x - luminance(sharp)) ** 2) + 3e-5) for x in results]

    def row(damage):
        if damage.kind == "drawing":
            return np.array([-6 if each in RESTORED else int(each == damage) for each in KINDS])  # it has no original
        scores = np.mean(examples(damage, score_each, count, 48, 1), axis=0)
        return scores - scores[0]

    return np.array(thread_map(row, KINDS))


def logistic_regression(x, labels, ridge):
    """Weights and biases. Whitening within the kinds lets L-BFGS converge in a few dozen steps."""
    mean, truth = x.mean(axis=0), np.eye(labels.max() + 1, dtype=np.float32)[labels]
    x = x - mean
    values, vectors = np.linalg.eigh((x.T @ x).astype(float) / len(x))
    scaling = (values + 30 * ridge) ** -0.5
    whiten, penalty = np.float32(vectors * scaling)[:, -1800:], ridge * np.append(scaling[-1800:] ** 2, 0)[:, None]
    z = np.c_[x @ whiten, np.ones(len(x), np.float32)]

    def loss(flat):
        w = flat.reshape(z.shape[1], -1)
        odds = log_softmax(z @ np.float32(w), axis=1)
        value = -np.sum(odds * truth, dtype=float) / len(z) + np.sum(penalty * w * w) / 2
        return value, (z.T @ (np.exp(odds) - truth) / len(z) + penalty * w).ravel()

    found = minimize(loss, np.zeros(z.shape[1] * truth.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": 150})
    w = found.x.reshape(z.shape[1], -1)
    return whiten @ w[:-1], w[-1] - mean @ whiten @ w[:-1]


def fit_odds(groups):
    counts = [len(each) for each in groups]
    weights, biases = logistic_regression(np.vstack(groups), np.repeat(range(len(groups)), counts), 1e-5)
    return weights, biases - np.log(counts) + np.log([CLEAN_ODDS] + [1] * (len(groups) - 1))


def train_estimator():
    """After the restorers and the photo models."""
    groups = [described(damage, 1000) for damage in KINDS]
    groups = [
        np.vstack([own, described(x, 3000, 1)]) if x in SUBTLE else own for x, own in zip(KINDS, groups, strict=True)
    ]
    weights, biases, gains = *fit_odds(groups), gain_table()
    arrays = {"weights": weights.astype(np.float16), "biases": biases, "gains": gains}
    header = {"damages": [astuple(each) for each in KINDS]}
    save_archive(MODELS / "damage.npz", "estimator", header, arrays, overwrite=True, compress=True)
