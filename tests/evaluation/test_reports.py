"""Tables and figures."""

import html
import pickle
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

import srlib
from srlib.evaluation import Results, published
from srlib.evaluation.results import Row
from srlib.images import as_image

HOSTILE = r"[a] & *b* | 50% <i>#1</i> \input{x} $y$ λ--`z`"


def made_up(**runs):
    parts = {k: Results([Row("a", "a", m, 1, *x) for m, x in run.items()]) for k, run in runs.items()}
    return Results.joined({name.replace("_", " "): part for name, part in parts.items()})


TWO_SCALES = made_up(
    set5_x2={"bicubic": (30, 0.9), HOSTILE: (31.004, 0.8), "tie": (31, 0.7)},
    set5_x4={"bicubic": (25, 0.5), HOSTILE: (24, 0.6)},
    own_x2={"bicubic": (20, 0.4)},
)


def cells(page):
    rows = [re.findall("<t[dh].*?>(.*?)</t[dh]>", row) for row in re.findall("<tr>(.*?)</tr>", page, re.S)]
    return [[html.unescape(re.sub("<.*?>", "", re.sub("</?(b|strong)>", "!", x))) for x in row] for row in rows]


def test_markdown_has_the_best_in_bold_and_names_as_text(tmp_path):
    TWO_SCALES.save_table(tmp_path / "t.md")
    assert cells(MarkdownIt().enable("table").render((tmp_path / "t.md").read_text(encoding="utf-8"))) == [
        ["Method", "Scale", "Set5", "own"],
        ["bicubic", "×2", "30.00 / !0.9000!", "!20.00! / !0.4000!"],
        [HOSTILE, "×2", "!31.00! / 0.8000", "–"],
        ["tie", "×2", "!31.00! / 0.7000", "–"],
        ["bicubic", "×4", "!25.00! / 0.5000", "–"],
        [HOSTILE, "×4", "24.00 / !0.6000!", "–"],
    ]


def test_jupyter_shows_the_gains_too():
    assert cells(TWO_SCALES._repr_html_())[2][:4] == [HOSTILE, "×2", "!31.00! / 0.8000", "+1.00"]


def test_latex_keeps_names_as_text(tmp_path):
    TWO_SCALES.save_table(tmp_path / "t.tex")
    name = r"{[}a] \& {*}b{*} $|$ 50\% $<$i$>$\#1$<$/i$>$ \textbackslash{}input\{x\} \$y\$ $\lambda$-{}-{`}z{`}"
    assert rf"{name} & $\times$2 & \textbf{{31.00}} / 0.8000 & -- \\" in (tmp_path / "t.tex").read_text().splitlines()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(folder):
    srlib.evaluate({HOSTILE: "lanczos"}, folder, [2, 3], degrade="noise 3", jobs=1).save_table("t.tex")
    Path("p.tex").write_text(r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{t}\end{document}")
    assert subprocess.run(["pdflatex", "-halt-on-error", "-draftmode", "p.tex"], capture_output=True).returncode == 0


def test_published_rows_are_marked_and_stand_only_beside_their_protocol(command):
    srlib.datasets.files("set5")
    assert command("set5 --scale 4 --method bicubic --table t.md --published")[0] == 0
    table = Path("t.md").read_text(encoding="utf-8")
    assert f"| VDSR † | ×4 | {published('set5', 4)['VDSR']} / – |" in table
    assert "†Quoted" in table and "studio-range Y, 4 pixels shaved" in table
    for other in "--every 2", "--degrade box", "--scale 8":
        assert "published scores are for" in command(f"set5 {other} --table u.md --published")[1]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("-o t.tex", "use --table"),
        ("--table t.docx", ".tex or .md"),
        ("--table paper.tex", "paper.tex exists"),
        ("--figure f.bmp", ".png, .pdf"),
        ("--figure photos/0.png --overwrite", "to be scored"),
        ("--figure f.png --picture 9", "such as '0.png'"),
        ("--figure f.png --crop 1,1,9,9", "name it with --picture"),
        ("--figure f.png --picture 1 --crop 45,1,9,9", "isn't inside 1.png, of 50×40"),
        ("--picture 1", "add --figure"),
        ("--published", "add --table"),
    ],
)
def test_a_report_that_cannot_be_written_is_refused_before_the_work(command, arguments, expected):
    Path("paper.tex").write_text("mine")
    status, printed = command(f"photos --method lanczos {arguments}")
    assert status == 1 and expected in printed and "PSNR" not in printed and Path("paper.tex").read_text() == "mine"


def test_the_figure_finds_where_methods_differ_and_gives_the_tables_scores(photo):
    def spotted(small, scale):
        large = srlib.upscale(small, scale)
        large[130:140, 40:50] = 0  # past the edge of the smaller picture
        return large

    results = srlib.evaluate({"$a": spotted}, {"small": photo[:96, :96], "large": photo}, jobs=1)
    figure = results.figure()
    box = figure.axes[0].patches[0].get_bbox()
    assert box.contains(40, 130) and box.contains(49, 139) and box.width < 60
    titles, row = [text.get_text() for text in figure.texts], results.rows[-1]
    assert f"$a\n{row.psnr:.2f} / {row.ssim:.4f}" in titles and "2 pixels shaved" in titles[0].replace("\n", " ")
    told = results.figure(picture="small", crop=(10, 20, 30, 15))
    assert np.allclose(told.axes[1].images[0].get_array(), as_image(photo)[20:35, 10:40])
    assert figure._repr_png_().startswith(b"\x89PNG") and pickle.loads(pickle.dumps(results)) == results


def test_one_command_writes_everything(command):
    files = "--table t.tex --table t.md --figure f.pdf"
    assert command(f"photos --scale 2 --scale 3 --method lanczos {files}")[0] == 0
    assert Path("f.pdf").read_bytes().startswith(b"%PDF") and Path("t.tex").read_text().count("lanczos &") == 2
    assert command(f"orl --split sample --method tv {files} --overwrite")[0] == 0
    assert "every channel" in Path("t.md").read_text(encoding="utf-8")
