"""The field's table of scores, as LaTeX, Markdown or HTML. In all three, names stay text."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from srlib._io.storage import PathLike
from srlib.evaluation.cases import Run, protocol
from srlib.evaluation.results import Results, published

_TITLES = {"set5": "Set5", "set14": "Set14", "b100": "B100", "pubfig83": "PubFig83", "orl": "ORL"}
_TEX = {
    **{x: f"\\{x}" for x in "#$%&_{}"},
    **{x: f"{{{x}}}" for x in "[*`"},  # these would join the row's end before them, or a neighbour
    **{x: f"$\\{unicodedata.name(x).split()[-1].lower().replace('md', 'mbd')}$" for x in "αβγδεζηθικλμνξπρστυφχψω"},
    **{"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "<": "$<$", ">": "$>$", "|": "$|$"},
    **{"×": r"$\times$", "∞": r"$\infty$", "†": r"\dag{}", "–": "--", '"': r"\texttt{\char34}", "\0": "{}"},
}


def quotable(runs: Sequence[Run]) -> dict[str, dict[str, tuple[float, float]]]:
    """For each run that published tables cover, their methods' PSNR and SSIM, which is NaN where we have none."""
    found = {}
    for run in runs:
        psnr, ssim = (published(run.data, run.scale, metric) for metric in ("psnr", "ssim"))
        if run.standard and psnr:
            found[run.name] = {f"{name} †": (psnr[name], ssim.get(name, np.nan)) for name in psnr}
    if not found:
        raise ValueError("published scores are for the whole of set5, set14, b100 or pubfig83, by bicubic at ×2 to ×4")
    return found


def _cells(
    results: Results, escape: Callable[[str], str], bold: str, quote: bool = False, gains: bool = False
) -> tuple[list[list[list[str]]], str]:
    """The header, then a block for each scale, with a row for each method and a column for each set; and a caption."""
    quoted = quotable(results.runs) if quote else {}
    header, blocks = dict[Any, str](), dict[str, dict[str, dict[Any, str]]]()  # a row has the header's keys
    for name, part in (results.parts() or {"": results}).items():
        data, scale = name.rsplit(" x", 1) if name[-3:-1] == " x" else (name, "")
        scores = {x: (part.mean(x), part.mean(x, "ssim")) for x in part.methods} | quoted.get(name, {})
        best = np.fmax.reduce(list(scores.values()))
        header |= {0: "Method", 1: "Scale"} if scale else {0: "Method"}
        header |= {data: _TITLES.get(data, data) or "PSNR / SSIM"} | ({(data, "gain"): "Gain (dB)"} if gains else {})
        for method, pair in scores.items():
            row = blocks.setdefault(scale, {}).setdefault(method, {0: escape(method), 1: escape(f"×{scale}")})
            texts = [(f"{x:.{n}f}", f"{top:.{n}f}") for x, top, n in zip(pair, best, (2, 4), strict=True)]
            row[data] = " / ".join(escape("–") if x == "nan" else bold % x if x == top else x for x, top in texts)
            if gains and method != "bicubic" and "bicubic" in scores:
                row[data, "gain"] = str(part.difference(method))
    body = [
        [[rows[x].get(key, escape("–")) for key in header] for x in sorted(rows, key=lambda x: x.endswith("†"))]
        for rows in blocks.values()
    ]
    words = [
        "PSNR (dB) / SSIM, with the best in bold." + " Gains are over bicubic, with their 95% interval." * gains,
        protocol(results.runs, brief=not gains) or results.protocol,
        "†Quoted from published tables, not measured here; a dash is a score that we don't have." * bool(quoted),
        *(f"{note.rstrip('.')}." for note in results.notes() if gains or note.startswith("Left out of")),
    ]
    return [[list(map(escape, header.values()))], *body], escape(" ".join(" ".join(words).split()))


def latex(results: Results, quote: bool) -> str:
    """A float in the style of booktabs."""
    blocks, caption = _cells(
        results, lambda text: re.sub("-(?=-)", "-\0", text).translate(str.maketrans(_TEX)), r"\textbf{%s}", quote
    )
    columns = len(blocks[0][0])
    kind = "table*" if columns > 3 else "table"  # across both columns of a two-column paper
    return (
        f"% Needs \\usepackage{{booktabs}}\n\\begin{{{kind}}}\n\\centering\n\\caption{{{caption}}}\n"
        f"\\medskip\n\\begin{{tabular}}{{l{'c' * (columns - 1)}}}\n\\toprule\n"
        + "\\midrule\n".join("".join(" & ".join(row) + " \\\\\n" for row in rows) for rows in blocks)
        + f"\\bottomrule\n\\end{{tabular}}\n\\end{{{kind}}}\n"
    )


def markdown(results: Results, quote: bool) -> str:
    """A pipe table, with its caption under it."""
    blocks, caption = _cells(results, lambda text: re.sub(r"[\\`*_\[\]<>|$~&]", r"\\\g<0>", text), "**%s**", quote)
    header, *rows = sum(blocks, [])
    lines = [header, [":--", *[":-:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{caption}\n"


def as_html(results: Results) -> str:
    """For Jupyter, with the gains. MathJax doesn't look across the tags around a $."""
    blocks, caption = _cells(
        results, lambda text: re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(text)), "<b>%s</b>", gains=True
    )
    header, *rows = sum(blocks, [])
    body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
    head = f"<thead><tr><th>{'</th><th>'.join(header)}</th></tr></thead>"
    return f'<table style="margin-left: 0; white-space: nowrap">{head}<tbody>{body}</tbody></table><p>{caption}</p>'


def writer(path: PathLike) -> Callable[[Results, bool], str]:
    """The format that a table's name asks for."""
    if not (write := {".tex": latex, ".md": markdown}.get(Path(path).suffix.lower())):
        raise ValueError(f"{path}: expected a table's name to end in .tex or .md")
    return write
