"""A scene's photo as the content of a file."""

import io
from pathlib import PurePosixPath

from PIL import Image

from scenetree.formats.jpeg import plain_jpeg_shape
from scenetree.formats.reading.embedded import EmbeddedScene
from scenetree.formats.report import Report
from scenetree.images.reading import open_image, read_picture, stored_orientation
from scenetree.scene import Scene


def _original(scene: Scene) -> bytes | None:
    """The bytes that the photo came in, if it came in any."""
    if isinstance(scene, EmbeddedScene):
        return scene.photo
    return scene.image_path.read_bytes() if scene.image_path else None


def orientation(scene: Scene) -> int:
    """The EXIF orientation of a scene's photo. 1 is upright, as is a photo that is not there."""
    if isinstance(scene, EmbeddedScene):
        return scene.orientation
    path = scene.image_path
    if path is None or plain_jpeg_shape(path) or not path.is_file():
        return 1
    with open_image(path) as image:
        return stored_orientation(image, path)


def upright_photo(scene: Scene, name: str, report: Report) -> bytes | None:
    """The photo for a file of this name, in pixels that match the masks however it is loaded."""
    if scene.image_path and not scene.image_path.is_file():
        return None
    kind = Image.registered_extensions().get(PurePosixPath(name).suffix.lower(), "PNG")
    if (original := _original(scene)) is not None:
        if orientation(scene) != 1:
            # Most training code ignores EXIF orientation.
            report.lose("photos turned upright and encoded again")
        elif PurePosixPath(name).suffix.lower() != PurePosixPath(scene.name).suffix.lower():
            report.lose("photos encoded again for the format's file type")
        else:
            return original
    if (source := scene.image_path or scene.image) is None:
        return None
    buffer = io.BytesIO()
    read_picture(source).save(buffer, kind, quality=95)
    return buffer.getvalue()
