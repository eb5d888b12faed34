"""Hash, multiply, add: a cascade of stages, in which each bucket holds one linear map."""

from dataclasses import dataclass
from functools import cache

from srlib._io.storage import PathLike, load_archive, save_archive
from srlib._kernels.compiler import kernel
from srlib._kernels.simd import FLOATS, load, load_floats, room, splat, spread, store
from srlib._kernels.threads import blocks
from srlib.datasets import EMBEDDED
from srlib.images import Array
from srlib.regression.consistency import consistent_enlargement, reconcile
from srlib.regression.hashing import Hash
from srlib.regression.windows import Windows

STRIP = 10_000  # windows at a time, so that their coefficients stay in the cache


@kernel
def multiply(inputs: Array, buckets: Array, maps: Array, steps: Array) -> Array:
    """Each row of `inputs` times its bucket's map, whose row i is maps[bucket, i] × steps[bucket, i]."""
    size, width = maps.shape[1:]
    outputs, z = room(len(inputs), width), room(1, size)
    for n in range(len(inputs)):
        for i in range(0, size, FLOATS):
            store(z, i, load(inputs, n * size + i) * load(steps, buckets[n] * size + i))
        for j in range(0, width, FLOATS):
            a = b = c = d = splat(0.0)
            for i in range(0, size, 4):
                at = (buckets[n] * size + i) * width + j
                a += spread(z, i) * load_floats(maps, at)
                b += spread(z, i + 1) * load_floats(maps, at + width)
                c += spread(z, i + 2) * load_floats(maps, at + 2 * width)
                d += spread(z, i + 3) * load_floats(maps, at + 3 * width)
            store(outputs, n * width + j, a + b + c + d)
    return outputs


@dataclass(frozen=True)
class Stage:
    """One hash table of maps, from a window of the estimate to a correction of the window's middle."""

    hash: Hash
    outputs: Windows
    maps: Array
    steps: Array

    def improve(self, estimate: Array, small: Array) -> None:
        """Add this stage's corrections to a grey image, then back-project it, in place."""
        before, (rows, columns) = estimate.copy(), self.outputs.grid(estimate, self.outputs.span)
        for strip in blocks(rows, STRIP // columns + 1):
            inputs = self.hash.windows.analyse(before, self.outputs.span, strip)
            buckets, views = self.hash(inputs)
            corrections = multiply(inputs, buckets, self.maps, self.steps)
            self.outputs.turn(corrections, views, back=True)
            self.outputs.add(corrections, estimate, strip.start)
        reconcile(estimate, small)


@dataclass(frozen=True)
class Model:
    """Stages that improve a bicubic enlargement in turn. At scale 1 they clean an image instead."""

    scale: int
    stages: tuple[Stage, ...]

    def __call__(self, small: Array, stages: int | None = None) -> Array:
        """Enlarge a grey image with the first `stages`, or all. The result isn't clipped."""
        estimate = consistent_enlargement(small, self.scale)
        for stage in self.stages[:stages]:
            stage.improve(estimate, small)
        return estimate

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the model as a versioned .npz file."""
        layout, arrays = [], dict[str, Array]()
        for number, stage in enumerate(self.stages):
            layout.append([[each.span, each.size] for each in (stage.hash.windows, stage.outputs)])
            arrays |= {f"{number}.{name}": getattr(stage.hash, name) for name in _HASH_ARRAYS}
            arrays |= {f"{number}.maps": stage.maps, f"{number}.steps": stage.steps}
        save_archive(path, "model", {"scale": self.scale, "stages": layout}, arrays, overwrite=overwrite, compress=True)

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        """Read what `save` wrote."""
        header, arrays = load_archive(path, "model")
        scale, stages = header["scale"], []
        for number, (inputs, outputs) in enumerate(header["stages"]):
            table = Hash(Windows(scale, *inputs), *(arrays[f"{number}.{name}"] for name in _HASH_ARRAYS))
            stages.append(
                Stage(
                    table,
                    Windows(scale, outputs[0], outputs[1], output=True),
                    arrays[f"{number}.maps"],
                    arrays[f"{number}.steps"],
                )
            )
        return cls(scale, tuple(stages))


_HASH_ARRAYS = ("coarse", "emphasis", "thresholds", "fine")


@cache
def shipped(name: str) -> Model:
    """A model from the package, such as "photo-x2", "face-x4" or "jpeg"."""
    return Model.load(EMBEDDED / "models" / f"{name}.npz")
