"""The formats, and what the module of one provides.

To be read, it has ``SUFFIXES``, ``recognises(start)`` and ``find(path, search)``, which yields
records. One that must see the data set as a whole has ``find_all(files, search)`` instead.
``LISTS_IMAGES`` says that one file holds many images, so that its name may be a split's.

To be written, it has ``HOLDS``, ``photo_path(name, subset)``, ``paths(stem, subset)`` for an
image's own files, ``encode(selection)`` for their content, and ``index(entries, options)`` for
those that list all. One that cannot hold every class name also has ``spelled(name)``, and one whose
tools are particular about photos has ``photo_suffix(suffix)`` or ``mended_photo(content)``.
"""

from functools import cache
from pkgutil import resolve_name
from typing import Any

from scenetree._support.errors import SceneError

_WRITTEN = {
    "coco": "coco",
    "coco-panoptic": "coco_panoptic",
    "labelme": "labelme",
    "cvat": "cvat",
    "voc": "voc",
    "label-png": "label_png",
    "yolo": "yolo",
    "ann": "ann",
    "instance-png": "instance_labels:PNG",
    "instance-tiff": "instance_labels:TIFF",
    "instance-npy": "instance_labels:NPY",
}
_MODULES = _WRITTEN | {
    "label-studio": "label_studio",
    "via": "via",
    "ade20k": "ade20k",
    "pascal-part": "pascal_part",
    "cocoa": "cocoa",
    "bsds": "bsds",
    "scenetree": "scene_file",
}
READABLE = tuple(_MODULES)
WRITABLE = tuple(_WRITTEN)

_resolved = cache(resolve_name)


def module_of(format: str, among: tuple[str, ...] = READABLE) -> Any:
    if format not in among:
        verb = "reads" if among is READABLE else "writes"
        raise SceneError(f"scenetree {verb} {', '.join(among)}; not {format!r}.")
    return _resolved(f"{__package__}.{_MODULES[format]}")
