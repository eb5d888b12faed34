"""The limit of plain back-projection, in one step: the nearest image that reduces to the input."""

from functools import lru_cache

import numpy as np
from scipy import sparse

from srlib.images import Array, as_floats
from srlib.resample import Separable, resize_operator


@lru_cache(64)
def _operators(shape: tuple[int, ...], scale: int) -> tuple[Separable, Separable]:
    """Bicubic reduction D, and U(DU)⁻¹ for bicubic enlargement U. DU is near I, so a short series inverts it."""
    large = shape[0] * scale, shape[1] * scale
    down, up = resize_operator(large, shape), resize_operator(shape, large)
    lifts = []
    for d, u in (down.rows, up.rows), (down.columns, up.columns):
        identity = sparse.eye_array(d.shape[0])
        loss = identity - d.astype(float) @ u
        lift = u @ (identity + loss @ (identity + loss @ (identity + 2 * loss)))
        lift = lift * (abs(lift) >= 5e-4)
        lifts.append(sparse.diags_array(1 / lift.sum(axis=1)) @ lift)
    return down, Separable(*lifts)


def consistent_enlargement(small: Array, scale: int) -> Array:
    """The smoothest start for a grey image: back-projected bicubic. At scale 1, a copy."""
    small = as_floats(small).astype(np.float32)
    return small if scale == 1 else _operators(small.shape, scale)[1].on_stack(small[None])[0]


def reconcile(estimate: Array, small: Array) -> None:
    """Make a grey estimate reduce to `small`, in place. At scale 1, where `small` is damaged, do nothing."""
    if estimate.shape != small.shape:
        down, lift = _operators(small.shape, len(estimate) // len(small))
        lift.on_stack(as_floats(small) - down.on_stack(estimate[None]), add_to=estimate)
