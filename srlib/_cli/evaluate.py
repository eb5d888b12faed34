"""`srlib evaluate`."""

from argparse import Namespace
from typing import Any

from srlib.evaluation import evaluate, export_inputs, tables
from srlib.evaluation.cases import check_targets
from srlib.evaluation.listing import list_runs
from srlib.evaluation.methods import label_of, labelled


def run(arguments: Namespace) -> int:
    """Score methods, or export their inputs."""
    which = {name: getattr(arguments, name) for name in ("scale", "faces", "split", "references", "inputs", "every")}
    which |= {"degrade": ",".join(arguments.degrade)} if arguments.degrade else {}
    overwrite = arguments.overwrite
    if arguments.export:
        skipped: list[str] = []
        paths = export_inputs(arguments.data, arguments.export, **which, overwrite=overwrite, skipped=skipped.append)
        print(f"{len(paths)} inputs in {arguments.export}", *(f"Left out: {reason}" for reason in skipped), sep="\n")
        return int(bool(skipped))
    methods, baseline = arguments.method or ["best"], label_of(arguments.baseline)
    baseline = arguments.baseline if arguments.baseline in labelled(methods) else baseline
    if baseline not in labelled(methods) and not (arguments.output and arguments.output.exists()):
        raise ValueError(f"the baseline must be scored too: add --method {arguments.baseline}")
    _check_reports(arguments, which)
    how = {name: getattr(arguments, name) for name in ("output", "trust_saved", "save_outputs", "jobs", "cluster")}
    results = evaluate(methods, arguments.data, **which, **how, overwrite=overwrite)
    print(results.table(baseline), flush=True)
    for path in arguments.table:
        results.save_table(path, published=arguments.published, overwrite=overwrite)
    if arguments.figure:
        results.figure(arguments.figure, picture=arguments.picture, crop=arguments.crop, overwrite=overwrite)
    return int(bool(results.skipped))


def _check_reports(arguments: Namespace, which: dict[str, Any]) -> None:
    """Refuse, before any scoring, a table or a figure that couldn't be written after it."""
    if arguments.published and not arguments.table:
        raise ValueError("--published adds rows to a table: add --table table.md")
    if (arguments.picture or arguments.crop) and not arguments.figure:
        raise ValueError("--picture and --crop choose what a figure shows: add --figure figure.png")
    runs = list_runs(arguments.data, **which) if arguments.figure or arguments.published else []
    for path in arguments.table:
        tables.writer(path)
    if arguments.published:
        tables.quotable(runs)
    if arguments.figure:
        from srlib.evaluation import figure

        figure.format_of(arguments.figure)
        figure.named(runs, arguments.picture, arguments.crop)
    check_targets(filter(None, [*arguments.table, arguments.figure]), runs, arguments.overwrite)
