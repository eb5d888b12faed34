"""One harness for both papers: score any method on any data set, with intervals."""

from srlib.evaluation.listing import export_inputs
from srlib.evaluation.results import RESULTS, Results, published
from srlib.evaluation.run import evaluate

__all__ = ["RESULTS", "Results", "evaluate", "export_inputs", "published"]
