"""A scene's photo as the content of a file."""

import io
from pathlib import PurePosixPath

from PIL import Image

from scenetree.scene import Scene
from scenetree.scene.images import read_picture

from .jpeg import plain_jpeg_shape
from .records import EmbeddedScene, orientation
from .report import Report


def original_photo(scene: Scene) -> bytes | None:
    """The bytes that the photo came in, if it came in any."""
    if isinstance(scene, EmbeddedScene):
        return scene.photo
    return scene.image_path.read_bytes() if scene.image_path else None


def is_turned(scene: Scene) -> bool:
    """Whether the photo's file stores its pixels otherwise than the scene shows them."""
    if isinstance(scene, EmbeddedScene):
        return orientation(io.BytesIO(scene.photo)) != 1
    path = scene.image_path
    if path is None or not path.is_file() or plain_jpeg_shape(path):
        return False
    return orientation(path) != 1


def upright_photo(scene: Scene, name: str, report: Report) -> bytes | None:
    """The photo for a file of this name, in pixels that match the masks however it is loaded."""
    if scene.image_path and not scene.image_path.is_file():
        return None
    kind = Image.registered_extensions().get(PurePosixPath(name).suffix.lower(), "PNG")
    if (original := original_photo(scene)) is not None:
        if is_turned(scene):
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
