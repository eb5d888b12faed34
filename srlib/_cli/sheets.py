"""Labelled contact sheets, for the commands to write."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from srlib.images import Array, check_size, has_alpha, planes, to_integers
from srlib.metadata import metadata_of, with_metadata
from srlib.resample import resize

_GAP = 4


@cache
def _font() -> tuple[str, set[int]]:
    """The file of DejaVu Sans, which Matplotlib ships, and the characters that it has."""
    from matplotlib import ft2font, get_data_path

    path = f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf"
    return path, set(ft2font.FT2Font(path).get_charmap())


def can_draw(label: str) -> bool:
    """Whether the font has every letter of a label."""
    return all(ord(letter) in _font()[1] for letter in unicodedata.normalize("NFC", label))


def _font_size(shape: tuple[int, ...]) -> int:
    return max(11, shape[1] // 40)


def sheet_shape(shape: tuple[int, ...], rows: int, columns: int) -> tuple[int, int]:
    """The size of a sheet of images of this shape."""
    return rows * (shape[0] + 2 * _font_size(shape)), columns * (max(shape[1], 60) + _GAP) - _GAP


def contact_sheet(rows: Sequence[Sequence[tuple[str, Array]]]) -> Array:
    """Rows of (label, image), pixel for pixel, on white, as uint8. Every image is given the first one's size."""
    first = rows[0][0][1]
    font, caption = ImageFont.truetype(_font()[0], _font_size(first.shape)), 2 * _font_size(first.shape)
    (height, width), whole = sheet_shape(first.shape, 1, 1), sheet_shape(first.shape, len(rows), max(map(len, rows)))
    check_size(*whole)
    sheet = Image.new("RGB" if planes(first).shape[2] > 2 else "L", whole[::-1], "white")
    for i, row in enumerate(rows):
        for j, (label, image) in enumerate(row):
            image = image if image.shape[:2] == first.shape[:2] else resize(image, first.shape)
            title = Image.new("RGB", (width, caption), "white")
            ImageDraw.Draw(title).text((2, caption // 2), unicodedata.normalize("NFC", label), "black", font, "lm")
            sheet.paste(title, (j * (width + _GAP), i * height))
            picture = Image.fromarray(to_integers(image if planes(image).shape[2] > 1 else planes(image)[..., 0]))
            sheet.paste(picture, (j * (width + _GAP), i * height + caption), picture if has_alpha(image) else None)
    return with_metadata(np.asarray(sheet), replace(metadata_of(first), bits=8))
