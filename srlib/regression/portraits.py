"""Our method for faces joins the two papers: a hashed cascade, then detail from SIFT-flow-aligned references."""

from dataclasses import dataclass

import numpy as np

from srlib._kernels.plateaus import calm_plateaus
from srlib._kernels.threads import thread_map
from srlib.faces.candidates import Candidate, Gallery, coarse_energies, describe
from srlib.faces.dense_sift import dense_sift, pyramid
from srlib.faces.flow import match, warp
from srlib.images import Array, luminance
from srlib.regression.damage import assess
from srlib.regression.fusion import gather_evidence, shipped_fusion
from srlib.regression.model import Model, shipped
from srlib.regression.photos import add_colour, clean
from srlib.resample import resize

SCALES = (2, 3, 4, 8)
MATCHES = 20


@dataclass(frozen=True)
class Match:
    """A candidate, and the pair that fusion compares: the cascade's version of it and its luminance, both warped."""

    candidate: Candidate
    pair: tuple[Array, Array]


def find_matches(small: Array, estimate: Array, gallery: Gallery, model: Model, count: int = MATCHES) -> list[Match]:
    """The references, mirrored or not, that rank best, each aligned to the cascade's grey `estimate`."""
    scale = model.scale
    prepared = gallery.prepare(small.shape, scale)
    energies = [coarse_energies(describe(side, scale), prepared) for side in (small, small[:, ::-1])]
    levels = pyramid(dense_sift(estimate.clip(0, 1)))

    def align(place: int) -> Match:
        mirrored, index = divmod(place, len(prepared))
        view = np.s_[:, :: -1 if mirrored else 1]
        sharp, guess = prepared[index].sharp[view], model(luminance(prepared[index].small)[view]).clip(0, 1)
        found = match(levels, pyramid(dense_sift(guess)))
        warped, warped_guess = (warp(each, found.flow, smoothing=scale / 2) for each in (sharp, guess))
        return Match(Candidate(index, found.energy, found.flow, sharp, warped), (warped_guess, luminance(warped)))

    return thread_map(align, np.argsort(np.ravel(energies), kind="stable")[:count].tolist())


def face_model(scale: int) -> Model:
    """The cascade for a scale, or for the next that has one."""
    return shipped(f"face-x{min(each for each in SCALES if each >= scale)}")


def enlarge_face(small: Array, gallery: Gallery, scale: int) -> tuple[Array, list[Candidate]]:
    """Enlarge a grey or RGB face, and say which references helped. The gallery may be empty."""
    model, damage = face_model(scale), assess(small)
    grey = clean(luminance(small), damage)
    sharp = model(grey)
    if matches := find_matches(small, sharp, gallery, model) if gallery else []:
        evidence = gather_evidence(sharp, [each.pair for each in matches], model.scale)
        sharp = shipped_fusion(model.scale)(sharp, evidence, grey)
    if damage.kind == "none":
        calm_plateaus(sharp, grey)
    result = add_colour(small, sharp, damage)
    result = result if model.scale == scale else resize(result, (len(small) * scale, small.shape[1] * scale))
    return result, [each.candidate for each in matches]
