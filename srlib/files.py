"""Image files. Pillow reads and writes them, except 16-bit colour, which it would cut to 8 bits."""

import io
import warnings
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import ExifTags, Image, PngImagePlugin, UnidentifiedImageError

from srlib.images import Array, as_image, checked, has_alpha, planes, tag, tags, to_integers
from srlib.storage import PathLike, atomic

FORMATS = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".webp": "WEBP",
    ".bmp": "BMP",
}
_SUPPORTED = "srlib handles PNG, JPEG, TIFF, WebP and BMP"
_PICTURES = {
    *FORMATS,
    *[
        ".avif",
        ".cr2",
        ".dng",
        ".gif",
        ".heic",
        ".heif",
        ".jfif",
        ".jp2",
        ".jxl",
        ".nef",
        ".pgm",
        ".ppm",
        ".psd",
    ],
}
_OPTIONS: dict[str, dict] = {
    "PNG": {"compress_level": 3},
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "exact": True, "method": 0},
}
# EXIF orientation: (mirror first?, quarter turns anticlockwise)
_UPRIGHT = {2: (1, 0), 3: (0, 2), 4: (1, 2), 5: (1, 1), 6: (0, 3), 7: (1, 3), 8: (0, 1)}


def read_image(path: PathLike) -> Array:
    """Read a PNG, JPEG, TIFF, WebP or BMP file, upright, as float32 in 0-1.

    Palette and CMYK files become RGB; alpha is the last channel. The array remembers a 16-bit depth
    and an ICC profile, which srlib's functions pass on and `write_image` writes.
    """
    with Path(path).open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            with Image.open(file) as picture:
                return _decode(picture, Path(path))
        except UnidentifiedImageError:
            kind = Path(path).suffix[1:].upper() or "nameless"
            raise ValueError(f"{path}: can't read this {kind} file as an image; {_SUPPORTED}") from None
        except Image.DecompressionBombError:
            raise ValueError(f"{path}: past the limit of 178 megapixels for an input file") from None
        except (OSError, SyntaxError, RuntimeError, ValueError) as error:
            raise ValueError(f"{path}: {error}") from error


def _decode(picture: Image.Image, path: Path) -> Array:
    if picture.format not in (*FORMATS.values(), "MPO"):  # phones save JPEG with a preview as MPO
        raise ValueError(f"this is a {picture.format} file; {_SUPPORTED}")
    if picture.format != "MPO" and getattr(picture, "n_frames", 1) > 1:
        raise ValueError("the file has several pages or frames: save the one you want by itself")
    profile = picture.info.get("icc_profile") or None
    if picture.mode in ("RGB", "RGBA") and _is_deep(picture):
        pixels = _read_deep_colour(path, picture.format)
    else:
        picture.load()  # which turns a TIFF upright, and drops its tag
        if picture.mode == "CMYK" and profile:
            from PIL import ImageCms

            srgb = ImageCms.createProfile("sRGB")
            picture = ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, outputMode="RGB") or picture
            profile = None
        mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
        plain = picture.mode[0] in "IF"
        pixels = np.asarray(picture if plain else picture.convert(mode + "A" * picture.has_transparency_data))
    mirror, turns = _UPRIGHT.get(picture.getexif().get(ExifTags.Base.Orientation, 1), (0, 0))
    pixels = np.rot90(pixels[:, ::-1] if mirror else pixels, turns)
    return tag(as_image(pixels), 8 if pixels.dtype == np.uint8 else 16, profile)


def _is_deep(picture: Any) -> bool:
    if picture.format == "TIFF":
        return 16 in picture.tag_v2[ExifTags.Base.BitsPerSample]
    return picture.format == "PNG" and ";16" in picture.tile[0].args


def _read_deep_colour(path: Path, kind: str) -> Array:
    import imagecodecs
    import tifffile

    if kind == "PNG":
        return imagecodecs.png_decode(path.read_bytes())
    with tifffile.TiffFile(path) as tiff:
        return np.moveaxis(tiff.asarray(), tiff.pages[0].axes.index("S"), -1)


def output_format(path: PathLike, image: Array | None = None) -> str:
    """The format that a file name asks for. Refuses one that can't hold the image's transparency."""
    kind = FORMATS.get(Path(path).suffix.lower())
    if kind is None:
        raise ValueError(f"{path}: can't write {Path(path).suffix or 'a name without a suffix'}; {_SUPPORTED}")
    if kind in ("JPEG", "BMP") and image is not None and has_alpha(image) and to_integers(image[..., -1]).min() < 255:
        raise ValueError(f"{path}: {kind} can't hold this picture's transparency; use PNG, TIFF or WebP")
    return kind


def as_stored(path: PathLike, image: ArrayLike) -> Array:
    """The integer pixels that a file of this name would hold, with the image's profile."""
    bits, profile = tags(image)
    layers = planes(checked(image))
    kind = output_format(path, layers)
    if kind in ("JPEG", "BMP") and has_alpha(layers):
        layers = layers[..., :-1]
    bits = bits if kind in ("PNG", "TIFF") else 8
    return tag(layers if layers.dtype == f"uint{bits}" else to_integers(layers, bits), bits, profile)


def write_image(path: PathLike, image: ArrayLike, *, overwrite: bool = False) -> None:
    """Write an image atomically, in the format of its suffix. Replaces no file unless `overwrite`.

    PNG and TIFF get 16 bits if the image came from 16 bits. WebP is lossless; JPEG has quality 95.
    """
    kind, pixels = output_format(path), as_stored(path, image)
    bits, profile = tags(pixels)
    with atomic(path, overwrite=overwrite) as scratch:
        if bits == 16 and pixels.shape[2] > 1:
            _write_deep_colour(scratch, kind, np.ascontiguousarray(pixels), profile)
        else:
            picture = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
            picture.save(scratch, kind, icc_profile=profile, **_OPTIONS.get(kind, {}))


def _write_deep_colour(path: Path, kind: str, pixels: Array, profile: bytes | None) -> None:
    if kind == "TIFF":
        import tifffile

        photometric = "rgb" if pixels.shape[2] > 2 else "minisblack"
        alpha = ["unassalpha"] * has_alpha(pixels)
        tifffile.imwrite(path, pixels, photometric=photometric, extrasamples=alpha, iccprofile=profile)
        return
    import imagecodecs

    encoded, header_end = imagecodecs.png_encode(pixels, level=3), 33
    with path.open("wb") as file:
        file.write(encoded[:header_end])
        if profile:
            PngImagePlugin.putchunk(file, b"iCCP", b"ICC profile\0\0" + zlib.compress(profile))
        file.write(encoded[header_end:])


def image_files(folder: PathLike, *, recursive: bool = False) -> list[Path]:
    """A folder's pictures in name order. Hidden files, and files that aren't pictures, are passed over.

    Pictures in formats that srlib doesn't read are listed, so that reading them names the cause.
    """
    if not Path(folder).is_dir():
        raise FileNotFoundError(f"{folder} is not a folder")
    found = [
        path
        for path in Path(folder).glob("**/*" if recursive else "*")
        if path.suffix.lower() in _PICTURES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not found:
        raise FileNotFoundError(f"{folder} holds no pictures; {_SUPPORTED}")
    return sorted(found, key=Path.as_posix)
