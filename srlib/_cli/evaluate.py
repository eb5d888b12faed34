"""`srlib evaluate`."""

from argparse import Namespace

from srlib.evaluation import evaluate, export_inputs
from srlib.evaluation.methods import label_of


def run(arguments: Namespace) -> int:
    """Score methods, or export their inputs."""
    which = {name: getattr(arguments, name) for name in ("scale", "faces", "split", "every")}
    if arguments.export:
        skipped: list[str] = []
        count = len(export_inputs(arguments.data, arguments.export, **which, skipped=skipped.append))
        print(f"{count} inputs in {arguments.export}", *(f"Left out: {reason}" for reason in skipped), sep="\n")
        return int(bool(skipped))
    methods = arguments.method or ["best"]
    if arguments.baseline not in ["bicubic", *map(label_of, methods)]:
        raise ValueError(f"the baseline must be scored too: add --method {arguments.baseline}")
    how = {name: getattr(arguments, name) for name in ("references", "output", "trust_saved", "jobs", "cluster")}
    results = evaluate(methods, arguments.data, **which, **how)
    print(results.table(arguments.baseline))
    return int(bool(results.skipped))
