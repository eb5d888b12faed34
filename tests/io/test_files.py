import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

import srlib
from srlib._io.storage import atomic, load_archive, save_archive
from srlib.images import quantise, to_integers


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".webp", ".bmp"])
def test_lossless_formats_round_trip(photo, tmp_path, suffix):
    srlib.write_image(tmp_path / f"a{suffix}", photo)
    np.testing.assert_array_equal(srlib.read_image(tmp_path / f"a{suffix}"), quantise(photo))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".webp"])
def test_every_orientation_agrees_with_pillow(photo, tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(to_integers(photo[:8, :12])).save(tmp_path / f"a{suffix}", exif=exif)
    with Image.open(tmp_path / f"a{suffix}") as picture:
        expected = np.asarray(ImageOps.exif_transpose(picture))
    np.testing.assert_array_equal(to_integers(srlib.read_image(tmp_path / f"a{suffix}")), expected)


@pytest.mark.parametrize("planar", ["contig", "separate"])
def test_a_deep_tiff_in_either_layout_is_turned_upright(rng, tmp_path, planar):
    pixels = rng.integers(65_536, size=(5, 7, 3), dtype=np.uint16)
    stored = pixels if planar == "contig" else pixels.transpose(2, 0, 1)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", planarconfig=planar, extratags=[(274, "H", 1, 6)])
    np.testing.assert_array_equal(to_integers(srlib.read_image(tmp_path / "a.tif"), 16), np.rot90(pixels, -1))


def test_other_formats_are_named(photo, tmp_path):
    (tmp_path / "camera.cr3").write_bytes(b"\0\0\0\x18ftypcrx ")
    (tmp_path / "phone.heic").write_bytes(b"\0\0\0\x18ftypheic")
    for name, cause in [("camera.cr3", "CR3"), ("phone.heic", "phone.heic")]:
        with pytest.raises(ValueError, match=cause):
            srlib.read_image(tmp_path / name)
    with pytest.raises(ValueError, match="can't write .gif"):
        srlib.write_image(tmp_path / "a.gif", photo)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".webp", ".bmp"])
def test_truncated_files_are_named(photo, tmp_path, suffix):
    path = tmp_path / f"cut{suffix}"
    srlib.write_image(path, photo)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(ValueError, match=f"cut{suffix}"):
        srlib.read_image(path)


def test_nothing_is_dropped_silently(tmp_path):
    with pytest.raises(ValueError, match="transparency"):
        srlib.write_image(tmp_path / "a.jpg", np.full((4, 4, 4), 0.5))
    tifffile.imwrite(tmp_path / "pages.tif", np.zeros((5, 8, 8), np.uint8), photometric="minisblack")
    with pytest.raises(ValueError, match="several pages"):
        srlib.read_image(tmp_path / "pages.tif")


def test_a_file_is_replaced_only_on_request_and_never_by_half_of_one(tmp_path):
    path = tmp_path / "a.png"
    srlib.write_image(path, np.zeros((2, 2)))
    with pytest.raises(FileExistsError):
        srlib.write_image(path, np.ones((2, 2)))
    with pytest.raises(KeyboardInterrupt), atomic(path, overwrite=True) as scratch:
        scratch.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path] and srlib.read_image(path).max() == 0
    srlib.write_image(path, np.ones((2, 2)), overwrite=True)
    assert srlib.read_image(path).min() == 1


def test_archives_refuse_pickles_and_later_versions(tmp_path, monkeypatch):
    np.savez(tmp_path / "pickled.npz", header=np.array([{}]))
    with pytest.raises(ValueError, match="not an srlib model"):
        load_archive(tmp_path / "pickled.npz", "model")
    with monkeypatch.context() as patch:
        patch.setattr("srlib._io.storage.FORMAT_VERSION", 99)
        save_archive(tmp_path / "later.npz", "model", {}, {}, overwrite=False)
    with pytest.raises(ValueError, match="upgrade"):
        load_archive(tmp_path / "later.npz", "model")
