"""Rebuild the models that ship in srlib/data/models. Needs t91 and bsds200, or pubfig83-aligned for faces."""

import argparse
import time
from dataclasses import replace
from functools import partial

import numpy as np

from srlib import Gallery, datasets
from srlib.degradations import jpeg, noisy
from srlib.images import crop_to_multiple, luminance
from srlib.regression.damage import jpeg_step
from srlib.regression.faces import SCALES, face_model, weigh_references
from srlib.regression.fitting import Design
from srlib.regression.fusion import Fusion
from srlib.regression.training import cascade, fit, sharp_crops, train_model
from srlib.resample import observe, resize, scaled_shape

FACES = "pubfig83-aligned"


def validation_photos():
    """Held out of every model. Designs are chosen on these, never on a test set."""
    return datasets.files("t91")[::9] + datasets.files("bsds200")[::20]


def training_photos():
    held_out = validation_photos()
    return [path for path in datasets.files("t91") + datasets.files("bsds200") if path not in held_out]


def photo_model(scale, stages, pairs):
    return train_model(training_photos(), scale, stages=stages, pairs=pairs)


def cleaner(kind):
    """From damaged small images to clean ones, both in units of the damage."""
    rng, damaged, targets = np.random.default_rng(0), [], []
    for crop in sharp_crops(training_photos(), 3, 6000):
        small = resize(crop, scaled_shape(crop.shape, 0.5)) if rng.random() < 0.7 else crop[:60, :60]
        if kind == "jpeg":
            worse = jpeg(small, rng.uniform(35, 92))
            level = jpeg_step(worse)
        else:
            level = rng.uniform(2, 10)
            worse = noisy(small, level, rng)
        if level:
            damaged.append(worse * np.float32(255 / level))
            targets.append(small.clip(0, 1) * np.float32(255 / level))
    first = Design(span=7, size=48, output_span=5, contrasts=5, branches=3, focus=1.5, prior=500, rounds=2, pairs=2000)
    return fit(damaged, targets, [first, replace(first, span=5, size=32, output_span=3, output_size=16, prior=2000)])


def face_people():
    """(those the cascades learn from, those that fusion learns from): both among the 55 training people."""
    people = datasets.people(FACES, "train")
    return [person for person in people if person not in people[::7]], people[::7]


def reframed(face, scale, rng):
    """A face a little smaller and off centre, so that the models depend on neither."""
    if rng.random() < 0.3:
        face = resize(face, (rng.integers(70, 96),) * 2).clip(0, 1)
    top, left = rng.integers(min(scale, 5), size=2)
    return np.ascontiguousarray(crop_to_multiple(face[top:, left:], scale))


def face_cascade(scale, stages, pairs):
    rng = np.random.default_rng(0)
    faces = [luminance(face) for person in face_people()[0] for face in datasets.load(FACES, person)]
    targets = [reframed(faces[n % len(faces)], scale, rng) for n in range(2 * pairs)]
    targets += sharp_crops(training_photos(), scale, pairs // (8 * scale))  # backgrounds, hats and spectacles
    designs = [replace(each, branches=8 if scale == 4 else 4) for each in cascade(scale, stages, pairs)]
    return fit([observe(target, scale) for target in targets], targets, designs)


def fusion_examples(scale, person, count):
    """(evidence, what the cascade missed) for some of a person's faces. Every fourth gets poor references."""
    model, people = face_model(scale), face_people()[1]
    own, strangers = (
        Gallery(crop_to_multiple(face, scale) for face in datasets.load(FACES, each))
        for each in (person, people[people.index(person) - 1])
    )
    upside_down = Gallery(face[::-1] for face in list(strangers)[:6])
    for n in range(count):
        poor = {3: strangers.subset(range(n % 20 + 1)), 7: upside_down}.get(n % 8)
        small = observe(own[n], scale)
        estimate = model(luminance(small))
        gallery = poor or own.subset(i for i in range(len(own)) if i != n)
        yield weigh_references(small, estimate, gallery, model), luminance(own[n]) - estimate


def fusion(scale):
    return Fusion.fit(each for person in face_people()[1] for each in fusion_examples(scale, person, 24))


RECIPES = {
    "photo-x2": partial(photo_model, 2, 12, 11_000),
    "photo-x3": partial(photo_model, 3, 10, 8000),
    "photo-x4": partial(photo_model, 4, 10, 7000),
    "jpeg": partial(cleaner, "jpeg"),
    "noise": partial(cleaner, "noise"),
    "face-x2": partial(face_cascade, 2, 5, 3000),
    "face-x3": partial(face_cascade, 3, 5, 5000),
    "face-x4": partial(face_cascade, 4, 8, 12_000),
    "face-x8": partial(face_cascade, 8, 5, 12_000),
    **{f"fusion-x{scale}": partial(fusion, scale) for scale in SCALES},  # each after its face cascade
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=RECIPES, metavar="NAME", help=", ".join(RECIPES))
    for name in parser.parse_args().names:
        start = time.perf_counter()
        RECIPES[name]().save(datasets.EMBEDDED / "models" / f"{name}.npz", overwrite=True)
        print(f"{name}: {(time.perf_counter() - start) / 60:.1f} minutes", flush=True)
