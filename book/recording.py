"""Imported into a notebook's kernel before the book runs it. Sliders and comparisons then display what they can show.

Each is displayed as JSON, which pages.py turns into HTML.
"""

import base64
import inspect
import io
from itertools import product
from math import prod
from unittest.mock import patch

import numpy as np
from IPython.display import display
from IPython.utils.capture import capture_output
from PIL import Image

import srlib
from srlib import plots, widgets
from srlib.images import to_integers

WHOLE_GRID = 120  # with more positions than this, one slider moves at a time
show, signed = plots.show, plots.signed


class Signed(np.ndarray):
    """A picture of a difference, which is nothing to compare a photograph with."""


def explore(draw, **choices):
    """In place of `widgets.explore`: what `draw` shows at each position of the same sliders."""
    defaults = inspect.signature(draw).parameters
    sliders = {name: widgets.slider(name, values, defaults[name].default) for name, values in choices.items()}
    start, sizes = [each.index for each in sliders.values()], [len(each.options) for each in sliders.values()]
    labels, frames = [[name, list(map(str, each.options))] for name, each in sliders.items()], {}
    for place in product(*map(range, sizes)):
        if prod(sizes) > WHOLE_GRID and np.not_equal(place, start).sum() > 1:
            continue
        for slider, index in zip(sliders.values(), place, strict=True):
            slider.index = index
        with patch.object(plots, "show", show), capture_output() as captured:
            draw(**{name: slider.value for name, slider in sliders.items()})
        figures = [each.data["image/png"] for each in captured.outputs]
        frames[",".join(map(str, place))] = {"figures": figures, "text": captured.stdout}
    display({"application/srlib-sliders+json": {"labels": labels, "start": start, "frames": frames}}, raw=True)


def wipe(pictures, note=""):
    """Display titled pictures of one size, any two of which the reader can compare."""

    def encoded(image):
        Image.fromarray(to_integers(np.asarray(image))).save(file := io.BytesIO(), "PNG")
        return base64.b64encode(file.getvalue()).decode()

    pictures = [[title, encoded(image)] for title, image in pictures]
    display({"application/srlib-wipe+json": {"pictures": pictures, "note": note}}, raw=True)


def show_with_wipe(*rows, **how):
    """In place of `plots.show`. Pictures are a comparison if they have a truth, or one of them is bicubic's."""
    show(*rows, **how)
    pictures = [(" ".join(title.split()), image) for row in rows for title, image in row.items()]
    pictures = [(title, image) for title, image in pictures if not isinstance(image, Signed)]
    measures = [how.get("truth"), *(image for title, image in pictures if title.endswith("bicubic"))]
    sizes = [each.shape for each in measures if each is not None]
    alike = [(title, image[how.get("crop", np.s_[:])]) for title, image in pictures if image.shape in sizes[:1]]
    if len(alike) > 1:
        wipe(alike)


def show_playground(playground):
    """The playground's crop by every method, with its default last."""
    methods = playground.METHODS[::-1]
    note = "To upload a picture of your own, run this notebook in JupyterLab. Here is the example, by each method."
    wipe([(method, srlib.zoom(playground.crop, playground.scale.value, method=method)) for method in methods], note)


widgets.explore, plots.show, widgets.Playground._ipython_display_ = explore, show_with_wipe, show_playground
plots.signed = lambda *arguments, **how: signed(*arguments, **how).view(Signed)
