"""A scene's photo as the content of a file."""

import io
from contextlib import suppress
from pathlib import PurePosixPath

from PIL import Image

from scenetree.formats.reading.embedded import EmbeddedScene, orientation
from scenetree.formats.report import Report
from scenetree.formats.writing.gps import without_gps
from scenetree.images.display import Display
from scenetree.images.reading import read_picture, read_values
from scenetree.scene import Scene

JPEG_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo")
HEIF_SUFFIXES = (".heic", ".heif", ".hif")
_TIFF_SUFFIXES = (".tif", ".tiff", ".btf")
_JPEG_START, _JPEG_METADATA = b"\xff\xd8", b"\xff\xe1"


def exported_photo(scene: Scene, name: str, keep_gps: bool, report: Report) -> bytes | None:
    """The photo for a file of this name, in pixels that match the masks however it is loaded."""
    if scene.image_path and not scene.image_path.is_file():
        return None
    suffix = _suffix(name)
    if (original := _original(scene)) is None:
        return None if scene.image is None else _encoded(scene, suffix)
    cleaned = original if keep_gps else without_gps(original)
    report.lose("photos whose GPS position was removed", cleaned != original)
    if orientation(scene) != 1:
        # Most training code ignores EXIF orientation.
        report.lose("photos turned upright and encoded again")
    elif suffix == _suffix(scene.image_path.name if scene.image_path else scene.name) or (
        suffix in JPEG_SUFFIXES and original.startswith(_JPEG_START)
    ):
        report.lose("HEIC photos copied, which need a plug-in to load", suffix in HEIF_SUFFIXES)
        return cleaned
    else:
        report.lose("photos encoded again for the format's file type")
    return _encoded(scene, suffix)


def is_turned(scene: Scene) -> bool:
    """Whether a photo that is not copied has an EXIF turn. A bare JPEG is not parsed."""
    if scene.image_path:
        with suppress(OSError), scene.image_path.open("rb", buffering=0) as file:
            if (start := file.read(2**16)).startswith(_JPEG_START) and _JPEG_METADATA not in start:
                return False
    return orientation(scene) != 1


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _original(scene: Scene) -> bytes | None:
    """The bytes that the photo came in, if it came in any."""
    if isinstance(scene, EmbeddedScene):
        return scene.photo
    return scene.image_path.read_bytes() if scene.image_path else None


def _encoded(scene: Scene, suffix: str) -> bytes:
    """The upright pixels, with no metadata and none of the folder's display settings."""
    buffer, path = io.BytesIO(), scene.image_path
    if path and suffix in _TIFF_SUFFIXES and _suffix(path.name) in _TIFF_SUFFIXES:
        import tifffile

        values = read_values(path)
        is_color = values.shape[2:] in ((3,), (4,))
        bands = "contig" if values.ndim == 3 else None
        tifffile.imwrite(
            buffer, values, photometric="rgb" if is_color else "minisblack", planarconfig=bands
        )
    else:
        picture = read_picture(path or scene.image, Display())  # type: ignore[arg-type]
        picture.info = {k: v for k, v in picture.info.items() if k == "icc_profile"}
        kind = "JPEG" if suffix in JPEG_SUFFIXES else Image.registered_extensions().get(suffix)
        picture.save(buffer, kind or "PNG", quality=95)
    return buffer.getvalue()
