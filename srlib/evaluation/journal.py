"""The CSV file of the scores, saved as they arrive, and the checks that let a later call reuse them."""

import json
from contextlib import suppress
from math import isclose
from pathlib import Path
from typing import Any

import joblib

from srlib._io.storage import PathLike, write_text
from srlib.datasets import digest
from srlib.evaluation.cases import Run
from srlib.evaluation.methods import label_of
from srlib.evaluation.results import Results, Row

_NOT_CSV = (".tex", ".md", ".html", ".xlsx", ".docx", ".pdf", ".png", ".svg", ".jpg", ".jpeg")


class Journal:
    """Each run's rows by image and method. They are kept in `path`, with each run's settings in `path`.json.

    Runs and methods that the file holds, and this call doesn't name, stay as they are.
    """

    def __init__(self, path: PathLike | None, runs: list[Run]) -> None:
        self.path, self._saved = path, 0
        self.rows: dict[str, dict[tuple[str, str], Row]] = {}
        self.record: dict[str, Any] = {}
        self._doubted: set[tuple[str, str]] = set()
        if path is not None and Path(path).suffix.lower() in _NOT_CSV:
            raise ValueError(f"{path}: the output is a CSV file of every score; use --table or --figure for the rest")
        if path is not None and Path(path).exists():
            self._open(path, runs[0].name)
        for run in runs:
            self.rows.setdefault(run.name, {})
            if path is not None:
                self._compare(run)

    def _open(self, path: PathLike, first: str) -> None:
        try:
            saved = Results.load(path)
        except ValueError as error:
            raise FileExistsError(f"can't add to {error}") from None
        with suppress(FileNotFoundError, TypeError, ValueError, KeyError):  # scoring again stands in for the record
            beside = dict(json.loads(Path(f"{path}.json").read_bytes()))
            self.record = dict(beside.get("runs") or {first: {"references": beside["references"][:3]}})
        parts = saved.parts() or {next(iter(self.record), first): saved}
        self.rows = {name: {(x.image, x.method): x for x in part.rows} for name, part in parts.items() if part.rows}
        self.record = {name: self.record.get(name, {}) for name in self.rows}

    def _compare(self, run: Run) -> None:
        """Refuse a run that was saved under other settings, and note the methods whose files have changed."""
        pictures = [x for case in run.cases for x in (case.high, case.low) if not callable(x)]
        contents = [digest([x]) if isinstance(x, Path) else x for x in pictures]
        settings = {
            "images": joblib.hash([[case.name for case in run.cases], contents]),
            "inputs": run.inputs,
            "references": [run.faces, run.split, run.references],
            "filter": (keep := run.cases[0].keep) and label_of(keep),
        }
        earlier, names = self.record.get(run.name, {}), {case.name for case in run.cases}
        if changed := [key for key in settings if earlier.get(key, settings[key]) != settings[key]]:
            raise self._refusal(", ".join(changed))
        if strange := [image for image, _ in self.rows[run.name] if image not in names]:
            raise self._refusal(f"images: {strange[0] or 'a mean of several'} is not among them")
        files, before = {label: each.digest for label, each in run.methods.items()}, earlier.get("files", {})
        self._doubted |= {(run.name, label) for label in files if before.get(label, files[label]) != files[label]}
        self._doubted |= set() if "images" in earlier else {(run.name, "bicubic")}
        self.record[run.name] = settings | {"files": before | files}

    def to_recheck(self, run: Run) -> set[tuple[str, str]]:
        """The saved scores to compute again: the hardest image's, the last one's, and all of an edited method's."""
        rows = list(self.rows[run.name].values())
        images = {min(rows, key=lambda row: row.psnr).image, rows[-1].image} if rows else set()
        return {(x.image, x.method) for x in rows if x.image in images or (run.name, x.method) in self._doubted}

    def confirm(self, run: Run, fresh: list[Row]) -> None:
        """Refuse to go on if a new score differs from its saved one."""
        for row in fresh:
            old = self.rows[run.name][row.image, row.method]
            if not (isclose(row.psnr, old.psnr, abs_tol=1e-3) and isclose(row.ssim, old.ssim, abs_tol=1e-4)):
                cause = f"methods or inputs: {row.method} now scores {row.psnr:.3f} dB on {row.image} at ×{run.scale}"
                advice = ". To keep both, give it a new label. If it is random, use --trust-saved (trust_saved=True)"
                raise self._refusal(f"{cause}, not {old.psnr:.3f}", advice * (row.method != "bicubic"))

    def _refusal(self, cause: str, advice: str = "") -> ValueError:
        return ValueError(
            f"{self.path} was scored under other settings ({cause}): choose another name, or delete it{advice}"
        )

    def extend(self, run: Run, rows: list[Row]) -> None:
        """Add rows. The file is replaced whole, whenever it would grow by a hundredth."""
        self.rows[run.name] |= {(row.image, row.method): row for row in rows}
        if sum(map(len, self.rows.values())) > 1.01 * self._saved:
            self.save()

    def save(self) -> None:
        """Bring the files up to date."""
        self._saved = sum(map(len, self.rows.values()))
        if self.path is not None:
            write_text(f"{self.path}.json", json.dumps({"runs": self.record}, indent=1), overwrite=True)
            parts = {name: Results(list(rows.values())) for name, rows in self.rows.items()}
            Results.joined(parts).save(self.path, overwrite=True)
