import struct
import zlib

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from rigd.recordings.bit_depth import bit_depth_of
from rigd.recordings.images import ImageError, decode_image, is_image, read_image

SKY = np.random.default_rng(0).normal(12, 2, (60, 80)).round().astype(np.uint8)
FLAKE = cv2.circle(SKY.copy(), (40, 30), 9, 201, -1)
DEEP = FLAKE.astype(np.uint16)


@pytest.mark.parametrize("name", ["a.png", "雪 1.PNG", "a.bmp", "a.TIF", "\udcff.png"])
@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P"])
def test_any_way_of_saving_grey_reads_alike(tmp_path, name, mode):
    PIL.Image.fromarray(FLAKE).convert(mode).save(tmp_path / name)
    pixels = read_image(tmp_path / name)
    assert np.array_equal(pixels, FLAKE)
    assert pixels.flags.writeable


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
@pytest.mark.parametrize("deep", [DEEP, DEEP * 4, DEEP * 16, DEEP * 16 + 7, DEEP * 256, DEEP * 257])
def test_16_bit_files_of_any_depth_read_alike(tmp_path, suffix, deep):
    cv2.imwrite(file := tmp_path / f"a{suffix}", deep)
    assert np.array_equal(read_image(file), FLAKE)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_12_bits_in_16_bit_colour(tmp_path, suffix):
    cv2.imwrite(file := tmp_path / f"a{suffix}", np.dstack([DEEP * 16] * 3))
    assert np.array_equal(read_image(file), FLAKE)


@pytest.mark.parametrize("white", [1023, 4095, 16383])
@pytest.mark.parametrize("form", ["P2", "P5", "P6"])
def test_netpbm_is_scaled_by_the_white_that_it_states(tmp_path, form, white):
    values = (DEEP * ((white + 1) // 256)).repeat(3 if form == "P6" else 1).astype(">u2")
    data = " ".join(map(str, [*values, ""])).encode() if form == "P2" else values.tobytes()
    (file := tmp_path / "a.pnm").write_bytes(f"{form} 80 60 {white}\n".encode() + data)
    assert np.array_equal(read_image(file, bit_depth=12), FLAKE)
    file.write_bytes(file.read_bytes()[:-99])
    with pytest.raises(ImageError):
        read_image(file)


@pytest.mark.parametrize("depth", [12, 16])
def test_an_empty_sky_tells_its_depth(depth):
    sky = np.random.default_rng(0).normal(12, 2, (60, 80)) * 2 ** (depth - 8)
    assert bit_depth_of([sky.astype(np.uint16)]) == depth


def test_a_given_depth_wins_and_saturates(tmp_path):
    cv2.imwrite(file := tmp_path / "a.png", DEEP * 16)
    assert np.array_equal(read_image(file, bit_depth=10), np.minimum(DEEP * 4, 255))


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".tif", ".pgm", ".webp"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.9])
def test_a_truncated_file_is_named_quietly(tmp_path, capfd, suffix, kept):
    data = cv2.imencode(suffix, FLAKE)[1].tobytes()
    (file := tmp_path / f"cut{suffix}").write_bytes(data[: int(len(data) * kept)])
    with pytest.raises(ImageError, match=f"cut{suffix}"):
        read_image(file)
    assert capfd.readouterr() == ("", "")


@given(st.sampled_from([".png", ".tif", ".jpg", ".bmp"]), st.floats(0, 0.99), st.binary(min_size=1))
def test_damage_never_crashes_nor_changes_a_png(tmp_path_factory, suffix, where, junk):
    data = bytearray(cv2.imencode(suffix, FLAKE)[1])
    at = int(where * len(data))
    data[at : at + len(junk)] = junk
    (file := tmp_path_factory.getbasetemp() / f"damaged{suffix}").write_bytes(data)
    try:
        pixels = read_image(file)
    except ImageError:
        return
    assert suffix != ".png" or np.array_equal(pixels, FLAKE)


@pytest.mark.parametrize("side", [8000, 12_000, 100_000])
def test_a_huge_image_is_refused_by_its_header(tmp_path, side):
    data = bytearray(cv2.imencode(".png", FLAKE)[1])
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = zlib.crc32(data[12:29]).to_bytes(4)
    (tmp_path / "huge.png").write_bytes(data)
    with pytest.raises(ImageError, match=r"huge\.png is over the limit of 50 megapixels"):
        read_image(tmp_path / "huge.png")


def test_stray_files_are_not_images():
    names = ["a.JPG", "._a.png", ".a.png", "Thumbs.db", "a.png.tmp", "frames.csv"]
    assert list(filter(is_image, names)) == ["a.JPG"]


def test_stored_crops_decode():
    assert np.array_equal(decode_image(cv2.imencode(".png", FLAKE)[1].tobytes()), FLAKE)
    with pytest.raises(ImageError):
        decode_image(b"")


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=9)))
@pytest.mark.parametrize("suffix", [".pgm", ".bmp", ".tif"])
def test_uncompressed_grey_of_any_width_is_read_whole_or_refused(tmp_path_factory, suffix, pixels):
    path = tmp_path_factory.mktemp("plain") / f"a{suffix}"
    PIL.Image.fromarray(pixels).save(path)
    assert np.array_equal(read_image(path), pixels)
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(ImageError):
        read_image(path)
