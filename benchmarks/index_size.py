"""Time and memory of the index at 10⁶ and 10⁷ patches, each in a fresh process. Needs t91 and bsds200."""

from timing import once  # isort: skip

import resource
from concurrent.futures import ProcessPoolExecutor

import srlib
from srlib import datasets
from srlib.hashing.index import build_index


def measure(count):
    photos = datasets.files("t91") + datasets.files("bsds200")
    image = datasets.photo("astronaut")[:128, 150:278]
    srlib.zoom(image[:8, :8], 2, method="paper", model=build_index(photos[:1], count=100))  # compiles
    built, index = once(lambda: build_index(photos, count=count))
    built += once(lambda: index.tables)[0]
    zoomed = once(lambda: srlib.zoom(image, 2, method="paper", model=index))[0]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return f"{count:>10,} patches: built in {built:.1f} s, 128×128 zoomed in {zoomed:.2f} s, peak {peak:.2f} GB"


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        print(*pool.map(measure, (10**6, 10**7)), sep="\n")
