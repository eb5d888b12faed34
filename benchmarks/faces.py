"""SIFT flow, Eq. 1 and a whole query, each against its peer, on one thread. Needs pubfig83-aligned."""

from timing import once, seconds  # isort: skip

import numpy as np
import pylops
import pyproximal
from pyproximal.optimization.primaldual import PrimalDual
from scipy import sparse
from skimage.registration import optical_flow_tvl1

import srlib
from srlib import datasets
from srlib.faces.candidates import find_candidates
from srlib.faces.convex import GAMMA, LAMBDA, energy_terms, high_pass, solve
from srlib.faces.dense_sift import dense_sift, pyramid
from srlib.faces.flow import match
from srlib.images import luminance
from srlib.resample import observe, resize_operator

DATA = "pubfig83-aligned"


def flow(faces):
    blurred = [srlib.upscale(observe(face, 4), 4) for face in faces[:11]]
    first, *others = map(dense_sift, blurred)
    grey, *greys = map(luminance, blurred)
    ours = seconds(lambda: [match(pyramid(first), pyramid(other)) for other in others]) / 10
    peer = seconds(lambda: [optical_flow_tvl1(grey, other) for other in greys], 2) / 10
    print(f"SIFT flow {ours * 1e3:.1f} ms, optical_flow_tvl1 {peer * 1e3:.0f} ms: {peer / ours:.1f}×")


def peer_solver(small, candidates, balance, iterations, callback=None):
    """Eq. 1 as pyproximal poses it: L2's proximal step by warm-started iterations, one dual for each candidate."""
    shape, count = candidates[0].shape, len(candidates)
    size, camera = candidates[0].size, resize_operator(shape, small.shape, "gaussian")

    def flat_h(x):
        return high_pass(x.reshape(shape), 4).ravel()

    matrix = sparse.kron(sparse.kron(camera.rows, camera.columns), sparse.eye(3, dtype=np.float32), "csr")
    data = pyproximal.L2(
        pylops.MatrixMult(matrix, dtype="float32"), small.ravel(), sigma=2 * LAMBDA, niter=5, warm=True
    )
    data.Op.explicit = False
    repeated_h = pylops.FunctionOperator(
        lambda x: np.tile(flat_h(x), count),
        lambda y: flat_h(y.reshape(count, -1).sum(axis=0)),
        count * size,
        size,
        dtype="float32",
    )
    gradient = [pylops.FirstDerivative(shape, axis, kind="forward", dtype="float32") for axis in (0, 1)]
    terms = [pyproximal.L21(2), pyproximal.L1(GAMMA, np.concatenate([flat_h(g) for g in candidates]))]
    norm = np.sqrt(9 + count)
    return PrimalDual(
        data,
        pyproximal.VStack(terms, nn=[2 * size, count * size]),
        pylops.VStack([*gradient, repeated_h]),
        srlib.upscale(small, 4).ravel(),
        balance / norm,
        1 / (balance * norm),
        niter=iterations,
        callback=callback,
    )


def solver(faces):
    small = observe(faces[0], 4)
    candidates = [each.warped for each in find_candidates(small, faces[1:])]
    energies = np.array(solve(small, candidates, iterations=150, record_every=1).energies)
    goal = 1.001 * solve(small, candidates, iterations=3000, record_every=3000).energies[-1]
    needed = int(np.argmax(energies <= goal))
    ours = seconds(lambda: solve(small, candidates, iterations=needed), 20)

    def peer_needs(balance):
        history = []

        def watch(x):
            history.append(sum(energy_terms(x.reshape(100, 100, 3), small, candidates)))
            if history[-1] <= goal:
                raise StopIteration

        try:
            peer_solver(small, candidates, balance, 800, watch)
        except StopIteration:
            return len(history), balance
        return np.inf, balance

    iterations, balance = min(map(peer_needs, (3e-4, 1e-3, 3e-3)))
    peer = seconds(lambda: peer_solver(small, candidates, balance, iterations), 2)
    print(f"Eq. 1 to 1e-3: {ours * 1e3:.1f} ms in {needed} iterations; pyproximal {peer * 1e3:.0f} ms", end="")
    print(f" in {iterations} at its best balance, {balance}: {peer / ours:.0f}×")


def query(faces):
    gallery, smalls = srlib.Gallery(faces[:160]), [observe(face, 4) for face in faces[160:165]]
    print(f"Preparing 160 references: {once(lambda: gallery.prepare(smalls[0].shape, 4))[0]:.2f} s")
    for method in ("paper", "best"):
        time = seconds(lambda method=method: [srlib.hallucinate(each, gallery, method=method) for each in smalls], 2)
        print(f"One face against them, {method}: {time / len(smalls):.3f} s")


if __name__ == "__main__":
    person = next(each for each in datasets.people(DATA, "test") if len(datasets.files(DATA, each)) >= 165)
    faces = datasets.load(DATA, person)
    for benchmark in (flow, solver, query):
        benchmark(faces)
