"""`evaluate`: score every case with every method, through joblib."""

import os
import pickle
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import joblib
import psutil
from tqdm import tqdm

from srlib._io.storage import PathLike
from srlib._io.writing import write_image
from srlib.degradations import Degrade
from srlib.evaluation.cases import Case, ReferenceFilter, Run, check_targets, file_safe
from srlib.evaluation.journal import Journal
from srlib.evaluation.listing import Data, list_runs
from srlib.evaluation.methods import Methods, Scorable, labelled, outputs, resolve
from srlib.evaluation.results import Results, Row
from srlib.resample import observe


def evaluate(
    methods: Methods,
    data: Data,
    scale: int | Sequence[int] | None = None,
    *,
    faces: bool | None = None,
    split: str = "all",
    references: str = "same",
    keep_references: ReferenceFilter | None = None,
    degrade: str | Degrade = observe,
    inputs: PathLike | Sequence[PathLike] | None = None,
    every: int = 1,
    output: PathLike | None = None,
    trust_saved: bool = False,
    save_outputs: PathLike | None = None,
    overwrite: bool = False,
    jobs: int = -1,
    cluster: str | None = None,
    progress: bool = True,
) -> Results:
    """Reduce each original, enlarge it with each method and with bicubic, and score the results.

    Parameters
    ----------
    methods : a method, a list, or a dictionary from label to method
        A method is a function `f(small, scale)`, or `f(small, references, scale)` for faces, which may return
        luminance alone. Or it is a string: a built-in name, "FILE.py:OBJECT.ATTRIBUTE", "FILE.onnx", or a folder of
        outputs. A string may have a label and parameters, as in "Ours=mine.py:net,weights=x{scale}.pt".
    data : str, path or a list of them; or pictures
        "set5", "set14", "b100", "pubfig83", "pubfig83-aligned", "orl", or a folder. Or a list or dictionary of
        arrays, of files, or of (low, high) pairs.
    scale : int or list of int
        From 1 to 8; by default 2, or 4 for faces.
    faces, split, references : bool, str, str
        True for a folder with a subfolder for each person. Which people: "all", "test", "train", or "sample" (a face
        for each test person, with 60 references). Whose photographs each gets: "same", "strangers", "mixed" or "none".
    keep_references : callable
        `f(original, gallery)` gives the indices of the references to keep.
    degrade, inputs : str or callable; path or list of paths
        What makes the input: steps such as "blur 0.6, jpeg 85" (see `srlib.degradations.chain`), or
        `f(original, scale)`. Or, for each data set, a folder of inputs that are named like their originals.
    every : int
        Score only every n-th image.
    output, trust_saved : path, bool
        A CSV file for each image's scores, which a later call resumes or adds to. It first scores two finished images
        again, and refuses if a score has changed, unless `trust_saved`, which a method that uses randomness needs.
    save_outputs, overwrite : path, bool
        A folder for the enlarged pictures, with a subfolder for each method; replace those that are there.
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
    which = {"faces": faces, "split": split, "references": references, "keep_references": keep_references}
    runs = list_runs(data, scale, degrade=degrade, inputs=inputs, every=every, **which)  # type: ignore[arg-type]
    token, by_label = uuid.uuid4().hex, labelled(methods)
    for run in runs:
        run.methods = {label: resolve(method, run, token) for label, method in by_label.items()}
    journal = Journal(output, runs)
    saved = {run: set(journal.rows[run.name]) for run in runs}
    missing = {run: {(case.name, label) for case in run.cases for label in by_label} - saved[run] for run in runs}
    targets = {}
    for run, label in [(run, label) for run in runs for label in by_label if save_outputs is not None]:
        for case, path in zip(run.cases, run.files(Path(save_outputs or "", file_safe(label))), strict=True):
            if overwrite or (case.name, label) in missing[run] or not path.exists():
                targets[case, label] = path
                missing[run].add((case.name, label))
    check_targets(targets.values(), runs, overwrite)

    try:
        pickle.dumps(joblib.wrap_non_picklable_objects([by_label, degrade, keep_references]))
    except Exception:  # a session, a lock or an open file can't go to another process
        jobs, cluster = 1, None
    with _workers(jobs, cluster) as parallel:

        def score(wanted: dict[Run, set[tuple[str, str]]], write: bool) -> Iterator[tuple[Run, list[Row]]]:
            tasks = [
                joblib.delayed(_score)(n, case, some, {k: targets.get((case, k)) for k in some if write})
                for n, run in enumerate(runs)
                for case in run.cases
                if (some := {k: each for k, each in run.methods.items() if (case.name, k) in wanted[run]})
            ]
            bar = tqdm(parallel(tasks), total=len(tasks), unit="image", disable=None if progress and tasks else True)
            return ((runs[n], rows) for n, rows in bar)

        if not trust_saved and any(saved.values()):
            for run, rows in list(score({run: journal.to_recheck(run) for run in runs}, write=False)):
                journal.confirm(run, rows)
        journal.save()
        try:
            for run, rows in score(missing, write=True):
                journal.extend(run, rows)
        finally:
            journal.save()

    parts = {}
    for run in runs:
        done = journal.rows[run.name]
        kept = [label for label in dict.fromkeys(label for _, label in done) if label not in by_label]
        kept = [label for label in kept if all((case.name, label) in done for case in run.cases)]
        keys = [(case.name, label) for case in run.cases for label in dict.fromkeys(["bicubic", *kept, *by_label])]
        journal.rows[run.name] = {key: done[key] for key in keys} | done  # in order, whichever finished first
        reused = len(saved[run].intersection(keys) - missing[run])
        parts[run.name] = Results([done[key] for key in keys], reused=reused, runs=(run,))
    journal.save()
    return Results.joined(parts)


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
        local = {"backend": "loky", "initializer": _start_worker, "initargs": (os.getpid(), sys.path[:], Path.cwd())}
        stack.enter_context(joblib.parallel_config(**{"backend": "dask"} if cluster else local))
        yield joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)


def _start_worker(parent: int, import_path: list[str], folder: Path) -> None:
    """Have this worker find the user's modules and files, and end when the run does, even if that is killed."""
    sys.path[:] = import_path
    os.chdir(folder)

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _score(run: int, case: Case, methods: dict[str, Scorable], targets: dict[str, Any]) -> tuple[int, list[Row]]:
    rows = []
    for label, result, score in outputs(case, methods):
        if targets.get(label):
            write_image(targets[label], result, overwrite=True)
        rows.append(Row(case.name, case.group, label, 1, round(score.psnr, 4), round(score.ssim, 5)))
    return run, rows
