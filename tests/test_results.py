"""Recompute some rows of results/, so that they can't go stale, and hold them to their targets."""

import csv
from functools import partial

import face_results
import pytest
import zoom_results
from common import RESULTS, ROOT

import srlib
from srlib import datasets
from srlib.degradations import DEGRADATIONS
from srlib.evaluation import Results, published
from srlib.hashing.index import Index

DATA, SETS, SCALES = face_results.DATA, zoom_results.SETS, zoom_results.SCALES


def committed(name, run=None):
    results = Results.load(RESULTS / f"{name}.csv")
    return results.part(run) if run else results


def assert_fresh(old, new):
    scores = {(row.group, row.method): (row.count, row.psnr) for row in old.rows}
    assert new.rows
    for row in new.by_group().rows:
        assert (row.count, row.psnr) == pytest.approx(scores[row.group, row.method], abs=0.02)


@pytest.fixture
def one_person(monkeypatch):
    """`evaluate` on the test person who has the fewest photographs."""
    person = min(datasets.people(DATA, "test"), key=lambda name: len(datasets.manifest()[DATA][name]["files"].split()))
    monkeypatch.setattr(datasets, "people", lambda *_: [person])
    return partial(srlib.evaluate, data=DATA)


@pytest.mark.parametrize(
    ("name", "run", "methods", "options"),
    [
        ("table1", None, face_results.TABLE1, {}),
        ("face_settings", None, face_results.VARIANTS, {"every": 5}),
        ("face_shortlist", None, {"full ranking": face_results.ranked_in_full}, {"every": 20}),
        (
            "paper_references",
            "no near-duplicates",
            {"paper": face_results.variant},
            {"every": 5, "keep_references": face_results.without_twins},
        ),
        ("best_faces", None, "best", {}),
        ("best_references", "none", "best", {"every": 20, "references": "none"}),
        ("best_scales", f"{DATA} x8 same", "best", {"split": "sample", "scale": 8}),
        ("damaged_faces", "jpeg 75", "best", {"split": "sample", "degrade": DEGRADATIONS["jpeg 75"]}),
    ],
)
def test_face_results_are_fresh(one_person, name, run, methods, options):
    assert_fresh(committed(name, run), one_person(methods, **options))


@pytest.mark.parametrize("scale", SCALES)
def test_zoom_results_are_fresh(scale):
    assert_fresh(committed("our_sets", f"set5 x{scale}"), srlib.evaluate(zoom_results.OURS, "set5", scale))
    assert_fresh(committed("paper_sets", f"b100 x{scale}"), srlib.evaluate(zoom_results.PAPER, "b100", scale, every=50))


@pytest.mark.parametrize("damage", ["jpeg 75", "noise 5", "blur 0.6", "dithered gif"])
def test_damaged_results_are_fresh(damage):
    assert_fresh(
        committed("damaged_photos", f"{damage} x2"),
        srlib.evaluate("best", "set14", every=4, degrade=DEGRADATIONS[damage]),
    )


def test_the_hashing_tables_are_fresh():
    figure3, sizes = (
        list(csv.DictReader((RESULTS / f"{name}.csv").read_text().splitlines()))
        for name in ("figure3", "training_size")
    )
    row = zoom_results.figure3_row(*next(zoom_results.figure3_images()), Index(zoom_results.million_patches()))
    assert row["mse"] == pytest.approx(float(next(old for old in figure3 if old["search"] == "lsh")["mse"]), rel=0.005)
    assert zoom_results.training_size_row(10_000)["psnr"] == pytest.approx(float(sizes[0]["psnr"]), abs=0.02)


@pytest.mark.parametrize("data", SETS)
def test_photographs_meet_their_targets(data):
    for scale in SCALES:
        results, quoted = committed("our_sets", f"{data} x{scale}"), published(data, scale)
        assert results.mean("fast") >= quoted["A+"] and results.mean("best") > quoted["FSRCNN"]
        assert results.mean("best, told clean") > quoted["IA"]


def test_fast_keeps_its_score():
    assert committed("our_sets", "set5 x2").mean("fast") >= 36.99


def test_the_manual_quotes_the_published_table():
    manual = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")
    for method in ("A+", "FSRCNN", "IA", "TinyLUT-F", "ECBSR M4C8", "ECBSR M10C32", "VDSR", "HAT"):
        scores = [[published(data, scale).get(method) for scale in SCALES] for data in SETS]
        cells = [" / ".join(f"{x:.2f}" if x else "–" for x in each) * any(each) for each in scores]
        assert f"| {method} (quoted) | {' | '.join(cells)} |".replace("  ", " ") in manual


def test_faces_meet_their_targets():
    assert (
        committed("best_faces").difference("best").mean >= 3.0 and committed("best_faces").mean("best", "ssim") >= 0.81
    )
    assert committed("best_references", "none").difference("best").mean >= 2.55
    assert committed("face_shortlist").difference("full ranking", "paper").mean <= 0.03


# The least gains over bicubic on Set14 at ×2 and ×4. Nearest-neighbour reduction shifts the picture, and is left out.
LEAST = dict.fromkeys(DEGRADATIONS.keys() - {"nearest"}, (0, 0)) | {
    "blur 0.6": (3.5, 2.4),
    "blur 0.9": (2.5, 2.0),
    "defocus 1.2": (1.5, 1.0),
    "unsharp 0.8": (1.0, 0.5),
    "aliased": (1.4, 0.3),
    "blur 0.6, noise 3, jpeg 85": (1.5, 1.0),
    **dict.fromkeys(["jpeg 75", "unsharp 0.8, jpeg 85", "jpeg 50, resized", "webp 50"], (0.5, 0.5)),
}


@pytest.mark.parametrize("damage", sorted(LEAST))
def test_damaged_inputs_meet_their_targets(damage):
    for scale, least in zip((2, 4), LEAST[damage], strict=True):
        assert committed("damaged_photos", f"{damage} x{scale}").difference("best").mean >= least
    assert committed("damaged_faces", damage).difference("best").mean >= (0.5 if damage == "jpeg 75" else 0)
