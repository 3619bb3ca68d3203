"""Label PNGs: each pixel holds a class number, or a class's colour."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from scenetree._support.errors import FileError
from scenetree.formats.reading import label_images
from scenetree.formats.reading.drafts import Draft
from scenetree.formats.reading.label_images import VOC_PALETTE, Names
from scenetree.formats.reading.parsing import read_pixels
from scenetree.formats.reading.records import Record, Search, Sheet
from scenetree.formats.report import Report
from scenetree.formats.writing.selection import (
    Encoded,
    Entries,
    Options,
    Selection,
    training_photo_path,
)
from scenetree.scene import Mask
from scenetree.scene.runs import label_runs

SUFFIXES = (".png",)
HOLDS = frozenset[str]()
photo_path = training_photo_path
spelled = label_images.one_line

VOID = 255
_MOST_COLORS = 1000
_VOC_NUMBERS = {"#" + color.tobytes().hex(): number for number, color in enumerate(VOC_PALETTE)}


def recognises(path: Path) -> bool:
    return True


def find(path: Path, search: Search) -> Iterator[Record]:
    yield search.record_for(path, partial(_read, path, label_images.label_names(path, search)))


def _read(path: Path, names: Names | None, name: str, photo: Path | None, report: Report) -> Sheet:
    masks = read_masks(path)
    sheet = Sheet(name, photo, next(iter(masks.values())).shape)
    sheet.drafts = [Draft(*pair) for pair in classes_in(masks, names, report)]
    return sheet


def read_masks(path: Path) -> dict[int | str, Mask]:
    """The mask of each number in a picture, or of each colour as ``#rrggbb``."""
    pixels = read_pixels(path)
    if pixels.ndim == 3 and pixels.shape[2] in (2, 4):
        pixels = pixels[..., :-1] * (pixels[..., -1:] > 0)
    if pixels.ndim == 3 and (pixels == pixels[..., :1]).all():
        pixels = pixels[..., 0]
    if pixels.ndim == 2:
        return {int(value): mask for value, mask in label_images.masks_by_value(pixels).items()}
    colors = pixels[..., 0].astype(np.int32)
    for hue in (1, 2):
        colors <<= 8
        colors |= pixels[..., hue]
    runs = label_runs(colors)
    if len(np.unique(runs.labels)) > _MOST_COLORS:
        raise FileError(f"{path} has over {_MOST_COLORS:,} colours, so it is no label image")
    return {f"#{color:06x}": mask for color, mask in runs.masks().items()}


def number_of(value: int | str) -> int | str:
    """The number that one of Pascal VOC's colours stands for. Anything else stays as it is."""
    return _VOC_NUMBERS.get(value, value) if isinstance(value, str) else value


def classes_in(
    masks: dict[int | str, Mask], names: Names | None, report: Report
) -> list[tuple[str, Mask]]:
    """The name and the mask of each value that is a class."""
    found = []
    for value, mask in masks.items():
        name = names and names.get(value, names.get(number_of(value)))
        if name and label_images.is_class(name):
            found.append((name, mask))
        elif name:
            report.lose(f"images whose {name!r} was left uncovered", number_of(value) != 0)
        elif number_of(value) == 0:
            report.lose("images whose value 0 has no name and was taken as background")
        elif number_of(value) == VOID and names:
            report.lose("images whose void pixels were left uncovered")
        else:
            found.append((f"class {value}", mask))
    return found


def paths(stem: str, subset: str) -> list[str]:
    return [f"labels/{subset or 'train'}/{stem}.png"]


def encode(selection: Selection) -> Encoded:
    screen = selection.screen()
    numbers = [0, *(instance.number for instance in selection.instances)]
    shown = [numbers[place] for place in np.unique(screen.labels).tolist() if place]
    selection.count_shown(len(shown))
    selection.report.lose("regions joined with others of their class", len(shown) - len(set(shown)))
    kind = np.uint8 if len(selection.options.classes) < VOID else np.uint16
    labels = screen.relabel(np.array(numbers, kind)).to_array()
    return Encoded([label_images.png(labels)])


def index(entries: Entries, options: Options) -> dict[str, bytes]:
    return {label_images.NAMES_FILE: label_images.names_file(map(spelled, options.classes))}
