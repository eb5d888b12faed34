"""PSNR and SSIM, and the two protocols that decide what they are computed on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from srlib.images import Array, as_image, opaque, to_integers

SSIM_SIDE = 11
_STRIP = 128  # rows of windows at a time: a whole picture would take about 100 bytes a pixel


def _levels(image: ArrayLike, truth: ArrayLike, scale: int | None) -> tuple[Array, Array]:
    """Both images as an 8-bit file would hold them, so that saving a result doesn't change its score."""
    first, second = (to_integers(opaque(as_image(each))) for each in (image, truth))
    if first.shape != second.shape:
        raise ValueError(f"expected an image shaped {second.shape} like the original, got {first.shape}")
    if scale is None:
        return first, second
    if scale not in range((min(first.shape[:2]) + 1) // 2):
        raise ValueError(f"can't shave {scale!r} pixels off each side of a {first.shape[1]}×{first.shape[0]} image")
    inside = np.s_[int(scale) : -int(scale) or None]
    return studio_luminance(first[inside, inside]), studio_luminance(second[inside, inside])


def protocol(scale: int | None = None) -> str:
    """What `psnr` and `ssim` are computed on, given this `scale`, in a few words."""
    shaved = f"studio-range Y, {scale} pixel{'s' * (scale != 1)} shaved"
    return "every channel of the whole 8-bit image" if scale is None else shaved


def mse(image: ArrayLike, truth: ArrayLike, scale: int | None = None) -> float:
    """Mean squared error, in squared 8-bit levels."""
    first, second = _levels(image, truth, scale)
    return float(np.mean((first.astype(np.float64) - second) ** 2))


def psnr(image: ArrayLike, truth: ArrayLike, scale: int | None = None) -> float:
    """Peak signal-to-noise ratio in dB.

    Parameters
    ----------
    image, truth : array_like
        Of one shape. Both are rounded to 8 bits, as a file would hold them.
    scale : int, optional
        Score as the tables of Set5, Set14 and B100 do: on studio-range Y, with this many pixels shaved off each side.
        By default every pixel and channel counts.

    Returns
    -------
    float
        Infinite for equal images.

    Examples
    --------
    >>> round(psnr(np.zeros((2, 2)), np.full((2, 2), 0.2)), 2)
    13.98
    """
    error = mse(image, truth, scale)
    return float(10 * np.log10(255**2 / error)) if error else np.inf


def ssim(image: ArrayLike, truth: ArrayLike, scale: int | None = None) -> float:
    """Wang's SSIM (Gaussian window of σ = 1.5, population covariance), averaged over the channels.

    Parameters
    ----------
    image, truth : array_like
        As for `psnr`, and at least 11×11.
    scale : int, optional
        As for `psnr`.

    Returns
    -------
    float
    """
    from skimage.metrics import structural_similarity

    first, second = _levels(image, truth, scale)
    if min(first.shape[:2]) < SSIM_SIDE:
        raise ValueError(f"SSIM needs at least 11×11 pixels, got {first.shape[1]}×{first.shape[0]}")
    channel_axis = 2 if first.ndim == 3 else None
    options = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False, "data_range": 255}
    strips = [np.s_[top : top + _STRIP + SSIM_SIDE - 1] for top in range(0, len(first) - SSIM_SIDE + 1, _STRIP)]
    means = [structural_similarity(first[x], second[x], channel_axis=channel_axis, **options) for x in strips]
    return float(np.average(means, weights=[len(first[x]) - SSIM_SIDE + 1 for x in strips]))


@dataclass(frozen=True)
class Score:
    """PSNR in dB, and SSIM."""

    psnr: float
    ssim: float

    def __str__(self) -> str:
        return f"{self.psnr:.2f} dB / {self.ssim:.3f}"


def studio_luminance(image: Array) -> Array:
    """8-bit Y in 16-235, as MATLAB's rgb2ycbcr gives it. A grey image is Y as it stands."""
    if image.ndim == 2:
        return image
    weighted = image[..., 0] * 65.481 + image[..., 1] * 128.553 + image[..., 2] * 24.966
    return (weighted / 255 + 16.5).astype(np.uint8)


def zoom_score(image: ArrayLike, truth: ArrayLike, scale: int) -> Score:
    """The protocol of Set5, Set14 and B100: studio-range Y, with `scale` pixels shaved off each side."""
    y = _levels(image, truth, scale)
    return Score(psnr(*y), ssim(*y))


def face_score(image: ArrayLike, truth: ArrayLike) -> Score:
    """The protocol for faces: every channel of the whole 8-bit image."""
    return Score(psnr(image, truth), ssim(image, truth))
