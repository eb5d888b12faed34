"""`hallucinate`: enlarge a face with the help of other photographs."""

from collections.abc import Iterable
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from srlib.faces.candidates import Candidate, Gallery, as_gallery, find_candidates
from srlib.faces.convex import solve
from srlib.faces.flow import check_flow_size
from srlib.faces.tappen import solve_nonconvex
from srlib.hashing.backprojection import back_project
from srlib.images import Array, check_options, map_image, whole_scale
from srlib.regression.damage import assess, stated
from srlib.regression.portraits import enlarge_face
from srlib.resample import enlarge, scaled_shape, upscale

METHODS = ("best", "paper", "tappen", "tv", "backprojection", "bicubic")


def hallucinate(
    face: ArrayLike, references: Iterable[ArrayLike], scale: int = 4, *, method: str = "best", **options: Any
) -> Array:
    """Enlarge a face. The new detail is a guess, and no evidence of who someone is.

    Parameters
    ----------
    face : array_like
    references : iterable of array_like, or Gallery
        Sharp faces, framed about as `face` is. A `Gallery` keeps its preparation for the next query.
    scale : int
        From 2 to 8.
    method : str
        "best" (ours), "paper" (Eq. 1 on SIFT-flow-aligned candidates), "tappen" (a non-convex term on the same
        candidates), or a baseline that uses no references: "tv" (Eq. 1 with γ = 0), "backprojection" or "bicubic".
    **options
        For "best", `damage`, `blur` and `noise`, as `zoom` takes them.
        For "paper" and "tappen", the number of `candidates`, by default 6. For "paper" and "tv", the keywords of
        `srlib.faces.convex.solve`, such as `fidelity` (λ) and `detail` (γ).

    Returns
    -------
    ndarray

    Examples
    --------
    >>> face, *others = srlib.datasets.load("orl", "s05")
    >>> small = srlib.observe(face, 4)
    >>> round(srlib.psnr(hallucinate(small, others, method="paper", candidates=3), face))
    32
    """
    return hallucinate_with_sources(face, as_gallery(references), scale, method, **options)[0]


def hallucinate_with_sources(
    face: ArrayLike, gallery: Gallery, scale: int, method: str, **options: Any
) -> tuple[Array, list[Candidate]]:
    """`hallucinate`'s result, and the references that it drew on, best first, with their warps."""
    scale, sources = whole_scale(scale), list[Candidate]()

    def restore(small: Array) -> Array:
        check_request(small.shape, scale, method, options)
        if method in ("paper", "tappen") and not gallery:
            raise ValueError(f"method {method!r} needs at least one reference; 'best' and 'tv' need none")
        if method == "bicubic" or (small == small[0, 0]).all():  # a blank picture holds no face
            return upscale(small, scale)
        if small.ndim == 3 and (small == small[..., :1]).all():  # grey, though stored as RGB
            return np.dstack([restore(np.ascontiguousarray(small[..., 0]))] * 3)
        if method == "best":
            result, sources[:] = enlarge_face(small, gallery, scale, stated(**options) or assess(small))
            return result
        if method == "backprojection":
            return back_project(enlarge(small, scale), small)
        if method != "tv":
            sources[:] = find_candidates(small, gallery, scale, count=options.pop("candidates", 6))
        g = [each.warped for each in sources]
        if method == "tappen":
            return solve_nonconvex(small, g, scale, **options)
        return solve(small, g, scale, **options).image

    return map_image(face, restore, lambda alpha: upscale(alpha, scale)), sources


def check_request(shape: tuple[int, ...], scale: int, method: str, options: Iterable[str] = ()) -> None:
    """Refuse an unknown method or option, a bad scale, or a face past the size limit."""
    convex, nonconvex = (list(signature(each).parameters)[3:] for each in (solve, solve_nonconvex))
    known = {"paper": ["candidates", *convex], "tappen": ["candidates", *nonconvex], "tv": convex}
    check_options(method, options, METHODS, best=["damage", "blur", "noise"], **known)
    check_flow_size(scaled_shape(shape, whole_scale(scale)))
