"""Our zoom against a network of FSRCNN's shape (56, 12, 4) on ONNX Runtime: one thread, luminance in and out.

The network's weights are random, since they don't affect its time.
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
    """With `sub_pixel`, the last layer is the convolution and shuffle that equals its 9×9 deconvolution."""
    rng, nodes, weights = np.random.default_rng(0), [], []

    def layer(kind, *shapes, **options):
        names = [f"w{len(weights) + n}" for n in range(len(shapes))]
        weights.extend(
            numpy_helper.from_array(np.float32(rng.normal(0, 0.1, s)), n) for s, n in zip(shapes, names, strict=True)
        )
        nodes.append(helper.make_node(kind, [f"x{len(nodes)}", *names], [f"x{len(nodes) + 1}"], **options))

    for before, after, side in [(1, 56, 5), (56, 12, 1), *[(12, 12, 3)] * 4, (12, 56, 1)]:
        layer("Conv", (after, before, side, side), (after,), auto_pad="SAME_UPPER")
        layer("PRelu", (after, 1, 1))
    if sub_pixel:
        side = -(-9 // scale)
        layer("Conv", (scale**2, 56, side, side), (scale**2,), auto_pad="SAME_UPPER")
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
        helper.make_graph(nodes, "fsrcnn", *ends, weights),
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
            peer = min(seconds(partial(fsrcnn(scale, sub_pixel), image), 3) for sub_pixel in (False, True))
            fast, best = (
                seconds(partial(srlib.zoom, image, scale, method=m), n) for m, n in [("fast", 5), ("best", 1)]
            )
            print(
                f"{columns}×{rows} ×{scale}: network {peer * 1e3:.0f} ms; fast {fast * 1e3:.0f} ms, {peer / fast:.1f}× "
                f"as quick; best {best * 1e3:.0f} ms, {best / peer:.1f}× as slow"
            )
