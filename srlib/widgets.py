"""The notebooks' widgets. This and `playground` are the only parts of srlib that need Jupyter."""

import inspect
import traceback
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import ipywidgets as widgets
from IPython.utils.capture import capture_output

from srlib.playground import Playground

__all__ = ["Playground", "explore"]


def explore(draw: Callable[..., None], **choices: Iterable[Any]) -> widgets.VBox:
    """A slider for each keyword of `draw`, over the values listed, or over a dictionary of labels and values.

    It starts at that keyword's default, which is added to the values if they lack it.
    """
    defaults = inspect.signature(draw).parameters
    sliders = {name: slider(name, values, defaults[name].default) for name, values in choices.items()}
    view = widgets.Output()

    # The kernel fills the view. Under `with view:`, as in `ipywidgets.interactive`, the client would
    # send each output back, and now and then papermill then misses the cell's reply and waits for ever.
    def redraw(_: Any = None) -> None:
        try:
            with capture_output() as captured:
                draw(**{name: each.value for name, each in sliders.items()})
        except Exception:
            view.outputs = (_text(traceback.format_exc(), "stderr"),)
            raise
        shown = [{"output_type": "display_data", "data": x.data, "metadata": x.metadata} for x in captured.outputs]
        view.outputs = (*shown, _text(captured.stdout + captured.stderr))

    for each in sliders.values():
        each.observe(redraw, "value")
    redraw()
    return widgets.VBox([*sliders.values(), view], _dom_classes=["widget-interact"])


def _text(text: str, stream: str = "stdout") -> dict[str, str]:
    return {"output_type": "stream", "name": stream, "text": text}


def slider(name: str, values: Iterable[Any], default: Any) -> widgets.SelectionSlider:
    """One of the sliders of `explore`."""
    options: Any = dict(values) if isinstance(values, Mapping) else list(values)
    if isinstance(options, list) and default not in options:
        options = sorted([*options, default])
    look = {"style": {"description_width": "9em"}, "layout": {"width": "32em", "max_width": "95%"}}
    return widgets.SelectionSlider(options=options, value=default, description=name, continuous_update=False, **look)
