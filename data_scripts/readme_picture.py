"""Draw the README's before-and-after picture."""

from common import ROOT

import srlib
from srlib import datasets
from srlib._cli.sheets import contact_sheet
from srlib.resample import observe

small = observe(datasets.photo("astronaut")[252:508, 236:492], 4)
row = [("bicubic, x4", "bicubic"), ("the hashing paper", "paper"), ("srlib's default", "best")]
sheet = contact_sheet([[(label, srlib.zoom(small, 4, method=method)) for label, method in row]])
srlib.write_image(ROOT / "docs" / "images" / "before_after.png", sheet, overwrite=True)
