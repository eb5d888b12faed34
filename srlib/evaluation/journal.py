"""The CSV file that a run appends to, so that it survives a kill."""

import json
from pathlib import Path
from typing import Any

from srlib.evaluation.results import Row, from_csv, to_csv
from srlib.storage import PathLike, atomic


class Journal:
    """The rows scored so far, in `path`, with the run's settings beside them in `path`.json."""

    def __init__(self, path: PathLike, settings: dict[str, Any]) -> None:
        self.path = Path(path)
        beside = self.path.with_name(f"{self.path.name}.json")
        if self.path.exists():
            if not beside.exists():
                raise FileExistsError(f"{path} exists, and is not a run that can be resumed: choose another name")
            earlier = json.loads(beside.read_text(encoding="utf-8"))
            if changed := [key for key in settings if earlier.get(key) != settings[key]]:
                raise ValueError(
                    f"{path} was scored under other settings ({', '.join(changed)}): choose another name, or delete it"
                )
        else:
            with atomic(beside, overwrite=True) as scratch:
                scratch.write_text(json.dumps(settings, indent=1), encoding="utf-8")
            with atomic(self.path) as scratch:
                scratch.write_text(to_csv([Row._fields]), encoding="utf-8")
        content = self.path.read_bytes()
        whole = content[: content.rfind(b"\n") + 1]  # a kill may have cut the last line short
        self.rows = from_csv(whole.decode("utf-8-sig"))
        with self.path.open("r+b") as file:
            file.truncate(len(whole))

    def append(self, rows: list[Row]) -> None:
        """Add rows to the file at once."""
        with self.path.open("ab") as file:
            file.write(to_csv(rows).encode())
