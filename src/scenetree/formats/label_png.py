"""Label images: each pixel holds a class's number or its colour. They are written as PNG."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from scenetree._support.errors import FileError
from scenetree._support.files import file_stamp
from scenetree.formats.reading import class_tables, label_images
from scenetree.formats.reading.class_tables import ClassTable
from scenetree.formats.reading.label_images import TIFF_SUFFIXES, VOID
from scenetree.formats.reading.label_pairs import LabelPair, pair_label_images
from scenetree.formats.reading.legend import Legend, choose_legend
from scenetree.formats.reading.photos import LABEL_WORD, common_folder
from scenetree.formats.reading.records import ImageRecord, Sheet, SourceSearch
from scenetree.formats.report import Report
from scenetree.formats.writing.selection import (
    Encoded,
    Entries,
    Options,
    RegionSelection,
    training_photo_path,
)

SUFFIXES = label_images.SUFFIXES
HOLDS = frozenset[str]()
photo_path = training_photo_path
spelled = class_tables.one_line

# Cityscapes' labels by their ids, and those of them that have ids for training.
_CITYSCAPES = (
    "unlabeled,ego vehicle,rectification border,out of roi,static,dynamic,ground,road,sidewalk,"
    "parking,rail track,building,wall,fence,guard rail,bridge,tunnel,pole,polegroup,traffic light,"
    "traffic sign,vegetation,terrain,sky,person,rider,car,truck,bus,caravan,trailer,train,"
    "motorcycle,bicycle"
)
_CITYSCAPES_TRAINED = (7, 8, 11, 12, 13, 17, *range(19, 29), 31, 32, 33)
_CITYSCAPES_FILE = re.compile(r"_gt(?:Fine|Coarse)_(instance|label|labelTrain)Ids$", re.IGNORECASE)


def find_all(files: list[Path], search: SourceSearch) -> dict[Path, list[ImageRecord]]:
    pairs = pair_label_images(files, search)
    if not pairs:
        return {}
    search.root = common_folder(pair.labels for pair in pairs)
    # Each split may have a copy of one table.
    groups: dict[str, tuple[ClassTable | None, list[LabelPair]]] = {}
    by_folder: dict[Path, list[LabelPair]] = {}
    for pair in pairs:
        by_folder.setdefault(pair.labels.parent, []).append(pair)
    for folder, own in by_folder.items():
        table = search.table_near(folder)
        groups.setdefault(repr(table), (table, []))[1].extend(own)

    by_file = {}
    for table, own in groups.values():
        legend = _legend([pair.labels for pair in own], table, search)
        search.list_classes(legend.table.classes if legend.table else [], are_all=False)
        for (file, photo, stem, _), *others in _by_image(own):
            files = [file, *(pair.labels for pair in others)]
            folders = file.parts[len(search.root.parts) : -1]
            kept = filter(None, (LABEL_WORD.sub("", each).strip("-_ ") for each in folders))
            name = "/".join([*kept, photo.name if photo else stem + ".jpg"])
            read = partial(_read, files, legend, name, photo)
            by_file[file] = [ImageRecord(name, read, (*map(file_stamp, files), legend), photo)]
    return by_file


def _by_image(pairs: list[LabelPair]) -> Iterable[list[LabelPair]]:
    """Files that hold an object each are read together."""
    in_pieces = {pair.photo for pair in pairs if pair.is_one_object}
    groups: dict[Path | None, list[LabelPair]] = {}
    for pair in pairs:
        groups.setdefault(pair.photo if pair.photo in in_pieces else pair.labels, []).append(pair)
    return groups.values()


def _legend(files: list[Path], table: ClassTable | None, search: SourceSearch) -> Legend:
    if search.values is None and (cityscapes := _CITYSCAPES_FILE.search(files[0].stem)):
        names, kind = _CITYSCAPES.split(","), cityscapes[1].lower()
        names = [names[id] for id in _CITYSCAPES_TRAINED] if kind == "labeltrain" else names
        table = table or ClassTable(dict(enumerate(names)))
        return Legend("numbers", table, per_class=1000 * (kind == "instance"))
    legend = choose_legend(files, table, search.values)
    if legend.values == "instances":
        suffix = files[0].suffix.lower()
        kind = "tiff" if suffix in TIFF_SUFFIXES else "npy" if suffix == ".npy" else "png"
        search.format = f"instance-{kind}"
        if search.values is None:
            what = 'label images read as one value for each object, not as values="numbers"'
            search.report.lose(what, len(files))
    return legend


def _read(
    files: list[Path], legend: Legend, name: str, photo: Path | None, report: Report
) -> Sheet:
    shapes, drafts = zip(*(legend.read(file, report) for file in files), strict=True)
    if len(set(shapes)) > 1:
        raise FileError(f"the masks of {name} are of different sizes")
    sheet = Sheet(name, photo, shapes[0])
    sheet.drafts = list(chain.from_iterable(drafts))
    return sheet


def paths(stem: str, subset: str) -> list[str]:
    return [f"labels/{subset or 'train'}/{stem}.png"]


def encode(selection: RegionSelection) -> Encoded:
    screen = selection.screen()
    numbers = [0, *(instance.number for instance in selection.instances)]
    shown = [numbers[place] for place in np.unique(screen.labels).tolist() if place]
    selection.count_shown(len(shown))
    selection.report.lose("regions joined with others of their class", len(shown) - len(set(shown)))
    kind = np.uint8 if len(selection.options.classes) < VOID else np.uint16
    labels = screen.relabel(np.array(numbers, kind)).to_array()
    return Encoded([label_images.png(labels)])


def index(entries: Entries, options: Options) -> dict[str, bytes]:
    return {class_tables.NAMES_FILE: class_tables.names_file(map(spelled, options.classes))}
