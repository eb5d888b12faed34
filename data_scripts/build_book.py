"""Build the committed notebooks and the docs into build/book: static pages that need no kernel and no network."""

import html
import re
import shutil
from pathlib import Path

import nbformat
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from srlib._io.storage import write_text

ROOT = Path(__file__).resolve().parent.parent
STYLE = """
body { margin: 0; font: 17px/1.55 Georgia, serif; color: #222; display: flex }
nav { flex: 0 0 15em; padding: 1.5em 1em; font: 14px/1.35 sans-serif; background: #f4f4f1; min-height: 100vh }
nav a { display: block; padding: .3em 0; text-decoration: none } nav a.here { font-weight: bold }
main { max-width: 54em; min-width: 0; padding: 1em 2em 4em } a { color: #1a5490 } img { max-width: 100% }
pre { font-size: 12px; line-height: 1.4; overflow-x: auto; padding: .7em; background: #f7f7f7 }
pre.output { background: none; border-left: 3px solid #ccc } code { font-size: .85em } pre code { font-size: 1em }
blockquote { margin: 1em 0; padding: .1em 1em; background: #fbf6e9; border-left: 4px solid #d9b95c }
table { border-collapse: collapse; font: 14px/1.4 sans-serif } td, th { border: 1px solid #ddd; padding: .3em .6em }
math[display=block] { margin: 1em 0; font-size: 1.1em } summary { cursor: pointer; color: #1a5490 }
@media (max-width: 50em) { body { display: block } nav { min-height: 0 } }
"""
MARKDOWN = (
    MarkdownIt("commonmark")
    .enable("table")
    .use(anchors_plugin, max_level=3)
    .use(
        dollarmath_plugin,
        renderer=lambda tex, how: convert(tex, display="block" if how["display_mode"] else "inline"),
    )
)


def render_cell(cell):
    if cell.cell_type == "markdown":
        return MARKDOWN.render(cell.source)
    parts = [highlight(cell.source, PythonLexer(), HtmlFormatter())]
    for output in cell.outputs:
        data = output.get("data", {"text/plain": output.get("text", "")})
        if "image/png" in data:
            parts.append(f'<img alt="figure made by the code above" src="data:image/png;base64,{data["image/png"]}">')
        else:
            parts.append(f'<pre class="output">{html.escape(data["text/plain"])}</pre>')
    return "\n".join(parts)


def render(source):
    if source.suffix == ".ipynb":
        return "\n".join(map(render_cell, nbformat.read(source, 4).cells))
    return MARKDOWN.render(source.read_text(encoding="utf-8"))


def build(book):
    sources = [
        ROOT / "README.md",
        *sorted(ROOT.glob("notebooks/*.ipynb")),
        *sorted(ROOT.glob("docs/*.md")),
        ROOT / "CHANGELOG.md",
    ]
    names = {source.stem: "index.html" if source.stem == "README" else f"{source.stem}.html" for source in sources}
    bodies = {names[source.stem]: render(source) for source in sources}
    titles = {name: re.search(r"<h1.*?>(.*?)</h1>", body)[1] for name, body in bodies.items()}
    book.mkdir(parents=True, exist_ok=True)
    shutil.copytree(ROOT / "docs" / "images", book / "docs" / "images", dirs_exist_ok=True)
    for name, body in bodies.items():
        body = re.sub(r'href="[\w./]*?(\w+)\.(?:ipynb|md)', lambda link: f'href="{names[link[1]]}', body)
        menu = "".join(
            f'<a href="{page}" class="{"here" * (page == name)}">{title}</a>' for page, title in titles.items()
        )
        write_text(
            book / name,
            f'<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
            f"<title>{titles[name]}</title><style>{STYLE}{HtmlFormatter().get_style_defs('.highlight')}</style>"
            f"<nav>{menu}</nav><main>{body}</main></html>",
            overwrite=True,
        )
    return book / "index.html"


if __name__ == "__main__":
    print(build(ROOT / "build" / "book"))
