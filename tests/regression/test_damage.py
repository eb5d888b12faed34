"""The default reads how a picture was made, says so, and can be overruled."""

import numpy as np
import pytest
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy import ndimage

import srlib
from srlib import datasets
from srlib._cli import main
from srlib.degradations import degrade, noisy, saved
from srlib.images import as_image, luminance, quantise, to_integers
from srlib.regression.damage import Damage, assess, stated
from srlib.resample import blur, observe


@pytest.fixture(scope="module")
def original():
    return np.array(datasets.photo("astronaut"))


@pytest.mark.parametrize("quality", [50, 75, 90])
@pytest.mark.parametrize("edit", [lambda x: x, lambda x: x[3:, 5:], lambda x: np.rot90(x[:-2]), luminance])
def test_jpeg_is_found_after_cropping_or_turning(photo, quality, edit):
    assert assess(edit(saved(photo, "JPEG", quality))) == Damage("jpeg", quality)


@pytest.mark.parametrize("sigma", [4, 12])
def test_noise_is_measured(photo, rng, sigma):
    found = assess(noisy(luminance(observe(photo, 2)), sigma, rng))
    assert (found.kind, found.level) == ("noise", pytest.approx(sigma, rel=0.3))


def test_clean_pictures_are_left_alone(photo, original):
    squares = np.float32(np.indices((8, 8)).sum(axis=0) % 2).repeat(8, 0).repeat(8, 1)
    assert {assess(each) for each in (observe(photo, 2), observe(original, 3), squares[:3])} == {Damage()}
    assert {assess(each).kind for each in (squares, np.zeros((40, 40), np.float32))} <= {"none", "drawing"}


@pytest.mark.parametrize("method", ["best", "fast"])
@pytest.mark.parametrize(
    ("soften", "gain"),
    [
        (lambda x: ndimage.gaussian_filter(x, (0.64, 0.64, 0)), 3),
        (lambda x: ndimage.gaussian_filter(x, (1, 1, 0)), 2.5),
        (lambda x: np.asarray(Image.fromarray(to_integers(x)).filter(ImageFilter.GaussianBlur(0.8))), 2),
        (lambda x: np.asarray(Image.fromarray(to_integers(x)).filter(ImageFilter.UnsharpMask(1, 130, 0))), 1),
    ],
)
def test_other_programs_filters_and_other_amounts_are_undone_at_scale_3(original, soften, gain, method):
    sharp = original[:510, :510]
    small = quantise(as_image(soften(observe(sharp, 3))))
    assert srlib.psnr(srlib.zoom(small, 3, method=method), sharp) > srlib.psnr(srlib.upscale(small, 3), sharp) + gain


@pytest.mark.parametrize("sigma", [0.8, 1.5, 4])
def test_a_sharp_subject_before_a_soft_background_is_unharmed(original, sigma):
    clean = observe(original, 2)
    small = quantise(blur(clean, sigma))
    small[20:110, 70:160] = clean[20:110, 70:160]
    subject, results = np.s_[50:210, 150:310], [srlib.zoom(small, 2, damage=each) for each in ("auto", "none")]
    read, told = (srlib.psnr(each[subject], original[subject]) for each in results)
    assert read > told - 0.3


def lettering(size, name="Serif", smooth=True):
    page = Image.new("L", (16 * size, 6 * size), 255)
    pen, font = ImageDraw.Draw(page), ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVu{name}.ttf", size)
    pen.fontmode = "L" if smooth else "1"
    pen.text((2, 2), "Beautiful is better than ugly.\nExplicit is better than implicit.\nSimple is better.", 0, font)
    return as_image(np.asarray(page))


@pytest.mark.parametrize("kind", ["code", "sprite", "lettering", "zone plate"])
def test_a_drawing_keeps_every_dot(rng, kind):
    drawing = {
        "code": np.pad(np.float32(rng.random((29, 29)) < 0.5), 4, constant_values=1),
        "sprite": np.float32(rng.integers(6, size=(16, 16)) / 5),
        "lettering": lettering(11, smooth=False),
        "zone plate": quantise(0.5 + 0.5 * np.cos(((np.indices((128, 128)) - 64) ** 2).sum(axis=0) * np.pi / 150)),
    }[kind]
    middles = srlib.zoom(drawing, 3)[1::3, 1::3]
    assert assess(drawing).kind == "drawing" and np.abs(middles - drawing).mean() < 0.06
    assert np.abs(middles - drawing).max() < 0.5


def test_small_letters_are_whole_and_as_legible_as_by_lanczos():
    large = lettering(40)
    ours, lanczos = (srlib.zoom(observe(large, 4, kernel="box"), 4, method=m) for m in ("best", "lanczos"))
    assert ndimage.label(ours < 0.7)[1] <= ndimage.label(large < 0.7)[1]
    assert srlib.psnr(ours, large) > srlib.psnr(lanczos, large) and srlib.ssim(ours, large) > srlib.ssim(lanczos, large)


def test_what_is_clear_stays_clear():
    disc = np.hypot(*np.indices((32, 32)) - 15.5) < 9
    alpha = srlib.zoom(np.dstack([disc, disc]), 4)[..., 1]
    assert not to_integers(alpha)[~ndimage.binary_dilation(disc.repeat(4, 0).repeat(4, 1), iterations=4)].any()


def test_noisy_faces_beat_bicubic():
    for person in datasets.people("orl"):
        face, *others = datasets.load("orl", person)
        small = degrade(face, 4, noise=8)
        assert srlib.psnr(srlib.hallucinate(small, others), face) > srlib.psnr(srlib.upscale(small, 4), face)


def test_amounts_choose_the_nearest_restorer():
    chosen = [
        stated(blur=0.61),
        stated(noise=4.5),
        stated(blur=0.7, noise=3),
        stated(blur=0.1),
        stated("none"),
        stated(),
    ]
    assert chosen == [Damage("blur", 0.6), Damage("noise", 5), Damage("blur-noise", 0.6), Damage(), Damage(), None]
    for options in ({"blur": -1}, {"noise": 99}, {"damage": "none", "blur": 1}, {"blur": 1, "method": "paper"}):
        with pytest.raises(ValueError, match="expected|undoes no"):
            srlib.zoom(np.zeros((4, 4)), 2, **options)


@pytest.mark.parametrize("command", ["zoom", "face"])
def test_the_command_says_what_it_found_and_can_be_overruled(photo, tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    srlib.write_image("soft.png", degrade(photo, 2, blur=0.9))
    scores = []
    for n, options in enumerate([[], ["--blur", "0.9"], ["--damage", "none"]]):
        assert main([command, "soft.png", "-o", f"{n}.png", "--scale", "2", *options]) == 0
        assert ("found: soft, by about 0.9 pixels" in capsys.readouterr().out) == (not options)
        scores.append(srlib.psnr(srlib.read_image(f"{n}.png"), photo))
    assert scores[0] == scores[1] > scores[2] + 2


def test_scale_1_undoes_damage_and_leaves_a_clean_picture_alone(photo):
    clean, soft = observe(photo, 2), degrade(photo, 2, blur=0.9)
    np.testing.assert_array_equal(srlib.zoom(clean, 1), clean)
    assert srlib.psnr(srlib.zoom(soft, 1), clean) > srlib.psnr(soft, clean) + 5
