"""The CSV file of a run, saved as it goes, and the checks that let a later run reuse its scores."""

import json
from collections.abc import Iterable
from math import isclose
from pathlib import Path
from typing import Any

from srlib._io.storage import PathLike, write_text
from srlib.evaluation.results import Results, Row, parse_rows


class Journal:
    """The rows scored so far, in `path`, with the run's settings beside them in `path`.json.

    `files` has a digest for each method that is a file or a folder. With `trust`, these may have changed.
    """

    def __init__(self, path: PathLike, settings: dict[str, Any], files: dict[str, str], trust: bool) -> None:
        self.path, self.rows, self._saved = Path(path), list[Row](), 0
        beside = self.path.with_name(f"{self.path.name}.json")
        if not self.path.exists():
            write_text(beside, json.dumps(settings | {"files": files}, indent=1), overwrite=True)
            Results([]).save(self.path)
            return
        try:
            earlier = dict(json.loads(beside.read_bytes()))
        except (FileNotFoundError, TypeError, ValueError):
            raise FileExistsError(f"{path} exists, and is not a run that can be resumed: choose another name") from None
        if changed := [key for key in settings if earlier.get(key) != settings[key]]:
            raise ValueError(
                f"{path} was scored under other settings ({', '.join(changed)}): choose another name, or delete it"
            )
        if not trust and (edited := [label for label in files if earlier.get("files", {}).get(label) != files[label]]):
            raise self._refusal(f"{edited[0]} has been edited")
        content = self.path.read_bytes()
        self.rows = parse_rows(content[: content.rfind(b"\n") + 1], path)  # an unfinished line is scored again

    def to_recheck(self) -> set[str]:
        """The finished images to score again: the hardest, on which methods differ most, and the last."""
        return {min(self.rows, key=lambda row: row.psnr).image, self.rows[-1].image} if self.rows else set()

    def confirm(self, fresh: Iterable[Row]) -> None:
        """Refuse to go on if a new score differs from its saved one."""
        saved = {(row.image, row.method): row for row in self.rows}
        for row in fresh:
            old = saved.get((row.image, row.method), row)
            if not (isclose(row.psnr, old.psnr, abs_tol=1e-3) and isclose(row.ssim, old.ssim, abs_tol=1e-4)):
                raise self._refusal(f"{row.method} now scores {row.psnr:.3f} dB on {row.image}, not {old.psnr:.3f}")

    def _refusal(self, cause: str) -> ValueError:
        return ValueError(
            f"{self.path} was scored under other settings (methods or inputs: {cause}): choose another name, or delete "
            "it. If the method is the same but random, resume with --trust-saved (trust_saved=True)"
        )

    def extend(self, rows: list[Row]) -> None:
        """Add rows. The file is replaced whole, whenever it would grow by a hundredth."""
        self.rows += rows
        if len(self.rows) > 1.01 * self._saved:
            self.save()

    def save(self) -> None:
        """Bring the file up to date."""
        Results(self.rows).save(self.path, overwrite=True)
        self._saved = len(self.rows)
