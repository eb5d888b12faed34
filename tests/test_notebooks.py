import re

import nbformat
import pytest
from run_notebooks import NOTEBOOKS, missing_data, run

# This last cell moves each slider to its ends, alone and together, and counts the figures drawn.
AT_THE_ENDS = """
import gc, ipywidgets
drawn = 0
for box in [x for x in gc.get_objects() if type(x) is ipywidgets.VBox and "widget-interact" in x._dom_classes]:
    *sliders, view = box.children
    defaults = [slider.value for slider in sliders]
    view.observe(lambda _: 1 / 0, "msg_id")  # outputs must not go by way of the client: see `explore`
    for moved in [[slider] for slider in sliders] + [sliders]:
        for end in (0, -1):
            for slider, default in zip(sliders, defaults):
                slider.value = slider.options[end] if slider in moved else default
            assert "image/png" in view.outputs[0]["data"]
            drawn += 1
print(drawn)
"""
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


@each_notebook
def test_papermill_runs_it_and_no_slider_position_fails(path, tmp_path):
    if reason := missing_data(path):
        pytest.skip(reason)
    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(AT_THE_ENDS))
    nbformat.write(notebook, tmp_path / "in.ipynb")
    run(tmp_path / "in.ipynb", tmp_path / "out.ipynb")
    drawn = int(nbformat.read(tmp_path / "out.ipynb", 4).cells[-1].outputs[-1].text)
    assert drawn or "playground" in path.stem


def test_a_parameter_switches_the_faces(tmp_path):
    path = next(each for each in NOTEBOOKS if each.name.startswith("05"))
    run(path, tmp_path / "out.ipynb", person="s11")
    assert re.findall(r"bicubic \S+ dB", (tmp_path / "out.ipynb").read_text()) != re.findall(
        r"bicubic \S+ dB", path.read_text()
    )


@each_notebook
def test_the_committed_notebook_gives_nbval_something_to_check(path):
    notebook = nbformat.read(path, 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    checked = [
        output for cell in code if "nbval-ignore-output" not in cell.metadata.get("tags", []) for output in cell.outputs
    ]
    assert all(cell.execution_count for cell in code)
    assert any(output.get("name") == "stdout" for output in checked)
    assert not any(output.get("name") == "stderr" for cell in code for output in cell.outputs)
    assert {"parameters", "widget"} <= {tag for cell in code for tag in cell.metadata.get("tags", [])}
    assert "widgets" not in notebook.metadata and path.stat().st_size < 1.5e6
