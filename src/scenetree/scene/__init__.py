"""The scene model: masks, the tree and its rules, edits and undo, rendering, images and files."""

from scenetree._support.errors import (
    ContainmentError,
    FileError,
    LimitError,
    SceneError,
    SceneWarning,
)
from scenetree.images.reading import read_image
from scenetree.scene.history import Change
from scenetree.scene.mask import Mask
from scenetree.scene.region import Region
from scenetree.scene.scene import Scene, load

__all__ = [
    "Change",
    "ContainmentError",
    "FileError",
    "LimitError",
    "Mask",
    "Region",
    "Scene",
    "SceneError",
    "SceneWarning",
    "load",
    "read_image",
]
