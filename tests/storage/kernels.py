"""Small folders, and second kernels that live in the test's own process."""

from contextlib import contextmanager
from weakref import WeakValueDictionary

import numpy as np
import pytest
from PIL import Image

import scenetree as st
from scenetree.storage import annotation_file, saving, versions
from scenetree.storage.folder import Folder

SHAPE = (48, 64)
EVERYTHING = np.ones(SHAPE, bool)


def save_photo(path, seed, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    cells = np.random.default_rng(seed).integers(0, 256, (3, 4, 3), np.uint8)
    Image.fromarray(cells).resize(SHAPE[::-1], Image.Resampling.BICUBIC).save(path, **options)
    return path


def photo_folder(root, *photos):
    for seed, name in enumerate(photos):
        save_photo(root / name, seed)
    return Folder(root)


def names(source):
    scene = source if isinstance(source, st.Scene) else st.scene.load(source)
    return [region.name for region in scene.regions]


def kept(path):
    return [names(version) for version in versions.versions(path)]


def open_elsewhere(folder, name="a.jpg"):
    """A live scene of its own, as another kernel has."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(annotation_file, "live_annotations", WeakValueDictionary())
        return Folder(folder.root, folder.annotations).open(name)


@contextmanager
def elsewhere(folder, name="a.jpg"):
    """Edit an image's scene as another kernel that then saves and ends."""
    other = open_elsewhere(folder, name)
    yield other.scene
    other.flush()
    versions.sessions.pop(other.path, None)


@contextmanager
def failing_saves():
    def refuse(path, *_, **__):
        raise PermissionError(13, "Permission denied", str(path))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(saving, "write_atomically", refuse)
        yield
