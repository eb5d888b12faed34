"""`evaluate`: score every case with every method, through joblib."""

import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import joblib
import psutil
from tqdm import tqdm

from srlib._io.storage import PathLike
from srlib.datasets import digest
from srlib.evaluation.cases import REFERENCES, Case, ReferenceFilter, list_cases, task_of
from srlib.evaluation.journal import Journal
from srlib.evaluation.methods import Methods, Scorable, label_of, resolve
from srlib.evaluation.results import Results, Row, printable
from srlib.images import Array
from srlib.metrics import face_score, zoom_score
from srlib.resample import observe


def evaluate(
    methods: Methods,
    data: PathLike,
    scale: int | None = None,
    *,
    faces: bool | None = None,
    split: str = "all",
    references: str = "same",
    keep_references: ReferenceFilter | None = None,
    degrade: Callable[[Array, int], Array] = observe,
    every: int = 1,
    output: PathLike | None = None,
    trust_saved: bool = False,
    jobs: int = -1,
    cluster: str | None = None,
    progress: bool = True,
) -> Results:
    """Reduce each original, enlarge it with each method and with bicubic, and score the results.

    Parameters
    ----------
    methods : a method, a list, or a dictionary from label to method
        A method is a built-in name; a function `f(small, scale)`, or `f(small, references, scale)` for faces;
        "FILE.py:FUNCTION"; or a folder of outputs, named as `export_inputs` names the inputs.
    data, scale : str or path, int
        "set5", "set14", "b100", "pubfig83", "pubfig83-aligned", "orl", or a folder; by default ×2, or ×4 for faces.
    faces, split, references : bool, str, str
        True for a folder with a subfolder for each person. Which people: "all", "test", "train", or "sample" (a face
        for each test person, with 60 references). Whose photographs each gets: "same", "strangers", "mixed" or "none".
    keep_references, degrade : callable
        `f(original, gallery)` gives the indices of the references to keep. `f(original, scale)` makes the input.
    every : int
        Score only every n-th image.
    output, trust_saved : path, bool
        A CSV file for each image's scores, from which the same call resumes. It first scores two finished images
        again, and refuses if a score has changed, unless `trust_saved`, which a method that uses randomness needs.
    jobs, cluster, progress : int, str, bool
        Processes, by default one for each core; or a Dask scheduler whose workers see the same files; show a bar.

    Returns
    -------
    Results

    Examples
    --------
    >>> results = evaluate("backprojection", "orl", every=10, jobs=1)
    >>> results.difference("backprojection", "bicubic").low > 0
    True
    """
    scale, faces = task_of(data, scale, faces)
    cases, skipped = list_cases(str(data), scale, faces, split, references, every)
    with resolve(methods, cases, faces) as scorables, _workers(jobs, cluster) as parallel:
        journal = None
        if output is not None:
            settings = {
                "images": joblib.hash([case.name for case in cases]) + digest(case.path for case in cases),
                "scale": scale,
                "references": [faces, split, references, keep_references and label_of(keep_references)],
                "methods": sorted(scorables),
            }
            journal = Journal(output, settings, {label: each.digest for label, each in scorables.items()}, trust_saved)
        done = {(row.image, row.method): row for row in (journal.rows if journal else [])}
        reused = sum((case.name, label) in done for case in cases for label in scorables)

        def score(wanted: Callable[[str, str], bool]) -> Iterator[list[Row]]:
            work = [(case, {k: each for k, each in scorables.items() if wanted(case.name, k)}) for case in cases]
            tasks = [joblib.delayed(_score)(*each, scale, degrade, keep_references) for each in work if each[1]]
            return tqdm(parallel(tasks), total=len(tasks), unit="image", disable=None if progress and tasks else True)

        if journal and not trust_saved and (again := journal.to_recheck()):
            journal.confirm(sum(score(lambda name, label: name in again and (name, label) in done), []))
        for rows in score(lambda name, label: (name, label) not in done):
            done.update({(row.image, row.method): row for row in rows})
            if journal:
                journal.extend(rows)

    protocol = _protocol(str(data), cases, scale, split, references, degrade, keep_references, len(skipped))
    results = Results([done[case.name, label] for case in cases for label in scorables], protocol, (*skipped,), reused)
    if output is not None:
        results.save(output, overwrite=True)
    return results


@contextmanager
def _workers(jobs: int, cluster: str | None) -> Iterator[joblib.Parallel]:
    with ExitStack() as stack:
        # joblib takes a large gallery for a leak and restarts that worker, which loses nothing.
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        if cluster:
            if not find_spec("distributed"):
                raise ValueError("a cluster needs Dask: pip install distributed")
            from distributed import Client

            stack.enter_context(Client(cluster))
        local = {"backend": "loky", "initializer": _start_worker, "initargs": (os.getpid(), list(sys.path))}
        stack.enter_context(joblib.parallel_config(**{"backend": "dask"} if cluster else local))
        yield joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)


def _start_worker(parent: int, import_path: list[str]) -> None:
    """Have this worker find the user's modules, and end when the run does, even if that is killed."""
    sys.path[:] = import_path

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _score(
    case: Case,
    methods: dict[str, Scorable],
    scale: int,
    degrade: Callable[[Array, int], Array],
    keep_references: ReferenceFilter | None,
) -> list[Row]:
    original = case.original(scale)
    small, galleries = degrade(original, scale), []
    if case.references is not None:
        gallery = case.gallery()
        galleries = [gallery.subset(keep_references(original, gallery)) if keep_references else gallery]
    rows = []
    for label, method in methods.items():
        try:
            result = method(case, small.copy(), *galleries, scale)
            score = face_score(result, original) if galleries else zoom_score(result, original, scale)
        except ValueError as error:
            raise ValueError(f"{label} on {case.name}: {error}") from error
        rows.append(Row(case.name, case.group, label, 1, round(score.psnr, 4), round(score.ssim, 5)))
    return rows


def _protocol(
    data: str, cases: list[Case], scale: int, split: str, references: str, degrade: object, keep: object, skipped: int
) -> str:
    made = "MATLAB-style bicubic, 8 bits" if degrade is observe else "a custom degradation"
    name, left_out = printable(Path(data).name or data), f" ({skipped} more left out)" * bool(skipped)
    if cases[0].references is None:
        return (
            f"Protocol: {name}, {len(cases)} images{left_out}, ×{scale}; inputs by {made};\n"
            f"PSNR and SSIM on studio-range Y, {scale} pixels shaved; intervals resample images."
        )
    return (
        f"Protocol: {name} ({split}), {len(cases)} faces of {len({case.group for case in cases})} people{left_out}, "
        f"×{scale}; inputs by {made};\nreferences: {REFERENCES[references]}{', filtered' * bool(keep)};\n"
        "PSNR and SSIM on every channel of the whole 8-bit image; intervals resample people."
    )
