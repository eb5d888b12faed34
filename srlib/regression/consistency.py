"""Back-projection in one step: the nearest image that reduces to the input."""

from functools import lru_cache

import numpy as np
from scipy import sparse

from srlib.banded import Sandwich
from srlib.images import Array
from srlib.resample import resizing


@lru_cache(32)
def _operators(shape: tuple[int, ...], scale: int) -> tuple[Sandwich, Sandwich]:
    """−D for bicubic reduction D, and U(DU)⁻¹ for bicubic enlargement U. DU is near I, so a short series inverts it."""
    large = shape[0] * scale, shape[1] * scale
    down, up = resizing(large, shape), resizing(shape, large)
    lifts = []
    for d, u in (down.rows, up.rows), (down.columns, up.columns):
        identity = sparse.eye_array(d.shape[0])
        loss = identity - d.astype(float) @ u
        lift = (u @ (identity + loss @ (identity + loss @ (identity + 2 * loss)))).toarray()
        lift[np.abs(lift) < 5e-4] = 0
        lifts.append(lift / lift.sum(axis=1, keepdims=True))
    return Sandwich(-down.rows.toarray(), down.columns.toarray()), Sandwich(*lifts)


def consistent_enlargement(small: Array, scale: int) -> Array:
    """The smoothest start for a grey image: back-projected bicubic. At scale 1, a copy."""
    if scale == 1:
        return small.copy()
    estimate = np.zeros((small.shape[0] * scale, small.shape[1] * scale), np.float32)
    _operators(small.shape, scale)[1].add(np.ascontiguousarray(small), estimate)
    return estimate


def reconcile(estimate: Array, small: Array) -> None:
    """Make a grey estimate reduce to `small`, in place. At scale 1, where `small` is damaged, do nothing."""
    if estimate.shape != small.shape:
        minus_down, lift = _operators(small.shape, len(estimate) // len(small))
        error = small.copy()
        minus_down.add(estimate, error)
        lift.add(error, estimate)
