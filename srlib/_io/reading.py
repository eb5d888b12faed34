"""Reading pictures. A decoder says what a file's samples mean, and one path makes an image of them."""

import io
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin, TiffImagePlugin, UnidentifiedImageError

from srlib._io.colour import CHUNKS, colour_space, to_srgb
from srlib._io.storage import PathLike
from srlib.images import Array, as_floats, planes
from srlib.metadata import Metadata, with_metadata

_KEPT = ("Artist", "Copyright", "DateTime", "DateTimeOriginal", "OffsetTimeOriginal")
_NOT_PICTURES = {"BUFR", "EPS", "GRIB", "HDF5", "IPTC", "MPEG", "WMF"}  # Pillow only names them, or runs a program
_UNREAD = {".arw", ".cr2", ".cr3", ".dng", ".jxl", ".nef"}
_SEVERAL = "the file has several pages or frames: save the one you want by itself"
# EXIF orientation: (mirror first?, quarter turns anticlockwise)
_UPRIGHT = {2: (1, 0), 3: (0, 2), 4: (1, 2), 5: (1, 1), 6: (0, 3), 7: (1, 3), 8: (0, 1)}

Decoded = tuple[Array, Metadata, Mapping[str, Any]]  # samples that fill their type's range; the record; EXIF by name


@cache
def _formats() -> dict[str, str]:
    """The format of each suffix that Pillow reads, with the HEIC plug-in."""
    import pillow_heif

    pillow_heif.register_heif_opener()
    readable = Image.registered_extensions().items()
    return {suffix: kind for suffix, kind in readable if kind in Image.OPEN and kind not in _NOT_PICTURES}


def read_image(path: PathLike) -> Array:
    """Read a picture: PNG, JPEG, TIFF, WebP, HEIC, AVIF, GIF, or any other still image that Pillow reads.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    ndarray
        Upright float32 in 0-1: grey or RGB, with any alpha last. It carries the file's
        `srlib.metadata.Metadata`, which srlib's functions pass on and `write_image` writes.
    """
    with Path(path).open("rb") as file:
        try:
            is_tiff = file.peek(4)[:4] in TiffImagePlugin.PREFIXES
            samples, metadata, exif = (_decode_tiff if is_tiff else _decode)(file)
            return _as_picture(samples, metadata, exif)
        except UnidentifiedImageError:
            kind = Path(path).suffix[1:].upper() or "nameless"
            raise ValueError(f"{path}: can't read this {kind} file as an image") from None
        except Image.DecompressionBombError:
            raise ValueError(f"{path}: past the limit of 178 megapixels for an input file") from None
        except MemoryError:
            raise
        except Exception as error:  # each decoder has errors of its own for a damaged file
            raise ValueError(f"{path}: {error}") from error


def _as_picture(samples: Array, metadata: Metadata, exif: Mapping[str, Any]) -> Array:
    if samples.dtype.kind not in "buf":
        raise ValueError(f"its samples are {samples.dtype}, which has no standard black and white")
    if samples.dtype.kind == "f" and not -0.002 < samples.min() <= samples.max() < 1.002:
        raise ValueError(f"its values run from {samples.min():.3g} to {samples.max():.3g}: scale them to 0-1 first")
    mirror, turns = _UPRIGHT.get(exif.get("Orientation", 1), (0, 0))
    image = np.ascontiguousarray(as_floats(np.rot90(samples[:, ::-1] if mirror else samples, turns)), np.float32)
    image = image.clip(0, 1) if samples.dtype.kind == "f" else image
    dpi = metadata.dpi if metadata.dpi and all(0 < each < 1e6 for each in metadata.dpi) else None
    kept = {name: text for name in _KEPT if isinstance(exif.get(name), bytes) and (text := exif[name].strip(b"\0 "))}
    metadata = replace(metadata, dpi=(dpi[1], dpi[0]) if dpi and turns % 2 else dpi, exif=kept)
    return with_metadata(image[..., 0] if image.shape[2:] == (1,) else image, metadata)


def _decode(file: BinaryIO) -> Decoded:
    with Image.open(file, formats=list(dict.fromkeys(["PNG", "JPEG", *_formats().values()]))) as picture:
        # These formats' further frames are previews, layers and thumbnails.
        if picture.format not in ("MPO", "PSD", "TIFF") and getattr(picture, "n_frames", 1) > 1:
            raise ValueError(_SEVERAL)
        colour, deep = _colour_and_depth(picture, file)
        picture.load()  # which turns a TIFF upright, and drops its tag
        exif, profile = picture.getexif(), picture.info.get("icc_profile") or None
        dpi = None if picture.format == "TIFF" else picture.info.get("dpi")  # there, Pillow makes one up
        tags: dict[str, Any] = {k: x.encode() for k, x in picture.info.items() if k in _KEPT and isinstance(x, str)}
        for tag, value in {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}.items():
            tags[ExifTags.TAGS.get(tag, "")] = value.encode("latin-1", "replace") if isinstance(value, str) else value
        if deep is not None:
            samples = deep
        elif picture.mode[0] in "IF":
            samples = np.asarray(picture, np.uint16 if picture.format == "PPM" and picture.mode == "I" else None)
        elif picture.mode == "CMYK":
            fits = profile and colour_space(profile) == "CMYK"
            samples = np.asarray(to_srgb(picture, profile) if profile and fits else picture.convert("RGB"))
            profile = None
        else:
            mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
            samples = np.asarray(picture.convert(mode + "A" * picture.has_transparency_data))
    if dpi is None and "XResolution" in tags:
        inch = {2: 1, 3: 2.54}.get(tags.get("ResolutionUnit", 2), 0)
        dpi = [inch * tags.get(name, 0) for name in ("XResolution", "YResolution")]
    dpi = dpi and (float(dpi[0]), float(dpi[1]))
    return samples, Metadata(8 if samples.itemsize == 1 else 16, profile, colour, dpi), tags


def _colour_and_depth(picture: Image.Image, file: BinaryIO) -> tuple[dict[bytes, bytes], Array | None]:
    """What Pillow drops from PNG and HEIC: how the colours are coded, and samples of more than 8 bits."""
    if picture.format == "PNG":
        file.seek(8)
        stream, chunks = PngImagePlugin.ChunkStream(file), {}
        while (chunk := stream.read())[0] != b"IDAT":
            chunks[chunk[0]] = file.read(chunk[2] + 4)[:-4]
        colour = {name: chunks[name] for name in CHUNKS if name in chunks}
        if chunks[b"IHDR"][8] < 16:
            return colour, None
        import imagecodecs

        file.seek(0)
        return colour, imagecodecs.png_decode(file.read())
    if picture.format == "HEIF":
        import pillow_heif

        stated = picture.info.get("nclx_profile", {})
        codes = stated.get("color_primaries", 2), stated.get("transfer_characteristics", 2)  # 2 is unspecified
        usual = picture.info.get("icc_profile") or (codes[0] in (1, 2) and codes[1] in (1, 2, 6, 13))
        file.seek(0)
        deep = pillow_heif.open_heif(io.BytesIO(file.read()), False) if picture.info["bit_depth"] > 8 else None
        return {} if usual else {b"cICP": bytes([*codes, 0, 1])}, None if deep is None else np.array(deep)
    return {}, None


def _decode_tiff(file: BinaryIO) -> Decoded:
    """Grey and RGB of every depth. Pillow has the other colour spaces and one-bit pictures, at 8 bits."""
    import tifffile

    with tifffile.TiffFile(file) as tiff:
        pages = [page for page in tiff.pages if not (page.is_reduced or page.is_mask)]
        if len(pages) != 1:
            raise ValueError(_SEVERAL if pages else "the file is cut off, or is raw and shows only a preview")
        page, kind = pages[0], tifffile.PHOTOMETRIC
        if page.imagelength * page.imagewidth > 2 * (Image.MAX_IMAGE_PIXELS or np.inf):
            raise Image.DecompressionBombError
        if page.photometric not in (kind.MINISWHITE, kind.MINISBLACK, kind.RGB) or page.bitspersample == 1:
            if page.dtype.itemsize > 1:
                raise ValueError(f"can't keep {page.bitspersample}-bit {page.photometric.name} colour: save it as RGB")
            return _decode(file)
        if max(np.add(page.dataoffsets, page.databytecounts)) > tiff.filehandle.size:
            raise ValueError("the file is cut off")
        samples = planes(np.moveaxis(page.asarray(), 0, -1) if page.axes[0] == "S" else page.asarray())
        tags = {tag.name: tag.value for tag in page.tags if tag.name in (*_KEPT, "Orientation")}
        tags |= page.tags.valueof("ExifTag", {})
        dpi = page.get_resolution("inch") if page.resolutionunit > 1 and "XResolution" in page.tags else None
        metadata = Metadata(8 if samples.itemsize == 1 else 16, page.iccprofile, dpi=dpi)
    if samples.dtype.kind == "u":
        bits = page.bitspersample if isinstance(page.bitspersample, int) else 8
        samples = np.divide(samples, 2**bits - 1, dtype=np.float32)
    count, extra = 3 if page.photometric == kind.RGB else 1, (*page.extrasamples, tifffile.EXTRASAMPLE.UNASSALPHA)[0]
    samples = samples[..., : count + (extra != tifffile.EXTRASAMPLE.UNSPECIFIED)]
    colours, alpha = samples[..., :count], samples[..., count:]
    if extra == tifffile.EXTRASAMPLE.ASSOCALPHA and samples.dtype.kind == "f":
        colours[:] = np.divide(colours, alpha, out=np.zeros_like(colours), where=alpha > 0).clip(max=1)
    if page.photometric == kind.MINISWHITE:
        colours[:] = 1 - colours
    return samples, metadata, {name: x.encode() if isinstance(x, str) else x for name, x in tags.items()}


def image_files(folder: PathLike, *, recursive: bool = False) -> list[Path]:
    """A folder's pictures in name order. Hidden files, and files that aren't pictures, are passed over.

    Pictures in formats that srlib doesn't read are listed, so that reading them names the cause.
    """
    if not Path(folder).is_dir():
        raise FileNotFoundError(f"{folder} is not a folder")
    suffixes = {*_formats(), *_UNREAD}
    everything = Path(folder).glob("**/*" if recursive else "*")
    paths = (path for path in everything if "/." not in f"/{path.relative_to(folder).as_posix()}")
    found = [path for path in paths if path.suffix.lower() in suffixes and path.is_file()]
    if not found:
        raise FileNotFoundError(f"{folder} holds no pictures")
    return sorted(found, key=Path.as_posix)
