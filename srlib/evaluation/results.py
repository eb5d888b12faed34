"""Scores, their paired differences, and the table that shows them."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from srlib.storage import PathLike, atomic

_FORMULA = ("=", "+", "-", "@", "'", "\t", "\r")


class Row(NamedTuple):
    """One method's mean score on `count` images of one group: a single image, unless `by_group` made it."""

    image: str
    group: str
    method: str
    count: int  # type: ignore[assignment]
    psnr: float
    ssim: float


class Difference(NamedTuple):
    """A mean paired difference with its 95% bootstrap interval."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:+.2f} [{self.low:+.2f}, {self.high:+.2f}]"


def to_csv(rows: Iterable[Iterable[Any]]) -> str:
    """CSV text. A name that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    safe = ([f"'{x}" if isinstance(x, str) and x.startswith(_FORMULA) else x for x in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(safe)
    return text.getvalue()


def from_csv(text: str) -> list[Row]:
    """The rows of a file that `to_csv` wrote under its header."""
    header, *lines = csv.reader(io.StringIO(text))
    if header != list(Row._fields):
        raise ValueError(f"expected the columns {','.join(Row._fields)}, got {','.join(header)}")
    names = ([name.removeprefix("'") for name in line[:3]] + line[3:] for line in lines)
    return [Row(a, b, method, int(count), float(psnr), float(ssim)) for a, b, method, count, psnr, ssim in names]


@dataclass(frozen=True)
class Results:
    """What `evaluate` measured. Printing it gives the table, with the protocol under it."""

    rows: list[Row]
    protocol: str = ""

    @classmethod
    def load(cls, path: PathLike) -> "Results":
        """Read a results file."""
        return cls(from_csv(Path(path).read_text(encoding="utf-8-sig")))

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the rows as CSV, atomically."""
        with atomic(path, overwrite=overwrite) as scratch:
            scratch.write_text(to_csv([Row._fields, *self.rows]), encoding="utf-8")

    def part(self, run: str) -> "Results":
        """From a file of several runs, whose methods are labelled "run: method", one run."""
        rows = [row for row in self.rows if row.method.startswith(f"{run}: ")]
        return Results([row._replace(method=row.method.removeprefix(f"{run}: ")) for row in rows])

    @property
    def methods(self) -> list[str]:
        """The labels, in order."""
        return list(dict.fromkeys(row.method for row in self.rows))

    def _totals(self, method: str, metric: str) -> dict[str, tuple[int, float]]:
        totals: dict[str, tuple[int, float]] = {}
        for row in self.rows:
            if row.method == method:
                count, total = totals.get(row.group, (0, 0.0))
                totals[row.group] = count + row.count, total + row.count * getattr(row, metric)
        if not totals:
            raise ValueError(f"no method {method!r} in these results: expected one of {self.methods}")
        return totals

    def mean(self, method: str, metric: str = "psnr") -> float:
        """The mean of "psnr" or "ssim" over the images."""
        count, total = np.sum(list(self._totals(method, metric).values()), axis=0)
        return float(total / count)

    def difference(self, method: str, baseline: str = "bicubic", metric: str = "psnr") -> Difference:
        """`method` minus `baseline` on the same images. The bootstrap resamples images, or people for faces."""
        ours, theirs = self._totals(method, metric), self._totals(baseline, metric)
        if {group: n for group, (n, _) in ours.items()} != {group: n for group, (n, _) in theirs.items()}:
            raise ValueError(f"{method} and {baseline} were not scored on the same images")
        counts = np.array([count for count, _ in ours.values()])
        gains = np.array([0 if ours[group] == theirs[group] else ours[group][1] - theirs[group][1] for group in ours])
        draws = np.random.default_rng(0).integers(len(ours), size=(4000, len(ours)))
        low, high = np.quantile(gains[draws].sum(axis=1) / counts[draws].sum(axis=1), [0.025, 0.975], method="nearest")
        return Difference(float(gains.sum() / counts.sum()), float(low), float(high))

    def by_group(self) -> "Results":
        """One row for each person and method: much smaller, with the same means and intervals."""
        rows = []
        for method in self.methods:
            psnr, ssim = self._totals(method, "psnr"), self._totals(method, "ssim")
            rows += [
                Row("", g, method, n, round(sum_ / n, 4), round(ssim[g][1] / n, 5)) for g, (n, sum_) in psnr.items()
            ]
        return Results(rows, self.protocol)

    def table(self, baseline: str = "bicubic") -> str:
        """Each method's means, and its gain over `baseline`."""
        width = max(len(method) for method in [*self.methods, "method"])
        lines = [f"{'method':{width}}  PSNR (dB)   SSIM  gain over {baseline} (dB) [95% interval]"]
        for method in self.methods:
            gain = "" if method == baseline else self.difference(method, baseline)
            lines.append(
                f"{method:{width}}  {self.mean(method):9.2f}  {self.mean(method, 'ssim'):.3f}  {gain}".rstrip()
            )
        return "\n".join([*lines, self.protocol]).rstrip()

    def __repr__(self) -> str:
        return self.table()
