import io
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps
from pytest import approx

from vlm_data_assets.errors import Unusable
from vlm_data_assets.photos.decode import decode
from vlm_data_assets_tests.conftest import SHARED, needs_shared


@pytest.fixture(scope="module")
def cat(samples):
    return Image.open(samples / "chelsea.png").convert("RGB")


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return io.BytesIO(file.getvalue())


def difference(a, b):
    return np.abs(np.asarray(a, float) - np.asarray(b.convert("RGB"), float)).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize("orientation", [1, 3, 6, 7])
def test_photos_come_out_upright(cat, kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    turn = {
        3: Image.Transpose.ROTATE_180,
        6: Image.Transpose.ROTATE_90,
        7: Image.Transpose.TRANSVERSE,
    }
    stored = cat.transpose(turn[orientation]) if orientation > 1 else cat
    found = decode(saved(stored, kind, exif=exif.tobytes()), 10**6)
    assert (found.width, found.height) == cat.size
    assert difference(found.image, cat) < 6
    assert not found.image.getexif()


@pytest.mark.parametrize(
    ("mode", "kind"), [("CMYK", "JPEG"), ("P", "GIF"), ("LA", "PNG"), ("1", "TIFF")]
)
def test_other_modes_keep_their_colours(cat, mode, kind):
    image = cat.convert(mode)
    assert difference(decode(saved(image, kind), 10**6).image, image) < 4


def test_sixteen_bit_grey_is_scaled_and_not_clipped(cat):
    deep = Image.fromarray(np.asarray(cat.convert("L")).astype("u2") * 257)
    assert difference(decode(saved(deep, "PNG"), 10**6).image, cat.convert("L")) < 1


def test_transparency_is_white():
    assert (
        decode(saved(Image.new("RGBA", (64, 64)), "PNG"), 10**6).image.getpixel((0, 0))
        == (255,) * 3
    )


def test_a_large_photo_is_shrunk_and_keeps_its_size_and_lens(cat):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 26
    found = decode(saved(cat.resize((4000, 3000)), "JPEG", exif=exif), 400 * 300)
    assert (found.image.size, found.width, found.height) == ((400, 300), 4000, 3000)
    assert found.exif_focal == approx(3005, abs=1)


def test_the_lens_of_a_cropped_photo_is_ignored(cat):
    exif, names = Image.Exif(), ExifTags.Base
    tags = {
        names.FocalLengthIn35mmFilm: 26,
        names.ExifImageWidth: 4000,
        names.ExifImageHeight: 3000,
    }
    exif.get_ifd(ExifTags.IFD.Exif).update(tags)
    assert decode(saved(cat.resize((300, 300)), "JPEG", exif=exif), 10**6).exif_focal is None


@pytest.mark.parametrize("side", [16_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    data = bytearray(saved(Image.new("L", (64, 64)), "PNG").getvalue())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(Unusable, match="too many pixels"):
        decode(io.BytesIO(data), 10**6)


@needs_shared
def test_every_awkward_file_decodes_as_a_viewer_shows_it():
    found = {}
    for path in (SHARED / "data/awkward").iterdir():
        with path.open("rb") as file:
            found[path.name] = image = decode(file, 10**8).image
        plain = ImageOps.exif_transpose(Image.open(path))
        assert image.size == plain.size
        assert plain.has_transparency_data or difference(image, plain) < 15, path.name
    assert len(found) == 15
    for turned in ("orientation_6.jpg", "orientation_7.jpg"):
        assert difference(found[turned], found["orientation_1.jpg"]) < 6
