"""An executable companion to two super-resolution papers.

Names load on first use, so that importing srlib, or asking the command for help, costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "read_image": "_io.reading",
    "write_image": "_io.writing",
    "downscale": "resample",
    "upscale": "resample",
    "psnr": "metrics",
    "ssim": "metrics",
    "zoom": "zooming",
    "hallucinate": "hallucination",
    "sift_flow": "faces.flow",
    "Gallery": "faces.candidates",
    "evaluate": "evaluation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'srlib' has no attribute {name!r}")
    return getattr(import_module(f"srlib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
