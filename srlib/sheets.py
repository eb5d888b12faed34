"""Labelled contact sheets, for the commands to write."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from srlib.images import Array, check_size, has_alpha, planes, tag, tags, to_integers
from srlib.resample import resize


def contact_sheet(rows: Sequence[Sequence[tuple[str, Array]]]) -> Array:
    """Rows of (label, image), pixel for pixel, on white, as uint8. Every image is given the first one's size."""
    first = rows[0][0][1]
    font = ImageFont.load_default(max(11, first.shape[1] // 40))
    gap, caption = 4, 2 * int(getattr(font, "size", 11))
    width, height = max(first.shape[1], 60) + gap, first.shape[0] + caption
    check_size(len(rows) * height, max(map(len, rows)) * width)
    sheet = Image.new("RGB", (max(map(len, rows)) * width - gap, len(rows) * height), "white")
    for i, row in enumerate(rows):
        for j, (label, image) in enumerate(row):
            image = image if image.shape[:2] == first.shape[:2] else resize(image, first.shape)
            title = Image.new("RGB", (width - gap, caption), "white")
            ImageDraw.Draw(title).text((2, caption // 2), label, "black", font, anchor="lm")
            sheet.paste(title, (j * width, i * height))
            _paste(sheet, image, (j * width, i * height + caption))
    return tag(np.asarray(sheet), 8, tags(first)[1] if planes(first).shape[2] > 2 else None)


def _paste(sheet: Image.Image, image: Array, corner: tuple[int, int]) -> None:
    picture = Image.fromarray(to_integers(image if planes(image).shape[2] > 1 else planes(image)[..., 0]))
    sheet.paste(picture, corner, picture if has_alpha(image) else None)
