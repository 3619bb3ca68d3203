"""A scene whose photo came inside the annotation file."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from scenetree._support.limits import check_size
from scenetree.images.reading import image_header
from scenetree.scene import FileError, Scene, read_image
from scenetree.scene.tree import Tree

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP")


class EmbeddedScene(Scene):
    """Its `photo` is a file's bytes, which are decoded on first use."""

    def __init__(self, photo: bytes, name: str) -> None:
        self.photo, self.name = photo, name
        with self._opened() as image:
            self.stored_shape = check_size(image.size[::-1])
            self.orientation = image.getexif().get(ExifTags.Base.Orientation) or 1
        self.suffix = ".jpg" if image.format in ("JPEG", "MPO") else f".{image.format}".lower()
        # Pillow already reports a TIFF's size upright.
        is_turned = self.orientation in (5, 6, 7, 8) and image.format != "TIFF"
        super().__init__(shape=image.size if is_turned else self.stored_shape, name=name)

    @contextmanager
    def _opened(self) -> Iterator[Image.Image]:
        try:
            yield Image.open(io.BytesIO(self.photo), formats=_FORMATS)
        except Image.UnidentifiedImageError:
            raise FileError(f"The photo inside {self.name} is not an image.") from None
        except Exception as error:  # Pillow answers a damaged file with errors of many kinds
            raise FileError(f"The photo inside {self.name} cannot be read: {error}") from None

    @property
    def image(self) -> np.ndarray:
        if self._image is None:
            with self._opened() as image:
                self._image = read_image(image)
            self._image.flags.writeable = False
        return self._image

    def __reduce__(self) -> tuple[Any, ...]:
        return _assemble, (self.photo, self.name, self.rendering.tree)

    def copy(self) -> Scene:
        return _assemble(self.photo, self.name, self.rendering.tree)


def orientation(scene: Scene) -> int:
    """The EXIF orientation of a scene's photo. 1 is upright, as is a photo that is not there."""
    if isinstance(scene, EmbeddedScene):
        return scene.orientation
    if (path := scene.image_path) is None or not path.is_file():
        return 1
    return image_header(path)[1]


def _assemble(photo: bytes, name: str, tree: Tree) -> Scene:
    scene = EmbeddedScene(photo, name)
    scene.adopt(tree)
    return scene
