"""Pictures whose pixels are numbers, and the lists of class names that go with them."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from PIL import Image

from scenetree._support.errors import FileError, LimitError
from scenetree.formats.reading.parsing import read_text
from scenetree.formats.reading.photos import folders_around
from scenetree.formats.reading.records import Search
from scenetree.formats.writing.selection import UNNAMED
from scenetree.scene import Mask, rules
from scenetree.scene.runs import label_runs

NAMES_FILE = "class_names.txt"
BACKGROUND = "_background_"
_NAME_FILES = (NAMES_FILE, "labelmap.txt", "classes.txt", "obj.names", "data.yaml", "dataset.yaml")
_LONGEST_YAML = 1_000_000
_NOT_CLASSES = {"background", "unlabelled", "unlabeled", "void", "ignore"}

# Class names by number, or by "#rrggbb" where a file gives colours.
Names = dict[int | str, str]


def class_names(file: Path, search: Search) -> Names | None:
    """The names that the user gave, or those in a list in the file's folder or just above it."""
    if search.classes is not None:
        return search.classes
    for folder in folders_around(file.parent, max(3, len(file.parts) - len(search.root.parts))):
        if folder not in search.names_in:
            lists = filter(None, (search.photos.descend(folder, [name]) for name in _NAME_FILES))
            search.names_in[folder] = next(map(read_names, lists), None)
        if (names := search.names_in[folder]) is not None:
            return names
    return None


def label_names(file: Path, search: Search) -> Names | None:
    """`class_names` for a label image. Their order is noted, so that they keep their numbers."""
    names = class_names(file, search)
    if names and not search.numbered_classes:
        search.numbered_classes = [name for name in in_order(names) if is_class(name)]
    return names


def numbers_in(names: Names) -> list[int]:
    return sorted(key for key in names if isinstance(key, int))


def in_order(names: Names) -> list[str]:
    return [names[number] for number in numbers_in(names) if names[number]]


def read_class_list(path: Path) -> list[str]:
    """The classes of a list of names, without the background that label images put first."""
    names = in_order(read_names(path))
    first = "background" if path.name.lower() == "labelmap.txt" else BACKGROUND
    return names[1:] if names[:1] == [first] else names


def read_names(path: Path) -> Names:
    """A name to a line, CVAT's ``name:r,g,b`` lines, or the ``names`` of a YOLO data file."""
    if path.suffix.lower() in (".yaml", ".yml"):
        return _yaml_names(path)
    lines = [line.strip() for line in read_text(path).rstrip().splitlines()]
    if path.name.lower() != "labelmap.txt":
        return dict(enumerate(lines))
    names: Names = {}
    rows = [line.split(":") for line in lines if line and not line.startswith("#")]
    if len({len(row) > 1 for row in rows}) > 1:
        raise FileError(f"{path}: {min(rows, key=len)[0]!r} lacks the :r,g,b of the other lines")
    for number, (name, *rest) in enumerate(rows):
        names[number] = name
        if rest and rest[0]:
            try:
                names["#" + bytes(map(int, rest[0].split(","))).hex()] = name
            except ValueError:
                raise FileError(f"{path}: {rest[0]!r} is not a colour such as 128,0,0") from None
    return names


def _yaml_names(path: Path) -> Names:
    if len(text := read_text(path)) > _LONGEST_YAML:
        raise LimitError(f"{path} is past the limit of {_LONGEST_YAML:,} characters")
    try:
        # Every value stays text, so that a class called "no" does not become False.
        content: Any = yaml.load(text, yaml.BaseLoader)
        listed = content["names"]
        if "kpt_shape" in content:
            raise FileError(f"{path} describes a pose data set, whose keypoints are no outlines")
        pairs = listed.items() if isinstance(listed, dict) else enumerate(listed)
        names: Names = {int(number): name for number, name in pairs}
    except (yaml.YAMLError, RecursionError) as error:
        raise FileError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    except (LookupError, TypeError, ValueError):
        listed = ""
    if isinstance(listed, str) or not all(isinstance(name, str) for name in names.values()):
        raise FileError(f"{path}: it needs `names`, a list of class names")
    return names


def is_class(name: str) -> bool:
    return name.strip("_").lower() not in _NOT_CLASSES


def one_line(name: str) -> str:
    """A name as a list with a name to a line can hold it."""
    return " ".join(name.splitlines()).strip() or UNNAMED


def names_file(classes: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in (BACKGROUND, *classes)).encode()


def masks_by_value(values: np.ndarray) -> dict[int, Mask]:
    runs = label_runs(values)
    rules.check_region_count(len(np.unique(runs.labels)) - 1)
    return runs.masks()


def png(pixels: np.ndarray, *, palette: bool = False) -> bytes:
    """A PNG of numbers, or of colours given as four bytes, of which the last is unused."""
    if pixels.ndim == 3:
        image = Image.frombytes("RGB", pixels.shape[1::-1], pixels.data, "raw", "RGBX")
    else:
        image = Image.fromarray(pixels)
    if palette:
        image.putpalette(VOC_PALETTE.tobytes())
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


# Pascal VOC deals a number's bits out to red, green and blue in turn, highest first.
VOC_PALETTE = np.array(
    [
        [sum((number >> 3 * bit + hue & 1) << 7 - bit for bit in range(3)) for hue in range(3)]
        for number in range(256)
    ],
    np.uint8,
)
