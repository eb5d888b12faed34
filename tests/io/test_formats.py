"""Files as each format version saved them. Never regenerate these: every release must go on reading them."""

from pathlib import Path

import pytest

import srlib
from srlib.evaluation import Results

SAVED = Path(__file__).parent.parent / "formats"


@pytest.mark.parametrize(("kind", "method"), [("index", "paper"), ("model", "best")])
@pytest.mark.parametrize("version", [1, 2])
def test_an_old_file_gives_its_old_result(kind, method, version):
    result = srlib.zoom(srlib.read_image(SAVED / "input.png"), 2, method=method, model=SAVED / f"{kind}-v{version}.npz")
    assert srlib.psnr(result, srlib.read_image(SAVED / f"{kind}-v{version}.png")) > 55


def test_old_results_open():
    results = Results.load(SAVED / "results-v1.csv")
    assert results.methods == ["bicubic", "backprojection"] and results.difference("backprojection").low > 0
