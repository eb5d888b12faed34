import pytest

import srlib
from srlib._cli import main


@pytest.fixture
def folder(tmp_path, photo, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for n in range(4):
        srlib.write_image(f"photos/{n}.png", photo[30 * n : 30 * n + 40, 50:100])
    return tmp_path / "photos"


@pytest.fixture
def command(folder, capsys):
    """Run `srlib evaluate` in one process, and give its status and all that it printed."""
    return lambda line: (main(["evaluate", *line.split(), "--jobs", "1"]), "".join(capsys.readouterr()))
