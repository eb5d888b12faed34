"""The commands as a user runs them, on every core: wall time and peak memory."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

MAKE_INPUTS = """
import numpy as np, srlib
from srlib import datasets
photo = np.vstack([datasets.photo(name)[:400, :500] for name in ("coffee", "rocket", "motorcycle_left")])
for name, rows, columns in [("small", 150, 200), ("1mp", 866, 1155), ("3mp", 1500, 2000), ("12mp", 3000, 4000)]:
    srlib.write_image(name + ".jpg", np.tile(photo, (3, 8, 1))[:rows, :columns])
srlib.write_image("face.png", srlib.downscale(datasets.load("orl", "s05")[0], 4))
for n, face in enumerate(datasets.load("orl", "s05")[1:]):
    srlib.write_image(f"crops/{n}.png", face)
    srlib.write_image(f"album/{n}.jpg", srlib.upscale(np.pad(face, [(130, 133), (200, 208)], "edge"), 8))
"""
LINES = [
    ("zoom small.jpg -o out.png", "first run, compiling"),
    ("face face.png --references crops -o out.png", "first run, compiling"),
    ("zoom small.jpg -o out.png --method paper", "first run, compiling and indexing"),
    ("zoom --help", ""),
    *((f"zoom small.jpg -o out.png {options}", "") for options in ("", "--scale 8", "--method paper")),
    *((f"zoom {name}.jpg -o out.jpg", "") for name in ("1mp", "3mp", "12mp")),
    ("zoom 12mp.jpg -o out.jpg --method fast", ""),
    ("zoom 12mp.jpg -o out.png --method fast", ""),
    *((f"zoom {name}.jpg -o out.jpg --references crops", "") for name in ("small", "1mp", "12mp")),
    ("face face.png --references crops -o out.png", ""),
    ("face face.png --references album -o out.png", "nine 12-megapixel references"),
    ("train album -o out.npz", ""),
    ("evaluate orl", ""),
    *((f"evaluate {name}.jpg --table out.tex --figure out.png", "") for name in ("small", "12mp")),
]

with TemporaryDirectory() as folder:
    subprocess.run([sys.executable, "-c", MAKE_INPUTS], cwd=folder, check=True)
    fresh = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/numba", "SRLIB_CACHE": f"{folder}/cache"}
    for line, note in LINES:
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen([sys.executable, "-m", "srlib", *line.split()], cwd=folder, env=fresh, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, line
        print(
            f"{time.perf_counter() - start:6.2f} s {usage.ru_maxrss / 1e6:5.2f} GB  srlib {line}  {note}",
            flush=True,
        )
        for path in Path(folder).glob("out.*"):
            path.unlink()
