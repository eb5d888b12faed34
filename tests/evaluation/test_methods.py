"""The forms that a user's method may take."""

import threading
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, helper, save
from skimage.color import rgb2ycbcr

import srlib

NET = """
import threading
class Net:
    lock = threading.Lock()
    def predict(self, small, scale, gain=1, mode="", weights=()):
        assert mode in ("", f"x{scale}") and weights in ((), (1, 2))
        return small.repeat(scale, 0).repeat(scale, 1) * gain
net = Net()
"""


def nearest(small, scale):
    return small.repeat(scale, axis=0).repeat(scale, axis=1)


def test_an_attribute_with_parameters_and_a_lock_runs_in_workers(folder):
    Path("net.py").write_text(NET)
    methods = [
        "net.py:net.predict",
        "net.py:net.predict,gain=0.9",
        "A/B=net.py:net.predict,mode=x{scale},weights=(1,2)",
    ]
    results = srlib.evaluate([*methods, lambda x, s: nearest(x, s) * 0.9, "nearest"], folder, 3, jobs=2)
    assert results.difference("net.predict", "nearest") == results.difference("A/B", "nearest") == (0, 0, 0)
    assert results.difference("net.predict (gain=0.9)", "<lambda>") == (0, 0, 0)


def test_a_function_that_cannot_be_pickled_runs_here(folder):
    lock = threading.Lock()
    results = srlib.evaluate({"locked": lambda x, s: lock and nearest(x, s), "nearest": "nearest"}, folder, jobs=2)
    assert results.difference("locked", "nearest") == (0, 0, 0)


def test_a_built_in_method_takes_parameters():
    methods = {"text": "tv,fidelity=50", "call": lambda *x: srlib.hallucinate(*x, method="tv", fidelity=50), "tv": "tv"}
    results = srlib.evaluate(methods, "orl", split="sample", jobs=1)
    assert results.mean("text") == results.mean("call") != results.mean("tv")


def test_two_methods_keep_their_own_neighbours(folder):
    for name, gain in ("a", 1), ("b", 0.5):
        Path(name).mkdir()
        Path(name, "model.py").write_text(f"GAIN = {gain}")
        Path(name, "run.py").write_text("import model\nf = lambda x, s: x.repeat(s, 0).repeat(s, 1) * model.GAIN")
    assert srlib.evaluate(["a=a/run.py:f", "b=b/run.py:f"], folder, jobs=1).difference("b", "a").high < -3


@pytest.mark.parametrize("studio", [True, False])
def test_luminance_alone_scores_as_the_fields_scripts_score_it(photo, rng, studio):
    vivid = np.uint8(rng.integers(2, size=(12, 12, 3)) * 255).repeat(4, 0).repeat(4, 1)  # where colours would clip
    for original in photo, vivid:
        small = srlib.observe(original, 2)
        y = nearest(rgb2ycbcr(np.float64(small))[..., 0], 2)
        error = (np.round(y) - np.round(rgb2ycbcr(original)[..., 0]))[2:-2, 2:-2]
        returned = y / 255 if studio else (y - 16) / 219
        results = srlib.evaluate({"y": lambda *_, y=returned: y}, original, jobs=1)
        assert results.mean("y") == pytest.approx(10 * np.log10(255**2 / np.mean(error**2)), abs=0.002)


def test_outputs_may_have_another_programs_names(folder, photo):
    pictures = {"a_GT": photo[:36, :36], "a_2_GT": photo[36:72, :36]}
    for name, image in pictures.items():
        srlib.write_image(f"set/{name}.png", image)
        for scale in 2, 3:
            srlib.write_image(f"out/{name[:-3]}x{scale}_Net.bmp", nearest(srlib.observe(image, scale), scale))
    for part in srlib.evaluate(["out", "nearest"], "set", [2, 3], jobs=1).parts().values():
        assert part.difference("out", "nearest") == (0, 0, 0)
    Path("out/ax2_Net.bmp").unlink()
    with pytest.raises(FileNotFoundError, match="outputs are missing"):
        srlib.evaluate("out", "set")


def write_network(path, shape, scales):
    """A network that repeats each pixel."""
    ports = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, x)] for name, x in (("x", shape), ("y", None))]
    factors = helper.make_tensor("scales", TensorProto.FLOAT, [4], scales)
    graph = helper.make_graph([helper.make_node("Resize", ["x", "", "scales"], ["y"])], "net", *ports, [factors])
    save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), path)


@pytest.mark.parametrize(
    ("shape", "scales", "twin"),
    [
        ([1, 3, "h", "w"], [1, 1, 2, 2], "nearest"),
        (["n", "h", "w", 3], [1, 2, 2, 1], "nearest"),
        ([1, 1, "h", "w"], [1, 1, 2, 2], "nearest"),
        ([1, 1, "h", "w"], [1, 1, 1, 1], "bicubic"),
    ],
)
def test_an_onnx_file_of_any_usual_layout(folder, photo, shape, scales, twin):
    srlib.write_image(folder / "grey.png", photo[:40, :40, 1])
    write_network("net_x2.onnx", shape, scales)
    results = srlib.evaluate(["net_x{scale}.onnx", "bytes=net_x2.onnx,peak=255", "nearest"], folder, jobs=1)
    assert [results.mean("net"), results.mean("bytes")] == pytest.approx([results.mean(twin)] * 2, abs=0.02)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("net.py:net.forward", "defines no function 'net.forward'"),
        ("net.py:net.predict,gian=2", "unexpected keyword argument 'gian'"),
        ("net.py:net.predict,gain=255", "divide by 255"),
        ("net.py", "FILE.py:FUNCTION"),
        ("gone.py:f", "gone.py: No such file"),
        ("lanczos,width=3", "has no option 'width'"),
        ("fast,blur=much", "don't suit it"),
        ("text.onnx", "text.onnx: InvalidProtobuf"),
        ("x3.onnx", "expected an image shaped"),
        ("script.py:f", "script.py, line 1: SystemExit"),
        ("silent.py:f", "must return"),
    ],
)
def test_a_mistake_is_one_line(command, method, expected):
    files = {"net.py": NET, "text.onnx": "text", "script.py": "raise SystemExit", "silent.py": "f = lambda x, s: None"}
    for name, text in files.items():
        Path(name).write_text(text)
    write_network("x3.onnx", [1, 3, "h", "w"], [1, 1, 3, 3])
    status, printed = command(f"photos --method {method}")
    assert status == 1 and expected in printed.splitlines()[-1]
