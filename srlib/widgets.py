"""The notebooks' widgets. This is the only part of srlib that needs Jupyter."""

import base64
import html
import inspect
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ipywidgets as widgets
from IPython.utils.capture import capture_output

import srlib
from srlib._io.reading import read_image
from srlib._io.writing import write_image
from srlib.images import Array


def explore(draw: Callable[..., None], **choices: Sequence[Any]) -> widgets.VBox:
    """A slider for each keyword of `draw`, over the values listed, starting at that keyword's default."""
    defaults = inspect.signature(draw).parameters
    look = {"continuous_update": False, "style": {"description_width": "9em"}, "layout": {"width": "32em"}}
    sliders = {
        name: widgets.SelectionSlider(options=list(values), value=defaults[name].default, **look)
        for name, values in choices.items()
    }
    view = widgets.Output()

    # The kernel fills the view. Under `with view:`, as in `ipywidgets.interactive`, the client would
    # send each output back, and now and then papermill then misses the cell's reply and waits for ever.
    def redraw(_: Any = None) -> None:
        try:
            with capture_output() as captured:
                draw(**{name: slider.value for name, slider in sliders.items()})
        except Exception:
            view.outputs = (_text(traceback.format_exc(), "stderr"),)
            raise
        shown = [{"output_type": "display_data", "data": x.data, "metadata": x.metadata} for x in captured.outputs]
        view.outputs = (*shown, _text(captured.stdout + captured.stderr))

    for name, slider in sliders.items():
        slider.description = name
        slider.observe(redraw, "value")
    redraw()
    return widgets.VBox([*sliders.values(), view], _dom_classes=["widget-interact"])


def _text(text: str, stream: str = "stdout") -> dict[str, str]:
    return {"output_type": "stream", "name": stream, "text": text}


def _png_address(image: Array) -> str:
    with TemporaryDirectory() as folder:
        write_image(Path(folder, "image.png"), image)
        return "data:image/png;base64," + base64.b64encode(Path(folder, "image.png").read_bytes()).decode()


class Playground(widgets.VBox):
    """Upload a picture, pick a crop and two methods, wipe between them, and download the result."""

    METHODS = ("best", "fast", "paper", "backprojection", "unsharp", "bicubic")

    def __init__(self, image: Array, name: str = "example") -> None:
        self.image, self.name, self._cuts = image, name, ("", "")
        self.upload = widgets.FileUpload(accept="image/*,.heic,.heif", description="Your picture")
        slider = {"continuous_update": False}
        self.across, self.down = (
            widgets.IntSlider(n, description=text, **slider) for n, text in [(42, "across (%)"), (15, "down (%)")]
        )
        self.side = widgets.IntSlider(96, min=16, max=128, step=8, description="crop size", **slider)
        self.scale = widgets.IntSlider(4, min=2, max=4, description="scale", **slider)
        self.before, self.after = (
            widgets.Dropdown(options=self.METHODS, value=method, description=text)
            for method, text in [("bicubic", "left"), ("best", "right")]
        )
        self.wipe = widgets.IntSlider(50, description="wipe (%)")
        self.whole = widgets.Button(description="Enlarge the whole picture", layout={"width": "16em"})
        self.status, self.view, self.link = widgets.HTML(), widgets.HTML(), widgets.HTML()
        controls = [self.across, self.down, self.side, self.scale, self.before, self.after]
        for control in controls:
            control.observe(self._reporting(self._enlarge_crop), "value")
        self.upload.observe(self._reporting(self._open), "value")
        self.wipe.observe(lambda _: self._draw(), "value")
        self.whole.on_click(self._reporting(self._enlarge_whole))
        panel = widgets.VBox([self.upload, *controls, self.wipe, self.whole, self.link], layout={"min_width": "320px"})
        super().__init__([widgets.HBox([panel, self.view]), self.status])
        self._enlarge_crop()

    def _reporting(self, action: Callable[[], None]) -> Callable[[Any], None]:
        def run(_: Any) -> None:
            self.status.value = "Working…"
            try:
                action()
                self.status.value = ""
            except (OSError, ValueError) as error:
                self.status.value = f"<b>{html.escape(str(error))}</b>"

        return run

    def _open(self) -> None:
        name = Path(self.upload.value[0]["name"]).name
        with TemporaryDirectory() as folder:
            Path(folder, name).write_bytes(self.upload.value[0]["content"])
            try:
                self.image, self.name = read_image(Path(folder, name)), Path(name).stem
            except ValueError as error:
                raise ValueError(str(error).replace(str(Path(folder, name)), name)) from None
        self._enlarge_crop()

    def _enlarge_crop(self) -> None:
        side = self.side.value
        top, left = (
            max(n - side, 0) * place.value // 100
            for n, place in zip(self.image.shape, (self.down, self.across), strict=False)
        )
        crop = self.image[top : top + side, left : left + side]
        before, after = (
            _png_address(srlib.zoom(crop, self.scale.value, method=m.value)) for m in (self.before, self.after)
        )
        self._cuts = before, after
        self._draw()
        self._offer(after, "crop")

    def _enlarge_whole(self) -> None:
        if self.image.shape[0] * self.image.shape[1] * self.scale.value**2 > 25e6:
            raise ValueError("A result past 25 megapixels is too much for a notebook: use the command `srlib zoom`.")
        self._offer(_png_address(srlib.zoom(self.image, self.scale.value, method=self.after.value)), "picture")

    def _offer(self, address: str, what: str) -> None:
        file = html.escape(f"{self.name}-{self.after.value}-x{self.scale.value}.png")
        self.link.value = f'<a download="{file}" href="{address}"><u>Download the {what}: {file}</u></a>'

    def _draw(self) -> None:
        style, share = "width:480px;max-width:none;display:block;image-rendering:pixelated", self.wipe.value
        self.view.value = (
            f'<div style="position:relative;width:480px"><img alt="right method" src="{self._cuts[1]}" style="{style}">'
            f'<div style="position:absolute;top:0;width:{share}%;overflow:hidden;'
            'border-right:1px solid white;background:white">'
            f'<img alt="left method" src="{self._cuts[0]}" style="{style}"></div></div>'
        )
