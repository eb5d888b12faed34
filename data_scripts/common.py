"""What the scripts that regenerate results/ share."""

import argparse
import shutil
from functools import cache
from pathlib import Path

import srlib
from srlib._io.storage import write_text
from srlib.evaluation.results import RESULTS, Results, to_csv
from srlib.hashing.index import PRINTED, Index, build_index

ROOT = Path(__file__).resolve().parent.parent
RUNS = ROOT / "build" / "runs"  # unfinished runs wait here to be resumed


@cache
def t91_index(scale, printed):
    """Kept by each worker process."""
    return Index(t91_index(scale, False).patches, PRINTED) if printed else build_index("t91", scale)


def with_t91(small, scale, method, printed=False):
    return srlib.zoom(small, scale, method=method, model=t91_index(scale, printed))


def merged(runs):
    """Several runs as one, each method labelled "run: method"."""
    return Results([row._replace(method=f"{label}: {row.method}") for label, run in runs.items() for row in run.rows])


def save_table(name, rows):
    """Write a list of dictionaries as results/<name>.csv."""
    write_text(RESULTS / f"{name}.csv", to_csv([rows[0].keys(), *(row.values() for row in rows)]), overwrite=True)


def run_experiments(experiments, description):
    """Run the experiments named on the command line, or all. Each gets a folder to resume from."""
    parser = argparse.ArgumentParser(description=description)
    by_name = {experiment.__name__: experiment for experiment in experiments}
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(by_name)} (default: all)")
    names = parser.parse_args().names
    if unknown := set(names) - set(by_name):
        parser.error(f"no experiment named {', '.join(unknown)}")
    for name in names or by_name:
        try:
            by_name[name](RUNS / name)
        except (OSError, ValueError) as error:
            raise SystemExit(error) from None
        shutil.rmtree(RUNS / name, ignore_errors=True)
