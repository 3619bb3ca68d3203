"""A folder's vocabulary: preset labels, and class numbers that never change."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import msgspec
from natsort import natsorted

from scenetree._support.files import write_atomically
from scenetree.formats.reading.parsing import read_json
from scenetree.formats.writing.selection import class_of
from scenetree.scene import FileError, SceneError
from scenetree.scene.values import as_name
from scenetree.storage import versions
from scenetree.storage.folder import LABELS_FILE, Folder

CLASSES_FILE = "class_numbers.json"
VERSION = 1


class Versioned(msgspec.Struct):
    version: int


_Content = TypeVar("_Content", bound=Versioned)


class _Classes(Versioned):
    classes: list[str]


def set_preset_labels(folder: Folder, labels: Iterable[str]) -> None:
    if isinstance(labels, str):
        raise SceneError(f"Preset labels are a list of names, such as [{labels!r}].")
    names = list(dict.fromkeys(as_name(label).strip() for label in labels))
    if odd := [name for name in names if len(name.splitlines()) != 1]:
        raise SceneError(f"A preset label is one line of text; {odd[0]!r} is not.")
    folder.annotations.mkdir(parents=True, exist_ok=True)
    write_atomically(folder.annotations / LABELS_FILE, "".join(f"{n}\n" for n in names).encode())


def class_list(folder: Folder, in_use: Iterable[str] = ()) -> list[str]:
    """The classes that have numbers, then any new presets, then any other new names."""
    numbered = read_classes(folder) or []
    others = natsorted(sorted({class_of(name) for name in in_use}))
    return list(dict.fromkeys([*numbered, *folder.preset_labels(), *others]))


def number_classes(folder: Folder, names: Iterable[str], *, in_order: bool = False) -> list[str]:
    """Give each new name the next free number for good, and return the whole list."""
    with versions.folder_lock(folder.annotations / CLASSES_FILE):
        classes = class_list(folder, () if in_order else names)
        if in_order:
            classes = list(dict.fromkeys([*classes, *map(class_of, names)]))
        if read_classes(folder) != classes:
            write_classes(folder, classes)
    return classes


def read_classes(folder: Folder) -> list[str] | None:
    """The classes that have numbers; None if the folder was never numbered."""
    path = folder.annotations / CLASSES_FILE
    return read_versioned(path, _Classes).classes if path.exists() else None


def write_classes(folder: Folder, classes: list[str]) -> None:
    write_versioned(folder.annotations / CLASSES_FILE, _Classes(VERSION, classes))


def read_versioned(path: Path, schema: type[_Content]) -> _Content:
    if read_json(path, Versioned).version > VERSION:
        raise FileError(f"{path} is from a newer scenetree: upgrade to use it.")
    return read_json(path, schema)


def write_versioned(path: Path, content: Versioned) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(content)) + b"\n")
