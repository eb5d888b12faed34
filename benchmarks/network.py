"""Our zoom against networks of FSRCNN's and ECBSR's shapes on ONNX Runtime: one thread, luminance in and out.

The networks' weights are random, since they don't affect their time. srlib is told that its input is clean.
"""

from timing import seconds  # isort: skip

from functools import partial

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

import srlib
from srlib import datasets
from srlib.images import luminance, quantise


def fsrcnn(scale, sub_pixel):
    """FSRCNN (56, 12, 4). With `sub_pixel`, a convolution and shuffle replace its deconvolution."""
    layers = [(1, 56, 5), (56, 12, 1), *[(12, 12, 3)] * 4, (12, 56, 1)]
    return network(layers, scale, -(-9 // scale) if sub_pixel else None)


def ecbsr(scale, m, c):
    """ECBSR as it runs, folded into plain 3×3 convolutions. Adding the input back is left out, in its favour."""
    return network([(1, c, 3), *[(c, c, 3)] * m], scale, 3)


def network(layers, scale, last_side):
    """Convolutions (channels before, after, side) with PReLU; then one to shuffle, or else a 9×9 deconvolution."""
    rng, nodes, weights = np.random.default_rng(0), [], []

    def layer(kind, *shapes, **options):
        names = [f"w{len(weights) + n}" for n in range(len(shapes))]
        weights.extend(
            numpy_helper.from_array(np.float32(rng.normal(0, 0.1, s)), n) for s, n in zip(shapes, names, strict=True)
        )
        nodes.append(helper.make_node(kind, [f"x{len(nodes)}", *names], [f"x{len(nodes) + 1}"], **options))

    for before, after, side in layers:
        layer("Conv", (after, before, side, side), (after,), auto_pad="SAME_UPPER")
        layer("PRelu", (after, 1, 1))
    if last_side:
        layer("Conv", (scale**2, after, last_side, last_side), (scale**2,), auto_pad="SAME_UPPER")
        layer("DepthToSpace", blocksize=scale)
    else:
        layer(
            "ConvTranspose",
            (56, 1, 9, 9),
            (1,),
            strides=[scale] * 2,
            pads=[4] * 4,
            output_padding=[scale - 1] * 2,
        )
    ends = [[helper.make_tensor_value_info(f"x{n}", TensorProto.FLOAT, [1, 1, None, None])] for n in (0, len(nodes))]
    model = helper.make_model(
        helper.make_graph(nodes, "network", *ends, weights),
        ir_version=9,
        opset_imports=[helper.make_opsetid("", 17)],
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda image: session.run(None, {"x0": image[None, None]})


if __name__ == "__main__":
    photo = (
        luminance(datasets.photo("retina"))[400:, 200:] * 0.5
        + np.tile(luminance(datasets.photo("astronaut")), (2, 3))[:1011, :1211] * 0.5
    )
    for rows, columns in [(256, 256), (540, 960)]:
        image = quantise(photo[:rows, :columns])
        for scale in (2, 3, 4):
            works = {
                **{f"FSRCNN {form}": partial(fsrcnn(scale, form), image) for form in (False, True)},
                **{f"M{m}C{c}": partial(ecbsr(scale, m, c), image) for m, c in [(4, 8), (4, 16), (10, 16), (10, 32)]},
                **{m: partial(srlib.zoom, image, scale, method=m, damage="none") for m in ("fast", "best")},
            }
            rounds = [{name: seconds(work, 2) for name, work in works.items()} for _ in range(2)]
            times = {name: min(each[name] for each in rounds) for name in works}
            times = {"FSRCNN": min(times.pop("FSRCNN False"), times.pop("FSRCNN True"))} | times
            ratios = [("fast", "M4C8"), ("best", "FSRCNN"), ("best", "M10C32")]
            print(
                f"{columns}×{rows} ×{scale}:",
                ", ".join(f"{name} {time * 1e3:.1f}" for name, time in times.items()) + " ms;",
                ", ".join(f"{ours} / {peer} = {times[ours] / times[peer]:.2f}" for ours, peer in ratios),
            )
