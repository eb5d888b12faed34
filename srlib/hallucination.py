"""`hallucinate`: enlarge a face with the help of other photographs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from srlib.faces.candidates import Candidate, Gallery, as_gallery, find_candidates
from srlib.faces.convex import solve
from srlib.faces.flow import check_flow_size
from srlib.faces.tappen import solve_nonconvex
from srlib.hashing.backprojection import back_projected_bicubic
from srlib.images import Array, as_image, luminance, opaque, through_door, whole_scale
from srlib.regression.faces import enlarge_face, face_model, find_matches
from srlib.resample import scaled_shape, upscale

METHODS = ("best", "paper", "tappen", "tv", "backprojection", "bicubic")


def hallucinate(
    face: ArrayLike, references: Iterable[ArrayLike], scale: int = 4, *, method: str = "best", **options: Any
) -> Array:
    """Enlarge a face `scale` times. The new detail is a guess, and no evidence of who someone is.

    Parameters
    ----------
    references : sharp faces framed about as `face` is, or a `Gallery` of them to reuse across queries.
    method : "best" (ours), "paper" (Eq. 1 on six SIFT-flow-aligned candidates), "tappen" (a non-convex
        term on the same candidates), or a baseline that uses no references: "tv" (Eq. 1 with γ = 0),
        "backprojection" or "bicubic".
    options : for "paper" and "tv", the keywords of `srlib.faces.convex.solve`.
    """
    gallery, scale = as_gallery(references), whole_scale(scale)

    def enlarge(small: Array) -> Array:
        check_request(small.shape, scale, method)
        if small.ndim == 3 and (small == small[..., :1]).all():  # grey, though stored as RGB
            return np.dstack([enlarge(np.ascontiguousarray(small[..., 0]))] * 3)
        if method == "best":
            return enlarge_face(small, gallery, scale, **options)
        if method == "bicubic":
            return upscale(small, scale, **options)
        if method == "backprojection":
            return back_projected_bicubic(small, scale, **options)
        if method == "tv":
            return solve(small, [], scale, **options).image
        if not gallery:
            raise ValueError(f"method {method!r} needs at least one reference; 'best' and 'tv' need none")
        candidates = [candidate.warped for candidate in find_candidates(small, gallery, scale)]
        if method == "tappen":
            return solve_nonconvex(small, candidates, scale, **options)
        return solve(small, candidates, scale, **options).image

    return through_door(face, enlarge, lambda alpha: upscale(alpha, scale))


def check_request(shape: tuple[int, ...], scale: int, method: str) -> None:
    """Refuse an unknown method, a bad scale, or a face past the size limit."""
    if method not in METHODS:
        raise ValueError(f"unknown method {method!r}: expected one of {', '.join(METHODS)}")
    check_flow_size(scaled_shape(shape, whole_scale(scale)))


def chosen_candidates(face: ArrayLike, gallery: Gallery, scale: int, method: str) -> list[Candidate]:
    """The references that a method draws on, best first, with their warps."""
    small = opaque(as_image(face))
    if method != "best":
        return find_candidates(small, gallery, scale) if method in ("paper", "tappen") else []
    model = face_model(scale)
    return [each.candidate for each in find_matches(small, model(luminance(small)), gallery, model)]
