import subprocess
import sys
import tracemalloc
from math import ceil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

import srlib
from srlib import datasets
from srlib.degradations import DEGRADATIONS, noisy
from srlib.images import as_image, luminance
from srlib.resample import observe
from srlib.zooming import METHODS


@given(
    st.tuples(st.integers(1, 24), st.integers(1, 24)),
    st.sampled_from([(), (1,), (2,), (3,), (4,)]),
    st.sampled_from(["uint8", "uint16", "float32", "float64", "bool"]),
    st.integers(1, 8) | st.floats(1, 8).map(lambda x: round(x, 2)),
    st.sampled_from(["best", "fast", "paper", "backprojection", "unsharp", "bicubic", "lanczos", "nearest"]),
)
def test_any_size_type_and_scale(size, channels, dtype, scale, method):
    top = np.iinfo(dtype).max if dtype.startswith("u") else 1
    image = (np.random.default_rng(0).random(size + channels) * top).astype(dtype)[::-1]
    before = image.copy()
    result = srlib.zoom(image, scale, method=method)
    assert result.shape == (*(ceil(round(n * scale, 4)) for n in size), *channels)
    assert result.dtype == np.float32 and 0 <= result.min() <= result.max() <= 1
    np.testing.assert_array_equal(image, before)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("level", [0, 0.5, 1])
def test_flat_images_stay_flat(method, level):
    for colour in (level, level, level), (level, 0.25, 0.75):  # grey takes a short cut; a tint meets every stage
        result = srlib.zoom(np.full((13, 14, 3), colour, float), 2, method=method)
        np.testing.assert_allclose(result, np.full((26, 28, 3), colour), atol=1e-5)


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        (np.full((4, 4), np.nan), "finite"),
        (np.zeros((0, 4)), "empty"),
        (np.full((4, 4), 200.0), "divide by 255"),
        (np.zeros((3, 8, 8)), "rows, columns"),
        (np.zeros((4, 4), int), "uint8"),
        ("a.png", "rows, columns"),
    ],
)
def test_bad_arrays_say_what_was_expected(image, expected):
    for function in (srlib.zoom, srlib.upscale, lambda face, scale: srlib.hallucinate(face, [], scale)):
        with pytest.raises(ValueError, match=expected):
            function(image, 2)


def test_bad_requests_are_refused(photo):
    for options in (
        {"scale": 9},
        {"scale": 0.5},
        {"scale": np.nan},
        {"size": (100, 400)},
        {},
        {"scale": 2, "method": "magic"},
    ):
        with pytest.raises(ValueError, match="expected"):
            srlib.zoom(photo, **options)
    with pytest.raises(ValueError, match="500 megapixels"):
        srlib.zoom(np.zeros((3000, 3000), np.uint8), 8)


@pytest.mark.parametrize("size", [(144, 144), (192, 130), (96 * 5, 96 * 5), (96 * 8, 96 * 8)])
def test_other_sizes_are_in_register_with_bicubic(photo, size):
    small = observe(photo, 2)
    result, bicubic = (srlib.zoom(small, size=size, method=method) for method in ("best", "bicubic"))
    assert srlib.psnr(result, bicubic) > srlib.psnr(np.roll(result, 1, axis=0), bicubic) > 20


@pytest.mark.parametrize(
    ("method", "scale"), [("best", 2), ("best", 4), ("best", 2.3), ("fast", 8), ("paper", 3), ("unsharp", 5)]
)
@pytest.mark.parametrize("damage", ["lanczos", "jpeg 75"])
def test_tiled_and_whole_agree(photo, monkeypatch, method, scale, damage):
    image = DEGRADATIONS[damage](photo, 1)[:, :150]
    whole = srlib.zoom(image, scale, method=method)
    monkeypatch.setattr("srlib._kernels.tiles.TILE", 64)
    assert np.abs(srlib.zoom(image, scale, method=method) - whole).max() <= 1 / 255


def test_working_memory_does_not_grow(photo, monkeypatch):
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 1)

    def working(copies):
        image = np.tile(photo, (copies, copies, 1))
        tracemalloc.start()
        result = srlib.zoom(image, 2, method="fast")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - result.nbytes

    smaller = working(4)
    assert working(8) < 1.2 * smaller


@pytest.mark.parametrize("method", ["best", "paper"])
def test_results_do_not_depend_on_the_number_of_threads(photo, faces, monkeypatch, method):
    monkeypatch.setattr("srlib._kernels.tiles.TILE", 64)
    results = []
    for threads in (1, 3):
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", threads)
        face = srlib.hallucinate(observe(faces[0], 4), faces[1:], method=method)
        results.append((srlib.zoom(photo[:70, :70], 2, method=method).tobytes(), face.tobytes()))
    assert results[0] == results[1]


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_each_method_earns_its_name(photo, scale):
    scores = [srlib.psnr(srlib.zoom(observe(photo, scale), scale, method=m), photo) for m in ("paper", "fast", "best")]
    assert scores == sorted(scores)


@pytest.mark.parametrize("damage", DEGRADATIONS)
def test_real_inputs_do_not_lose_to_bicubic(damage):
    gains = []
    for name in datasets.EXAMPLE_PHOTOS:
        sharp = datasets.photo(name)[40:280, 100:340]
        small = DEGRADATIONS[damage](sharp, 2)
        ours, bicubic = (
            srlib.psnr(luminance(srlib.zoom(small, 2, method=m)), luminance(sharp)) for m in ("best", "bicubic")
        )
        gains.append(ours - bicubic)
    assert np.mean(gains) > (0.5 if damage == "jpeg 75" else 0)


@pytest.mark.parametrize("scale", [2, 4])
def test_coloured_lettering_has_no_halo_or_fringe(scale):
    page = Image.new("RGB", (720, 240), (200, 200, 200))
    ImageDraw.Draw(page).text((20, 20), "Zoom 7", (160, 30, 30), ImageFont.load_default(190))
    sharp = as_image(np.asarray(page.reduce(2)))
    ours, bicubic = (255 * srlib.zoom(observe(sharp, scale), scale, method=m) for m in ("best", "bicubic"))
    assert (ours[..., 1] - 200).clip(0).mean() < (bicubic[..., 1] - 200).clip(0).mean()  # brighter than the paper
    assert np.abs((200 - ours[..., 0]) - (200 - ours[..., 1]) * 40 / 170).max() < 10  # off the line from paper to ink


def test_importing_is_light():
    code = "import sys, srlib, srlib._cli; assert 'numpy' not in sys.modules; "
    code += "srlib.zoom, srlib.hallucinate, srlib.evaluate; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"IPython", "ipywidgets", "matplotlib"} & set(loaded)


@pytest.mark.parametrize("method", ["best", "fast"])
@pytest.mark.parametrize("scale", [2, 3, 4, 8])
def test_a_hard_edged_drawing_does_not_ring(method, scale):
    drawing = np.full((24, 24), 0.7, np.float32)
    drawing[6:15, 8:20] = 0.3
    result = srlib.zoom(drawing, scale, method=method)
    assert 0.3 - 1 / 255 < result.min() < result.max() < 0.7 + 1 / 255


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_a_curve_drawn_without_antialiasing_has_no_ghost(scale):
    page = Image.new("L", (40, 40), 200)
    ImageDraw.Draw(page).ellipse((6, 6, 33, 33), outline=60)
    result = 255 * srlib.zoom(np.asarray(page), scale)
    beside = ndimage.binary_dilation(np.kron(np.asarray(page) == 60, np.ones((scale, scale))), iterations=scale)
    assert np.abs(result[~beside] - 200).max() < 25
    assert 59 < result.min() < result.max() < 201


@pytest.mark.parametrize("scale", [2, 4])
@pytest.mark.parametrize("method", ["fast", "best"])
def test_a_large_picture_agrees_with_itself_tiled(monkeypatch, method, scale):
    image = np.hstack([datasets.photo(name)[:400] for name in ("gravel", "camera")])
    monkeypatch.setattr("srlib._kernels.tiles.TILE", 2000)
    whole = srlib.zoom(image, scale, method=method)
    monkeypatch.setattr("srlib._kernels.tiles.TILE", 100)
    assert np.abs(srlib.zoom(image, scale, method=method) - whole).max() <= 1 / 255


def test_grain_is_kept_on_request(rng):
    grainy = noisy(np.full((60, 60), 0.5), 8, rng)
    kept, cleaned = (255 * observe(srlib.zoom(grainy, 2, damage=damage), 2).std() for damage in ("none", "auto"))
    assert cleaned < 4 and kept == pytest.approx(8, abs=0.5)
    with pytest.raises(ValueError, match="unknown damage"):
        srlib.zoom(grainy, 2, damage="some")


@pytest.mark.parametrize(("method", "theirs"), [("nearest", Image.NEAREST), ("lanczos", Image.LANCZOS)])
@pytest.mark.parametrize("size", [(120, 160), (76, 104)])
def test_the_plain_methods_agree_with_pillow(photo, method, theirs, size):
    expected = np.asarray(Image.fromarray(photo[:30, :40, 0]).resize(size[::-1], theirs)).clip(0, 1)
    assert np.abs(srlib.zoom(photo[:30, :40, 0], size=size, method=method) - expected)[12:-12, 12:-12].max() < 1e-5


def test_progress_is_told_and_can_stop_the_work(rng):
    image, shares = rng.random((300, 600)), []
    srlib.zoom(image, 2, method="unsharp", progress=shares.append)
    assert shares == [n / 6 for n in range(1, 7)]
    with pytest.raises(ZeroDivisionError):
        srlib.zoom(image, 2, method="unsharp", progress=lambda share: share / 0)
