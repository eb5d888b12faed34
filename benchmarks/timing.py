"""Import this first: it holds NumPy, Numba and the peers to one thread each."""

import os
import time

for variable in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"


def seconds(work, repeats=5):
    """The fastest of several runs, after one that warms up."""
    work()
    return min(once(work)[0] for _ in range(repeats))


def once(work):
    """The time of one run, and its result."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result
