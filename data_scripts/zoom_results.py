"""Regenerate the results on Set5, Set14 and B100 in results/. A killed run resumes."""

import time
from dataclasses import replace
from functools import partial

import numpy as np
from common import RESULTS, merged, run_experiments, save_table, with_t91

import srlib
from srlib import datasets
from srlib.degradations import DEGRADATIONS
from srlib.hashing.index import REPAIRED, Index, build_index
from srlib.hashing.pipeline import embed, finish, look_up
from srlib.images import luminance
from srlib.metrics import mse
from srlib.resample import observe

SETS, SCALES = ("set5", "set14", "b100"), (2, 3, 4)


BASELINES = {name: name for name in ("nearest", "lanczos", "unsharp", "backprojection")}
PAPER = BASELINES | {"paper": partial(with_t91, method="paper")}
OURS = {"fast": "fast", "best": "best", "best, told clean": partial(srlib.zoom, damage="none")}
RIVALS = {
    "printed": partial(with_t91, method="paper", printed=True),
    "freeman": partial(with_t91, method="freeman"),
    "chang": partial(with_t91, method="chang"),
    "paper (embedded index)": "paper",
}


def save(name, runs):
    results = merged(runs)
    print(*(f"{method:40} {results.mean(method):.2f}" for method in results.methods), sep="\n")
    results.save(RESULTS / f"{name}.csv", overwrite=True)


def on_all_sets(folder, methods_for):
    labelled = {f"{data} x{scale}": (methods_for(data), data, scale) for scale in SCALES for data in SETS}
    return {label: srlib.evaluate(*run, output=folder / label) for label, run in labelled.items()}


def paper_sets(folder):
    """The hashing paper, with 300,000 patches of T91. Its slow rivals run on Set5 only."""
    save("paper_sets", on_all_sets(folder, lambda data: PAPER | RIVALS if data == "set5" else PAPER))


def our_sets(folder):
    save("our_sets", on_all_sets(folder, lambda data: OURS))


def damaged_photos(folder):
    """Our default on Set14, with inputs that aren't clean."""
    labelled = {f"{name} x{scale}": (scale, f) for scale in (2, 4) for name, f in DEGRADATIONS.items()}
    labelled |= {f"{name} x3": (3, DEGRADATIONS[name]) for name in ("blur 0.6", "blur 0.9", "unsharp 0.8", "jpeg 75")}
    run = partial(srlib.evaluate, ["fast", "best"], "set14")
    save("damaged_photos", {k: run(scale, degrade=f, output=folder / k) for k, (scale, f) in labelled.items()})


def figure3_images():
    """The middle 204×204 of Set5's images and Set14's first four: the paper's were larger than 200×200."""
    for path in datasets.files("set5") + datasets.files("set14")[:4]:
        grey = luminance(srlib.read_image(path))
        top, left = ((size - 204) // 2 for size in grey.shape)
        yield path.stem.removesuffix("_GT"), grey[top : top + 204, left : left + 204]


def million_patches():
    return build_index(datasets.files("t91") + datasets.files("bsds200"), count=1_000_000).patches


def figure3_row(name, sharp, index, exact=False):
    small = observe(sharp, 2)
    lookup = look_up(small, index, exact=exact)
    estimate = embed(lookup, index)
    return {
        "image": name,
        "search": "exact" if exact else "lsh",
        "seed": index.settings.seed,
        "mse": round(mse(estimate, sharp), 3),
        "mse_back_projected": round(mse(finish(estimate, small, index), sharp), 3),
        "comparisons": round(lookup.neighbours.comparisons.mean()),
        "entries": round(lookup.neighbours.entries.mean()),
    }


def figure3(_):
    """LSH against exact search over a million patches: nine images, twenty draws of the hash functions."""
    patches, images = million_patches(), list(figure3_images())
    rows = [figure3_row(*image, Index(patches), exact=True) for image in images]
    for seed in range(20):
        index = Index(patches, replace(REPAIRED, seed=seed))
        rows += [figure3_row(*image, index) for image in images]
    save_table("figure3", rows)


def training_size_row(count):
    start = time.perf_counter()
    index = build_index(datasets.files("t91") + datasets.files("bsds200"), count=count)
    entropy, built, times = index.tables.entropy(), time.perf_counter() - start, []

    def paper(small, scale):
        start = time.perf_counter()
        result = srlib.zoom(small, scale, method="paper", model=index)
        times.append(time.perf_counter() - start)
        return result

    psnr = srlib.evaluate(paper, "set5", jobs=1, progress=False).mean("paper")
    row = {
        "patches": count,
        "psnr": psnr,
        "entropy": entropy,
        "build_seconds": built,
        "zoom_seconds": np.mean(times),
    }
    return {name: round(value, 3) for name, value in row.items()}


def training_size(_):
    """Set5 ×2 against the number of patches. Its times need an idle machine."""
    training_size_row(1000)  # compiles
    save_table(
        "training_size",
        [training_size_row(n) for n in (10**4, 30_000, 10**5, 300_000, 10**6, 3 * 10**6, 10**7)],
    )


if __name__ == "__main__":
    run_experiments([paper_sets, figure3, training_size, our_sets, damaged_photos], __doc__)
