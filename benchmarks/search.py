"""Cauchy LSH against FAISS over a million patches, on one thread. Needs t91, bsds200 and set5."""

from timing import once  # isort: skip

from dataclasses import replace

import faiss
import numpy as np

import srlib
from srlib import datasets
from srlib.hashing.index import build_index
from srlib.hashing.pipeline import embed, look_up
from srlib.images import luminance
from srlib.resample import observe

index = build_index(datasets.files("t91") + datasets.files("bsds200"), count=1_000_000)
originals = [luminance(image)[64:192, 64:192] for image in datasets.load("set5")]
look_up(observe(originals[0], 2)[:4, :4], build_index(originals, count=100))  # compiles
build_time = once(lambda: index.tables)[0]
lookups = [look_up(observe(original, 2), index) for original in originals]
vectors, count = np.ascontiguousarray(index.vectors.values()[:, :100]), index.settings.neighbours


def measure(name, built, search):
    """Print and return the time for each query, and the PSNR that LLE gets from these neighbours."""
    time, found = once(lambda: [search(each.queries) for each in lookups])
    results = [
        embed(replace(each, neighbours=replace(each.neighbours, ids=ids)), index)
        for each, ids in zip(lookups, found, strict=True)
    ]
    psnr = np.mean([srlib.psnr(*pair) for pair in zip(results, originals, strict=True)])
    time *= 1e6 / sum(len(each.queries) for each in lookups)
    print(f"{name:24} built in {built:5.1f} s, {time:6.0f} µs a query, {psnr:.2f} dB", flush=True)
    return time, psnr


def with_faiss(peer):
    return lambda queries: peer.search(np.ascontiguousarray(queries.values()[:, :100]), count)[1]


ours, goal = measure("LSH", build_time, lambda queries: index.search(queries).ids)
faiss.cvar.distance_compute_blas_threshold = 1  # by default, batches as small as these miss FAISS's fastest path
flat = faiss.IndexFlatL2(100)
print(f"LSH is {measure('FAISS flat', once(lambda: flat.add(vectors))[0], with_faiss(flat))[0] / ours:.1f}× as quick")
for recipe, knob, values in [
    ("IVF1024,Flat", "nprobe", (1, 2, 3, 4, 8, 16)),
    ("HNSW16", "efSearch", (16, 32, 64, 128, 256)),
]:
    peer = faiss.index_factory(100, recipe)
    built = once(lambda peer=peer: (peer.train(vectors[::16]), peer.add(vectors)))[0]
    for value in values:  # the cheapest setting that matches our PSNR
        faiss.ParameterSpace().set_index_parameter(peer, knob, value)
        time, psnr = measure(f"{recipe} {knob}={value}", built, with_faiss(peer))
        if psnr >= goal - 0.01:
            print(f"LSH is {time / ours:.1f}× as quick at equal PSNR")
            break
