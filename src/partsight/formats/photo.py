"""Photos and masks in PNG, JPEG, TIFF, BMP, WebP, HEIC and AVIF."""

from __future__ import annotations

import io
import os
import re
import struct
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import simplejpeg
from PIL import BmpImagePlugin, Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin, WebPImagePlugin
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from partsight.core.arrays import Array
from partsight.core.errors import InputError
from partsight.core.images import within
from partsight.core.reasons import Reason
from partsight.formats._heif import Heif, decode_heif, is_heif, read_index
from partsight.formats.files import files_in, read_bytes
from partsight.formats.unread import UNREAD_PHOTOS, refuse_unread, with_unread

SUFFIXES = frozenset({
    ".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".jif", ".mpo", ".tif", ".tiff", ".btf", ".bmp", ".dib", ".webp",
    ".heic", ".heif", ".hif", ".heics", ".heifs", ".avif", ".avifs",
})  # fmt: skip
MAX_MEGAPIXELS = 500
MAX_SIDE_PX = 100_000
MAX_FILE_MB = 2000

# Pillow reads only the header. Its plugins are called directly, as `Image.open` has a lower size limit of its own.
_HEADER_READERS: dict[bytes, Callable[[io.BytesIO], Image.Image]] = {
    b"\x89PNG": PngImagePlugin.PngImageFile,
    b"\xff\xd8": JpegImagePlugin.JpegImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
    b"RIFF": WebPImagePlugin.WebPImageFile,
}
HEADER_ERRORS = (OSError, SyntaxError, ValueError, LookupError, TypeError, OverflowError, struct.error)
_ZERO_TAIL = 64
_MIRROR_AND_TURNS = {
    2: (True, 0),
    3: (False, 2),
    4: (True, 2),
    5: (True, 1),
    6: (False, 3),
    7: (True, 3),
    8: (False, 1),
}


@dataclass(frozen=True)
class _Header:
    width: int
    height: int
    has_alpha: bool
    orientation: int = 1  # the EXIF turn that OpenCV leaves out when it keeps the alpha channel
    tagged: int | None = None  # a TIFF's or a HEIF's turn, which its decoder always applies
    heif: Heif | None = None
    clear_tone: int | None = None  # of a gray PNG, which OpenCV gives no alpha


def _stops_early(content: bytes, end: int, zeros: int = 0) -> bool:
    """A copy that stopped in a file already made at full size leaves zeros, in which compressed data does not end."""
    return not any(content[max(0, end - _ZERO_TAIL - zeros) : end])


def _is_raw(content: bytes, tags: TiffImagePlugin.ImageFileDirectory_v2) -> bool:
    """Most raw files are TIFFs whose first picture is a preview, which would be traced at a wrong scale."""
    is_preview = tags.get(Tag.NewSubfileType, 0) & 1 and Tag.SubIFDs in tags
    return bool(is_preview or Tag.DNGVersion in tags or content[8:11] == b"CR\2")


def _heif_header(content: bytes) -> _Header:
    index = read_index(content)
    if not index.is_whole:
        raise InputError(Reason("photo-cut-short"))
    orientations = {moves: orientation for orientation, moves in _MIRROR_AND_TURNS.items()}
    turn = orientations.get((index.is_mirrored, index.quarter_turns), 1)
    return _Header(index.width, index.height, has_alpha=False, tagged=turn, heif=index)


def _tiff_header(content: bytes) -> _Header:
    # Pillow opens no float or 64-bit colour TIFF, but it reads their tags.
    is_big = 43 in content[2:4]
    tags = TiffImagePlugin.ImageFileDirectory_v2(content[: 16 if is_big else 8])
    stream = io.BytesIO(content)
    stream.seek(tags.next)
    tags.load(stream)
    if _is_raw(content, tags):
        raise InputError(UNREAD_PHOTOS[".raw"].reason)
    offsets = tags.get(Tag.StripOffsets) or tags.get(Tag.TileOffsets, ())
    lengths = tags.get(Tag.StripByteCounts) or tags.get(Tag.TileByteCounts, ())
    ends = [offset + length for offset, length in zip(offsets, lengths, strict=False) if length > _ZERO_TAIL]
    if tags.get(Tag.Compression, 1) != 1 and any(_stops_early(content, end) for end in ends):
        raise InputError(Reason("photo-cut-short"))
    has_alpha = bool({1, 2} & set(tags.get(Tag.ExtraSamples, ())))
    turn = int(tags.get(Tag.Orientation, 1))
    return _Header(int(tags[Tag.ImageWidth]), int(tags[Tag.ImageLength]), has_alpha, tagged=turn)


def _header(content: bytes) -> _Header:
    if not content:
        raise InputError(Reason("file-empty"))
    try:
        with warnings.catch_warnings(action="ignore"):
            if content.startswith(tuple(TiffImagePlugin.PREFIXES)):
                return _tiff_header(content)
            if is_heif(content):
                return _heif_header(content)
            for signature, reader in _HEADER_READERS.items():
                if content.startswith(signature):
                    image = reader(io.BytesIO(content))
                    turn = image.getexif().get(Tag.Orientation, 1) if "exif" in image.info else 1
                    tone = image.info.get("transparency") if image.mode in ("1", "L", "I;16") else None
                    return _Header(image.width, image.height, image.has_transparency_data, turn, clear_tone=tone)
    except HEADER_ERRORS:
        raise InputError(Reason("photo-header-damaged")) from None
    raise InputError(Reason("not-a-photo"))


def _check_jpeg(content: bytes) -> None:
    """OpenCV paints over what it cannot decode, which would be traced as an edge."""
    try:
        simplejpeg.decode_jpeg(content, "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError as error:
        # Some cameras pad their files, which libjpeg also calls corrupt.
        if padding := re.search(r"(\d+) extraneous bytes", str(error)):
            is_damaged = int(padding[1]) > 16 and bytes(8) + b"\xff\xd9" not in content
        else:
            is_damaged = bool(re.search("corrupt|premature", str(error), re.IGNORECASE))
        if is_damaged:
            raise InputError(Reason("jpeg-damaged", message=str(error))) from None


def _decode(content: bytes, flags: int) -> Array:
    try:
        pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    except cv2.error as error:
        if error.code == cv2.Error.StsNoMem:
            raise MemoryError from None
        pixels = None
    if pixels is None:
        raise InputError(Reason("photo-undecodable"))
    return pixels


def _alpha(content: bytes, header: _Header) -> Array | None:
    """The upright alpha channel, if some of the photo is transparent."""
    if not header.has_alpha:
        return None
    layers = _decode(content, cv2.IMREAD_UNCHANGED)
    if layers.ndim == 2 and header.clear_tone is not None:
        layers = np.dstack([(layers != header.clear_tone) * np.iinfo(layers.dtype).max] * 4).astype(layers.dtype)
    if layers.shape[2:] != (4,) or layers[..., 3].min() == layers[..., 3].max():
        return None
    mirror, turns = _MIRROR_AND_TURNS.get(header.orientation, (False, 0))
    return np.rot90(layers[:, ::-1, 3] if mirror else layers[..., 3], turns).copy()


def _on_backdrop(pixels: Array, alpha: Array) -> Array:
    """Transparent pixels may hide anything, so they become the backdrop that contrasts most."""
    white = float(alpha.max())
    backdrop = white if pixels[alpha > white / 2].mean() < white / 2 else 0.0
    share = (alpha / np.float32(white)).reshape(alpha.shape + (1,) * (pixels.ndim - 2))
    return np.asarray(backdrop + (pixels - np.float32(backdrop)) * share, pixels.dtype)


def check_size(width: int, height: int, max_megapixels: int) -> None:
    if width * height > max_megapixels * 1e6 or max(width, height) > MAX_SIDE_PX:
        raise InputError(
            Reason("photo-too-large", width=width, height=height, megapixels=max_megapixels, side_px=MAX_SIDE_PX)
        )


def _checked_header(content: bytes, max_megapixels: int) -> _Header:
    header = _header(content)
    check_size(header.width, header.height, max_megapixels)
    return header


def _heif_layers(content: bytes, index: Heif) -> tuple[Array, Array | None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            layers = decode_heif(content, index)
    except (OSError, SyntaxError, ValueError, LookupError, EOFError, RuntimeError, struct.error):
        raise InputError(Reason("photo-undecodable")) from None
    pixels = layers[..., 2::-1] if layers.shape[2] > 2 else layers[..., 0]
    last = layers[..., -1]
    is_transparent = layers.shape[2] in (2, 4) and last.min() < last.max()
    return np.ascontiguousarray(pixels), last.copy() if is_transparent else None


def _layers(content: bytes, max_megapixels: int = MAX_MEGAPIXELS) -> tuple[Array, Array | None]:
    """The upright pixels in OpenCV's channel order, and their alpha if any are transparent."""
    header = _checked_header(content, max_megapixels)
    if header.heif:
        return _heif_layers(content, header.heif)
    if content.startswith(b"\xff\xd8"):
        _check_jpeg(content)
    # A flat area does code to zeros in WebP, but to less than a bit for each block of 256 pixels.
    if content.startswith(b"RIFF") and _stops_early(content, len(content), header.width * header.height // 2048):
        raise InputError(Reason("photo-cut-short"))
    pixels = _decode(content, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    return pixels, _alpha(content, header)


def decode_stored(content: bytes, *, max_megapixels: int) -> Array:
    """A picture's numbers in the type that they are stored in, for those that are measurements."""
    return _layers(content, max_megapixels)[0]


def decode_photo(content: bytes, *, max_megapixels: int = MAX_MEGAPIXELS) -> Array:
    """Decode a photo file's bytes; see `read_photo`."""
    pixels, alpha = _layers(content, max_megapixels)
    if alpha is not None:
        pixels = _on_backdrop(pixels, alpha)
    if pixels.dtype not in (np.uint8, np.uint16, np.float32):
        pixels = pixels.astype(np.float32)
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, dst=pixels) if pixels.ndim == 3 else pixels


def decode_shades(content: bytes, *, max_megapixels: int) -> Array:
    """(rows, columns) float32 from 0 for black to 1 for white, and NaN where the picture is transparent."""
    pixels, alpha = _layers(content, max_megapixels)
    gray: Array = pixels.astype(np.float32)
    if gray.ndim == 3:
        gray = cv2.cvtColor(gray, cv2.COLOR_BGR2GRAY)
    gray /= np.iinfo(pixels.dtype).max if pixels.dtype.kind in "iu" else np.nanmax(gray, initial=1)
    if alpha is not None:
        gray[alpha < alpha.max() / 2] = np.nan
    return gray.clip(0, 1)


def orientation_of(content: bytes) -> int:
    """The EXIF turn that decoding applies, from 1 for none to 8."""
    header = _header(content)
    turn = header.tagged or header.orientation
    return turn if turn in _MIRROR_AND_TURNS else 1


def _exif(content: bytes) -> Image.Exif:
    if is_heif(content) and not read_index(content).is_av1:
        from pi_heif import open_heif

        exif = Image.Exif()
        exif.load(open_heif(content).info.get("exif") or b"")
        return exif
    if is_heif(content):
        from PIL.AvifImagePlugin import AvifImageFile

        return AvifImageFile(io.BytesIO(content)).getexif()
    readers = (reader for signature, reader in _HEADER_READERS.items() if content.startswith(signature))
    return next(readers, TiffImagePlugin.TiffImageFile)(io.BytesIO(content)).getexif()


def exif_tags(content: bytes) -> dict[int, Any]:
    """Of a photo that has been decoded. It has none if its EXIF is damaged."""
    try:
        with warnings.catch_warnings(action="ignore"):
            exif = _exif(content)
            return dict(exif) | exif.get_ifd(IFD.Exif)
    except HEADER_ERRORS:
        return {}


def _content(path: Path) -> bytes:
    refuse_unread(path)
    return read_bytes(path, limit_mb=MAX_FILE_MB)


def read_photo(path: Path) -> Array:
    """Read a photo, upright and at its own bit depth.

    Returns
    -------
    (rows, columns) or (rows, columns, 3) uint8, uint16 or float32
        Gray or RGB. The format comes from the content, not the suffix.

    Raises
    ------
    InputError
        If the file is missing, damaged, of another format or past the size limits.
    """
    return decode_photo(_content(path))


def _to_bytes(plane: Array) -> Array:
    top = float(plane.max())
    white = 1 if top <= 1 else max(top, 255)
    return cv2.convertScaleAbs(plane, alpha=255 / white)


def read_mask(path: Path) -> Array:
    """Read a mask as (rows, columns) uint8, where above 127 is marked and 255 fully so.

    Masks of 0 and 1, of any bright colour, or painted on a transparent layer all give the same.
    """
    pixels, alpha = _layers(_content(path))
    mask = _to_bytes(pixels.max(axis=2) if pixels.ndim == 3 else pixels)
    if alpha is not None:
        opacity = _to_bytes(alpha)
        painted = np.minimum(mask, opacity)
        mask = painted if painted.max() > 127 else opacity
    return ((mask > 127) * 255).astype(np.uint8) if 127 < mask.max() < 255 else mask


def read_labels(path: Path) -> Array:
    """Read a mask of class numbers as (rows, columns) uint8: gray values, or the indices of a palette."""
    content = _content(path)
    pixels = _layers(content)[0]
    if pixels.ndim == 3 and (pixels == pixels[..., :1]).all():
        pixels = pixels[..., 0]
    if content.startswith(b"\x89PNG"):
        image = PngImagePlugin.PngImageFile(io.BytesIO(content))
        # An editor that shrinks a gray mask to a palette renumbers it, but keeps the dark grays.
        if image.mode == "P" and (pixels.ndim == 3 or pixels.max() > 32):
            pixels = np.asarray(image)
    if pixels.ndim == 3 or not np.isin(pixels, np.arange(256)).all():
        raise InputError(Reason("class-mask-not-numbers"))
    return pixels.astype(np.uint8)


def read_alpha(path: Path) -> Array:
    """Read how opaque a cut-out is, as (rows, columns) uint8."""
    _, alpha = _layers(_content(path))
    if alpha is None:
        raise InputError(Reason("cut-out-not-transparent"))
    return _to_bytes(alpha)


def encode_mask(mask: Array) -> bytes:
    """A uint8 mask as PNG. Its long runs need no filter, which would take most of the time."""
    options = [
        cv2.IMWRITE_PNG_FILTER,
        cv2.IMWRITE_PNG_FILTER_NONE,
        cv2.IMWRITE_PNG_STRATEGY,
        cv2.IMWRITE_PNG_STRATEGY_RLE,
    ]
    return cv2.imencode(".png", mask, options)[1].tobytes()


def encode_png(picture: Array) -> bytes:
    """A gray, RGB or RGBA picture as PNG."""
    stored = picture if picture.ndim == 2 else picture[..., [2, 1, 0, 3][: picture.shape[2]]]
    return cv2.imencode(".png", stored)[1].tobytes()


def encode_lossless(photo: Array) -> tuple[str, bytes]:
    """A gray or RGB photo of any depth, and the suffix of its format."""
    if photo.dtype.kind == "u":
        return ".png", encode_png(photo)
    return ".tif", cv2.imencode(".tif", photo if photo.ndim == 2 else photo[..., ::-1])[1].tobytes()


def encode_jpeg(picture: Array, quality: int = 95) -> bytes:
    """A gray or RGB picture as JPEG."""
    stored = picture if picture.ndim == 2 else picture[..., ::-1]
    return cv2.imencode(".jpg", stored, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def as_shown(photo: Array) -> Array:
    """A photo as uint8. One of more bits is stretched, as cameras fill only some of them."""
    if photo.dtype == np.uint8:
        return photo
    step = max(1, max(photo.shape) // 512)
    sample = photo[::step, ::step]
    return cv2.convertScaleAbs(photo, alpha=255 / (float(sample[np.isfinite(sample)].max(initial=0)) or 1))


def thumbnail(path: Path, side_px: int) -> bytes:
    """A photo file as a small JPEG."""
    return encode_jpeg(within(as_shown(read_photo(path)), side_px), 80)


def _is_photo_with_no_suffix(path: Path) -> bool:
    """Frame grabbers write names such as `frame0001` and `shot.001`."""
    if path.name.startswith(".") or path.suffix.strip(".0123456789") or not os.path.isfile(path):  # noqa: PTH113
        return False
    with suppress(OSError), path.open("rb") as file:
        start = file.read(256)
        return start.startswith((b"\x89PNG", b"\xff\xd8\xff", *TiffImagePlugin.PREFIXES)) or is_heif(start)
    return False


def photos_in(folder: Path) -> list[Path]:
    """The photos directly in a folder, by name. Those in a format that is not read are listed too, and then refused."""
    photos = files_in(folder, SUFFIXES) + list(filter(_is_photo_with_no_suffix, folder.iterdir()))
    return with_unread(photos, folder, UNREAD_PHOTOS)
