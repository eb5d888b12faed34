"""How the notebooks test their own text, and a reader's answers.

A reader who changes a parameter gets a sentence, never a traceback. With SRLIB_STRICT=1, which is how the default
parameters and the solutions are tested, the same outcome is an error.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike


def _report(message: str) -> None:
    if os.environ.get("SRLIB_STRICT") == "1":
        raise AssertionError(message)
    print(message)


def claim(holds: object, text: str) -> None:
    """Test something that the notebook's text says, and tell the reader if it isn't so in this run."""
    if not holds:
        _report(f"The text describes the default parameters. In this run, it is not so that {text}.")


def agree(yours: ArrayLike, expected: ArrayLike, what: str, tolerance: float = 1e-4) -> None:
    """Raise an AssertionError that says how `yours` differs from `expected`, if it does."""
    if yours is None:
        raise AssertionError(f"{what} is None: is a `return` missing?")
    got, wanted = np.asarray(yours, float), np.asarray(expected, float)
    if got.shape != wanted.shape:
        raise AssertionError(f"{what} has shape {got.shape}, and should have {wanted.shape}")
    wrong = ~np.isclose(got, wanted, rtol=tolerance, atol=tolerance)
    if wrong.any():
        at = tuple(np.argwhere(wrong)[0].tolist())
        raise AssertionError(f"{what} is {got[at]:.4g}{f' at {list(at)}' * bool(at)}, and should be {wanted[at]:.4g}")


@contextmanager
def exercise() -> Iterator[None]:
    """Run an exercise's checks, and say whether they pass. The rest of the notebook runs either way."""
    try:
        yield
    except NotImplementedError:
        _report("Not written yet.")
    except AssertionError as error:
        _report(f"Not yet: {error}.")
    else:
        print("Right.")
