import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from partsight import InputError
from partsight.formats.photo import decode_photo, photos_in, read_mask, read_photo

GRAY = cv2.resize(np.random.default_rng(0).integers(0, 256, (6, 8), np.uint8), (128, 96))
COLOUR = np.dstack([GRAY, GRAY[::-1], GRAY[:, ::-1]])
FORMATS = ["PNG", "JPEG", "TIFF", "BMP", "WEBP"]


def encoded(image, form, **options):
    buffer = io.BytesIO()
    image.save(buffer, form, quality=98, **options) if form in ("JPEG", "WEBP") else image.save(buffer, form, **options)
    return buffer.getvalue()


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(float) - second).mean()


@pytest.mark.parametrize("form", FORMATS)
def test_colour_comes_back_as_rgb(form):
    assert difference(decode_photo(encoded(Image.fromarray(COLOUR), form)), COLOUR) < 3


@pytest.mark.parametrize(
    ("mode", "form"), [("P", "PNG"), ("P", "BMP"), ("RGBA", "PNG"), ("RGBA", "TIFF"), ("CMYK", "JPEG")]
)
def test_other_colour_modes(mode, form):
    image = Image.fromarray(COLOUR).convert(mode)
    assert difference(decode_photo(encoded(image, form)), np.array(image.convert("RGB"))) < 3


@pytest.mark.parametrize(
    ("suffix", "dtype"), [(".png", np.uint16), (".tif", np.uint16), (".tif", np.float32), (".tif", np.float64)]
)
def test_deep_colour_keeps_every_bit(suffix, dtype):
    deep = COLOUR.astype(dtype) * 201
    assert difference(decode_photo(cv2.imencode(suffix, deep[..., ::-1])[1].tobytes()), deep) == 0


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize(
    ("tag", "stored"),
    [
        (2, Image.FLIP_LEFT_RIGHT),
        (3, Image.ROTATE_180),
        (6, Image.ROTATE_90),
        (7, Image.TRANSVERSE),
        (8, Image.ROTATE_270),
    ],
)
def test_exif_rotation_is_applied_with_and_without_transparency(form, tag, stored):
    exif = Image.Exif()
    exif[0x0112] = tag
    assert difference(decode_photo(encoded(Image.fromarray(COLOUR).transpose(stored), form, exif=exif)), COLOUR) < 3
    if form != "JPEG":
        alpha = np.zeros_like(GRAY)
        alpha[10:40, 20:90] = 255
        cutout = Image.fromarray(np.dstack([np.full_like(COLOUR, 200), alpha])).transpose(stored)
        assert difference(decode_photo(encoded(cutout, form, exif=exif))[..., 0], (alpha > 0) * 200) < 3


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("share", [0.02, 0.5, 0.95])
def test_half_copied_files_are_refused(form, share):
    content = encoded(Image.fromarray(COLOUR), form)
    with pytest.raises(InputError, match="partly copied"):
        decode_photo(content[: int(len(content) * share)])


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP"])
def test_copy_that_stopped_in_a_preallocated_file_is_refused(form):
    content = encoded(Image.fromarray(COLOUR), form)
    with pytest.raises(InputError, match="partly copied"):
        decode_photo(content[: len(content) // 2].ljust(len(content), b"\0"))


def test_jpeg_with_a_lost_block_is_refused():
    content = encoded(Image.fromarray(COLOUR), "JPEG")
    with pytest.raises(InputError, match="damaged"):
        decode_photo(content[:2000] + content[3000:])


def test_jpeg_with_a_camera_trailer_is_read():
    assert difference(decode_photo(encoded(Image.fromarray(COLOUR), "JPEG") + b"motion photo" * 99), COLOUR) < 3


def test_size_limit_is_taken_from_the_header():
    content = bytearray(encoded(Image.fromarray(GRAY), "PNG"))
    content[16:24] = struct.pack(">II", 30_000, 20_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(InputError, match=r"30000 x 20000.*500 megapixels"):
        decode_photo(bytes(content))


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"hello", "not a PNG")])
def test_other_files_name_their_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        decode_photo(content)


@settings(max_examples=300)
@given(st.sampled_from(FORMATS), st.lists(st.tuples(st.integers(0, 200), st.integers(0, 255)), max_size=3))
def test_a_changed_header_gives_pixels_or_a_cause(form, changes):
    content = bytearray(encoded(Image.fromarray(COLOUR), form))
    for position, value in changes:
        content[position] = value
    try:
        outcome = decode_photo(bytes(content)).size
    except InputError as error:
        outcome = len(str(error))
    assert outcome > 0


def test_any_name_and_a_wrong_suffix(tmp_path):
    for name in ("anello è 指輪.JPG", "._twin.jpg", "notes.txt"):
        (tmp_path / name).write_bytes(encoded(Image.fromarray(GRAY), "PNG"))
    (found,) = photos_in(tmp_path)
    assert difference(read_photo(found), GRAY) == 0


@pytest.mark.parametrize("value", [np.uint8(1), np.uint8(255), np.uint16(1), np.uint16(255), np.uint16(65535), True])
def test_masks_of_any_depth(tmp_path, value):
    Image.fromarray((GRAY > 100) * value).save(tmp_path / "mask.png")
    assert ((read_mask(tmp_path / "mask.png") > 127) == (GRAY > 100)).all()


@pytest.mark.parametrize("paint", [(255, 255, 255), (255, 0, 0), (0, 0, 0), (0, 90, 0)])
def test_mask_painted_on_a_transparent_layer(tmp_path, paint):
    layer = np.where((GRAY > 100)[..., None], (*paint, 255), (255, 255, 255, 0)).astype(np.uint8)
    Image.fromarray(layer).save(tmp_path / "mask.png")
    assert (read_mask(tmp_path / "mask.png") == (GRAY > 100) * 255).all()


def test_dark_red_palette_mask_is_fully_marked(tmp_path):
    image = Image.fromarray((GRAY > 100).astype(np.uint8))
    image.putpalette([0, 0, 0, 128, 0, 0])
    image.save(tmp_path / "mask.png")
    assert (read_mask(tmp_path / "mask.png") == (GRAY > 100) * 255).all()


@pytest.mark.parametrize("compression", ["tiff_lzw", "tiff_adobe_deflate", "packbits"])
def test_compressed_tiff_with_a_zeroed_strip_is_refused_but_a_black_one_is_not(compression):
    content = bytearray(encoded(Image.fromarray(GRAY), "TIFF", compression=compression))
    tags = Image.open(io.BytesIO(content)).tag_v2
    end = tags[273][-1] + tags[279][-1]
    content[end - 900 : end] = bytes(900)
    with pytest.raises(InputError, match="partly copied"):
        decode_photo(bytes(content))
    assert not decode_photo(encoded(Image.new("L", (3000, 2000)), "TIFF", compression=compression)).any()


@pytest.mark.parametrize("lossless", [True, False])
def test_webp_that_ends_in_a_flat_area_is_read(lossless):
    picture = np.zeros((2000, 1500, 3), np.uint8)
    picture[:96, :128] = COLOUR
    assert difference(decode_photo(encoded(Image.fromarray(picture), "WEBP", lossless=lossless)), picture) < 1


def test_jpeg_padded_before_its_end_is_read():
    content = encoded(Image.fromarray(COLOUR), "JPEG")
    assert difference(decode_photo(content[:-2] + bytes(64) + content[-2:]), COLOUR) < 3
