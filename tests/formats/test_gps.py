"""Exported photos say nothing of where they were taken, and keep everything else."""

import base64
import io
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from PIL.TiffImagePlugin import IFDRational

import scenetree as st
from scenetree.formats.writing.gps import without_gps
from scenetree.images.reading import open_image
from tests.formats.scenes import files_in, street

SECONDS = 123_456
XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="r">
<rdf:Description xmlns:exif="e" xmlns:dji="d" exif:GPSLatitude="51,28.SECRET" exif:ISO='200'
 dji:GpsLongtitude='SECRET'><exif:GPSAltitude>SECRET</exif:GPSAltitude>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def located_exif(orientation=1):
    exif = Image.Exif()
    exif[271], exif[274] = "Maker", orientation
    exif[34853] = {1: "N", 2: (51, 28, IFDRational(SECONDS, 10_007)), 18: "SECRET datum"}
    return exif


def picture(kind, **options):
    buffer = io.BytesIO()
    Image.fromarray(np.arange(1800, dtype=np.uint8).reshape(20, 30, 3)).save(
        buffer, kind, **options
    )
    return buffer.getvalue()


def segment(body):
    return b"\xff\xe1" + (len(body) + 2).to_bytes(2) + body


def png_with(key, text, zip):
    info = PngInfo()
    (info.add_itxt if "XML" in key else info.add_text)(key, text, zip=zip)
    return picture("PNG", pnginfo=info)


def with_extended_xmp():
    thumbnail = base64.b64encode(LOCATED).replace(b"AAAA", b"AAAA&#xA;", 1)
    text = XMP.replace(b"exif:ISO", b'dji:Data="%b" exif:ISO' % thumbnail)
    cut = text.index(b"28.SEC") + 5
    heading = b"http://ns.adobe.com/xmp/extension/\0" + bytes(40)
    plain = picture("JPEG")
    return plain[:2] + segment(heading + text[:cut]) + segment(heading + text[cut:]) + plain[2:]


LOCATED = picture("JPEG", exif=located_exif())
BLOCK = located_exif().tobytes()
FILES = {
    "jpeg": picture("JPEG", exif=located_exif(), xmp=XMP),
    "jpeg with a second picture and a video": picture("JPEG")
    + LOCATED
    + b"\xa9xyz\0\x12\x15\xc7+51.4778-000.0015/",
    "jpeg with extended xmp": with_extended_xmp(),
    "png": picture("PNG", exif=located_exif()),
    "png with xmp": png_with("XML:com.adobe.xmp", XMP.decode(), False),
    "png with deflated xmp": png_with("XML:com.adobe.xmp", XMP.decode(), True),
    "png with a profile": png_with("Raw profile type exif", f"\nexif\n 9\n{BLOCK.hex()}\n", True),
    "png with a note": png_with("exif:GPSLatitude", "SECRET", False),
    "webp": picture("WEBP", exif=located_exif(), xmp=XMP),
    "avif": picture("AVIF", exif=located_exif(), xmp=XMP),
    "tiff": picture("TIFF", exif=BLOCK),
    "big tiff": picture("TIFF", exif=BLOCK, big_tiff=True),
    "tiff with xmp": picture("TIFF", tiffinfo={700: XMP}),
}


def traces(content):
    with Image.open(io.BytesIO(content)) as image:
        image.load()
        everything = content + ascii(image.info).encode()
        found = [34853] * (34853 in image.getexif())
    signs = [b"SECRET", b'RET"', b"51.4778", base64.b64encode(LOCATED)[60:120]]
    signs += [struct.pack(order + "II", SECONDS, 10_007) for order in "<>"]
    return found + [sign for sign in signs if sign in everything]


@pytest.mark.parametrize("kind", FILES)
def test_every_container_loses_its_position_and_keeps_its_pixels(kind):
    content = FILES[kind]
    cleaned = without_gps(content)
    assert traces(content) and not traces(cleaned)
    before, after = (Image.open(io.BytesIO(each)) for each in (content, cleaned))
    assert np.array_equal(before, after)
    assert after.getexif().get(271) == before.getexif().get(271) or "profile" in kind
    assert (b"exif:ISO='200'" in content) == (b"exif:ISO='200'" in cleaned)
    assert without_gps(cleaned) == cleaned


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF"])
def test_a_photo_without_a_position_is_not_touched(kind):
    exif = Image.Exif()
    exif[271] = "Maker"
    assert without_gps(content := picture(kind, exif=exif)) == content


@given(
    some.sampled_from(list(FILES.values())),
    some.lists(some.tuples(some.integers(0), some.binary())),
)
def test_damaged_metadata_raises_nothing(content, changes):
    for at, piece in changes:
        at %= len(content)
        content = content[:at] + piece + content[at + len(piece) :]
    assert len(without_gps(content)) <= len(content)


@pytest.mark.parametrize("format", st.formats.WRITABLE)
def test_no_export_holds_a_position_unless_asked(tmp_path, format):
    (tmp_path / "a.jpg").write_bytes(FILES["jpeg"])
    (tmp_path / "b.png").write_bytes(FILES["png with xmp"])
    (tmp_path / "c.jpg").write_bytes(picture("JPEG", exif=located_exif(3), xmp=XMP))
    scenes = [street(tmp_path / name) for name in ("a.jpg", "b.png", "c.jpg")]
    report = st.formats.write(scenes, tmp_path / "out", format)
    assert report.losses["photos whose GPS position was removed"] == 3
    files = files_in(tmp_path / "out")
    assert not any(traces(files[name]) for name in files if name.endswith((".jpg", ".png")))
    st.formats.write(scenes, tmp_path / "out", format, keep_gps=True)
    assert FILES["jpeg"] in files_in(tmp_path / "out").values()
    assert (tmp_path / "a.jpg").read_bytes() == FILES["jpeg"]


@pytest.mark.parametrize("format", ["coco", "voc"])
def test_a_heic_photo_loses_its_position(tmp_path, format):
    photo = Path(__file__).with_name("located.heic")
    report = st.formats.write(street(photo), tmp_path, format)
    assert report.losses["photos whose GPS position was removed"] == 1
    (copy,) = [path for path in tmp_path.rglob("located.*") if path.suffix in (".heic", ".jpg")]
    with open_image(photo) as before, open_image(copy) as after:
        assert 34853 in before.getexif() and 34853 not in after.getexif()
        assert format == "voc" or np.array_equal(before, after)
    assert b"SECRET" in photo.read_bytes() and b"SECRET" not in copy.read_bytes()
