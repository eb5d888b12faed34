"""Score the shipped models, or one of your own, on the validation images and people. Designs are chosen by this."""

import argparse
import time

import numpy as np
from splits import FACES, validation_people, validation_photos

import srlib
from srlib import datasets
from srlib.images import crop_to_multiple
from srlib.metrics import face_score, zoom_score


def photos(scale, model):
    originals = [crop_to_multiple(srlib.read_image(path), scale) for path in validation_photos()]
    for method in ("bicubic", "fast", "best"):
        how = {"method": method, "damage": "none", "model": None if method == "bicubic" else model}
        yield method, [zoom_score(srlib.zoom(srlib.observe(x, scale), scale, **how), x, scale).psnr for x in originals]


def faces(scale):
    """Each person's last ten photographs, which fusion didn't learn from, with the first sixty as references."""
    scores = {"bicubic": [], "no references": [], "best": []}
    for person in validation_people():
        own = [crop_to_multiple(face, scale) for face in datasets.load(FACES, person)]
        runs = [([], "bicubic"), ([], "best"), (srlib.Gallery(own[:60]), "best")]
        for face in own[-10:]:
            for each, (references, method) in zip(scores.values(), runs, strict=True):
                result = srlib.hallucinate(srlib.observe(face, scale), references, scale, method=method)
                each.append(face_score(result, face).psnr)
    return scores.items()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["photo", "face"])
    parser.add_argument("scales", nargs="+", type=int, metavar="SCALE")
    parser.add_argument("--model", help="a photo model, in place of the shipped one")
    arguments = parser.parse_args()
    for scale in arguments.scales:
        start = time.perf_counter()
        scores = photos(scale, arguments.model) if arguments.kind == "photo" else faces(scale)
        means = ", ".join(f"{name} {np.mean(each):.3f}" for name, each in scores)
        print(f"{arguments.kind} ×{scale}: {means} dB ({time.perf_counter() - start:.0f} s)")
