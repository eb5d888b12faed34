"""Writing pictures, with as much of their record as the format holds."""

import io
import struct
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike
from PIL import ExifTags, Image, PngImagePlugin

from srlib._io.colour import colour_space, needs_png, profile_of, to_srgb
from srlib._io.storage import PathLike, atomic
from srlib.images import Array, checked, has_alpha, planes, to_integers
from srlib.metadata import Metadata, metadata_of, with_metadata

_SUFFIXES = {"PNG": ".png", "JPEG": ".jpg .jpeg .jfif .jpe", "TIFF": ".tif .tiff", "WEBP": ".webp", "BMP": ".bmp"}
FORMATS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_LONGEST_SIDE = {"JPEG": 65_500, "WEBP": 16_383}
_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "exact": True, "method": 0},
}


def output_format(path: PathLike, image: Array | None = None, shape: tuple[int, ...] | None = None) -> str:
    """The format that a file name asks for. Refuses one that can't hold the image, at its size or at `shape`."""
    kind, suffix = FORMATS.get(Path(path).suffix.lower()), Path(path).suffix or "a name without a suffix"
    if kind is None:
        raise ValueError(f"{path}: can't write {suffix}; srlib writes PNG, JPEG, TIFF, WebP and BMP")
    if image is None:
        return kind
    if max((shape or image.shape)[:2]) > _LONGEST_SIDE.get(kind, np.inf):
        raise ValueError(f"{path}: {kind} is limited to {_LONGEST_SIDE[kind]:,} pixels a side; use PNG or TIFF")
    if kind in ("JPEG", "BMP") and has_alpha(image) and to_integers(image[..., -1]).min() < 255:
        raise ValueError(f"{path}: {kind} can't hold this picture's transparency; use PNG, TIFF or WebP")
    if kind != "PNG" and needs_png(metadata_of(image).colour):
        raise ValueError(f"{path}: {kind} can't describe this picture's wide or high-range colours; use PNG")
    return kind


def as_stored(path: PathLike, image: ArrayLike) -> Array:
    """The integer pixels that a file of this name would hold, with the image's record."""
    metadata = metadata_of(image)
    layers = planes(checked(image))
    kind = output_format(path, with_metadata(layers, metadata))
    if kind in ("JPEG", "BMP") and has_alpha(layers):
        layers = layers[..., :-1]
    bits = metadata.bits if kind in ("PNG", "TIFF") else 8
    levels = layers if layers.dtype == f"uint{bits}" else to_integers(layers, bits)
    return with_metadata(levels, replace(metadata, bits=bits))


def write_image(path: PathLike, image: ArrayLike, *, overwrite: bool = False) -> None:
    """Write a picture, whole or not at all, with the depth, colours, resolution and credits that it carries.

    Parameters
    ----------
    path : str or path
        Its suffix chooses PNG, JPEG (quality 95), TIFF, WebP (lossless) or BMP. PNG and TIFF can hold 16 bits.
    image : array_like
    overwrite : bool
        Replace an existing file.
    """
    kind, stored = output_format(path), as_stored(path, image)
    metadata, pixels = metadata_of(stored), np.ascontiguousarray(stored[..., 0] if stored.shape[2] == 1 else stored)
    space = "RGB" if stored.shape[2] > 2 else "GRAY"
    if not metadata.profile or colour_space(metadata.profile) != space:
        metadata = replace(metadata, profile=None if kind == "PNG" else profile_of(metadata.colour, space))
    with atomic(path, overwrite=overwrite) as file:
        if kind == "PNG":
            _write_png(file, pixels, metadata)
        elif kind == "TIFF":
            _write_tiff(file, pixels, metadata)
        else:
            picture, profile = Image.fromarray(pixels), metadata.profile
            if profile and (kind == "BMP" or (kind, space) == ("WEBP", "GRAY")):  # WebP is always RGB
                picture, profile = to_srgb(picture, profile), None
            resolution = {"dpi": metadata.dpi} if metadata.dpi and max(metadata.dpi) < 2**16 else {}
            picture.save(file, kind, icc_profile=profile, exif=_exif(metadata), **resolution, **_OPTIONS.get(kind, {}))


def _exif(metadata: Metadata) -> bytes:
    exif = Image.Exif()
    for name, value in metadata.exif.items():
        if name.endswith("Original"):
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base[name]] = value.decode("ascii", "replace")
        else:
            exif[ExifTags.Base[name]] = value
    if metadata.dpi:
        tags = ExifTags.Base.XResolution, ExifTags.Base.YResolution, ExifTags.Base.ResolutionUnit
        exif.update(zip(tags, (*metadata.dpi, 2), strict=True))
    return exif.tobytes() if metadata.exif or metadata.dpi else b""


def _write_png(file: BinaryIO, pixels: Array, metadata: Metadata) -> None:
    if metadata.bits == 16:
        import imagecodecs

        encoded = memoryview(imagecodecs.png_encode(pixels, level=3))
    else:
        Image.fromarray(pixels).save(buffer := io.BytesIO(), "PNG", compress_level=3)
        encoded = buffer.getbuffer()
    chunks = {
        **metadata.colour,
        b"iCCP": metadata.profile and b"ICC profile\0\0" + zlib.compress(metadata.profile),
        b"pHYs": metadata.dpi and struct.pack(">IIB", *(round(each / 0.0254) for each in metadata.dpi), 1),
        b"eXIf": metadata.exif and _exif(metadata).removeprefix(b"Exif\0\0"),
    }
    file.write(encoded[:33])  # the signature and the header
    for name, content in chunks.items():
        if content and not (name == b"sRGB" and metadata.profile):
            PngImagePlugin.putchunk(file, name, content)
    file.write(encoded[33:])


def _write_tiff(file: BinaryIO, pixels: Array, metadata: Metadata) -> None:
    import tifffile

    tifffile.imwrite(
        file,
        pixels,
        photometric="rgb" if planes(pixels).shape[2] > 2 else "minisblack",
        planarconfig="contig" if pixels.ndim == 3 else None,
        extrasamples=["unassalpha"] * has_alpha(pixels),
        iccprofile=metadata.profile,
        resolution=metadata.dpi,
        extratags=[(ExifTags.Base[name], "s", 0, value) for name, value in metadata.exif.items()],
        metadata=None,
    )
