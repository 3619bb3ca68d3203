"""The ids that a folder's COCO exports give its images and classes, by which results come back."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

import msgspec

from scenetree._support.files import HIDDEN_FOLDER, folder_lock, write_atomically
from scenetree.formats.predictions import ClassNames
from scenetree.formats.reading.class_tables import ListedClass
from scenetree.formats.writing.selection import Options
from scenetree.scene import FileError, native
from scenetree.storage.class_list import ClassList
from scenetree.storage.folder import Folder
from scenetree.storage.scene_files import saved_annotations


class ExportedImage(msgspec.Struct, array_like=True, gc=False):
    """``export`` counts from 1. With ``subset``, it tells the file that last listed the image."""

    id: int
    export: int = 0
    subset: str = ""


class ExportIds(msgspec.Struct):
    """``categories`` are those of the latest export, if it chose its own classes."""

    version: int = 1
    images: dict[str, ExportedImage] = {}
    categories: dict[int, str] | None = None


def _path(folder: Folder) -> Path:
    return folder.annotations / HIDDEN_FOLDER / "coco-ids.json"


def read_ids(folder: Folder) -> ExportIds:
    if not (path := _path(folder)).exists():
        return ExportIds()
    try:
        # A file name need not be valid Unicode, which only this parser allows.
        return msgspec.convert(json.loads(native.read_bytes(path)), ExportIds, str_keys=True)
    except (ValueError, RecursionError) as error:
        raise FileError(
            f"{path} is damaged: {error}. Delete it to number the images anew."
        ) from None


def fix_ids(
    folder: Folder,
    own: Mapping[str, int | None],
    subsets: Mapping[str, str],
    chosen_classes: tuple[str, ...],
) -> dict[str, int]:
    """An id for each image of an export: the one it came with, or else one that it then keeps."""
    with folder_lock(folder.annotations, "ids-lock"):
        images = read_ids(folder).images
        export = max((each.export for each in images.values()), default=0) + 1
        taken = [*(each.id for each in images.values()), *filter(None, own.values())]
        fresh = count(max(taken, default=0) + 1)
        for name, id in own.items():
            if id is None:
                id = images[name].id if name in images else next(fresh)
            images[name] = ExportedImage(id, export, subsets[name])
        record = ExportIds(1, images, dict(enumerate(chosen_classes, 1)) or None)
        write_atomically(_path(folder), json.dumps(msgspec.to_builtins(record)).encode())
    return {name: images[name].id for name in own}


def category_names(folder: Folder) -> ClassNames:
    """The class of each category id. The folder is read only if an id is asked for."""

    def by_id(classes: ClassList) -> dict[int, str]:
        listed = tuple(ListedClass(each.name, None, each.coco_id) for each in classes.classes)
        options = Options(tuple(classes.names_by_number()), listed=listed)
        return {id: options.classes[number - 1] for number, id in options.coco_ids.items()}

    @cache
    def fixed() -> dict[int, str]:
        with suppress(FileError):
            if chosen := read_ids(folder).categories:
                return chosen
        return by_id(folder.vocabulary.listed())

    @cache
    def in_use() -> dict[int, str]:
        saved = saved_annotations(folder)
        names = {n for image, s in saved.items() for n in folder.survey(image, s.path).labels}
        return by_id(folder.vocabulary.completed(names))

    return lambda id: fixed().get(id) or in_use().get(id)
