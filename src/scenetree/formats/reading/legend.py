"""What the values of a data set's label images stand for. It is decided once, for all of them."""

import re
import reprlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from scenetree._support.errors import FileError, SceneError
from scenetree.formats.reading.class_tables import ClassTable, is_class
from scenetree.formats.reading.drafts import Draft
from scenetree.formats.reading.label_images import (
    GREY_STEP,
    TIFF_SUFFIXES,
    VOC_PALETTE,
    VOID,
    WHITE,
    LabelImage,
    masks_by_value,
    read_label_image,
    sharp_runs,
)
from scenetree.formats.reading.records import spread
from scenetree.formats.report import Report
from scenetree.scene import Mask
from scenetree.scene.mask import Shape
from scenetree.scene.runs import label_runs

Values = Literal["numbers", "colors", "instances"]

INSTANCE_NAME = "object"
UNLISTED = "regions whose value the class table does not name"
_VOC_NUMBERS = {int.from_bytes(color.tobytes()): number for number, color in enumerate(VOC_PALETTE)}
_INSTANCE_SIGN = re.compile(r"[-_.](masks|seg)$|instance|(^|[-_.])inst$", re.IGNORECASE)
_SAMPLES, _MOST_SAMPLED, _SAMPLED_PIXELS = 16, 300, 50_000_000
_MOST_UNNAMED = 100
_MANY_OBJECTS = 30
_OPTION = 'pass values= or --values, as "numbers", "colors" or "instances"'


@dataclass(frozen=True)
class Legend:
    """How to read each label image of a data set.

    `palette` has the colour that each index was seen to have. With `per_class`, a value from that
    on is an instance of the class ``value // per_class``, as in Cityscapes.
    """

    values: Values
    table: ClassTable | None = None
    palette: dict[int, int] = field(default_factory=dict)
    per_class: int = 0

    def read(self, path: Path, report: Report) -> tuple[Shape, list[Draft]]:
        """The size of a label image, and its regions."""
        image = read_label_image(path)
        report.lose("stacks of labels of which the first plane was read", image.is_stack)
        if self.values == "instances":
            return image.values.shape, self._instances(image)
        masks, are_colors = self.masks(image, report)
        by_name: dict[tuple[str, int], list[Mask]] = {}
        for value, mask in masks.items():
            instance = value if not are_colors and 0 < self.per_class <= value else 0
            value = value // self.per_class if instance else value
            if name := self._class_of(value, are_colors, report):
                by_name.setdefault((name, instance), []).append(mask)
        shape = image.values.shape
        return shape, [
            Draft(name, own[0] if len(own) == 1 else Mask.union(own, shape))
            for (name, _), own in by_name.items()
        ]

    def masks(self, image: LabelImage, report: Report) -> tuple[dict[int, Mask], bool]:
        """The mask of each value, and whether the values are colours."""
        are_colors = image.has_colors or (self.values == "colors" and not image.is_deep)
        values = image.colors_of(image.values) if are_colors else image.values
        named = self._named_colors if are_colors else self._named_numbers
        if self.per_class or (image.palette is not None and not are_colors and self.table):
            runs, was_soft = label_runs(values), False
        else:
            runs, was_soft = sharp_runs(image.path, values, are_colors, named, image.is_lossy)
        report.lose("masks with soft edges made hard", was_soft)
        masks = masks_by_value(runs)
        if len(masks.keys() - named) > _MOST_UNNAMED and not self.per_class:
            raise FileError(
                f"{image.path} has {len(masks):,} values, too many for classes that no table "
                'names. If each is an object, pass values="instances" or --values instances'
            )
        if image.palette is not None and not are_colors:
            colors = {index: int(image.palette[index]) for index in masks if index in self.palette}
            if colors.items() - self.palette.items():
                raise FileError(f"{image.path} has another palette than the others; {_OPTION}")
        return masks, are_colors

    @cached_property
    def _named_numbers(self) -> set[int]:
        return {*self.table.by_number, VOID} if self.table else set()

    @cached_property
    def _named_colors(self) -> set[int]:
        if self.table is None or self.table.by_color:
            return set(self.table.by_color if self.table else ())
        known = self._named_numbers
        greys = {number * GREY_STEP for number in known if 0 <= number <= 255}
        return greys | {color for color, number in _VOC_NUMBERS.items() if number in known}

    def _class_of(self, value: int, is_color: bool, report: Report) -> str | None:
        table = self.table or ClassTable({})
        name = table.by_color.get(value) if is_color else None
        numbers = numbers_of(value) if is_color else [value]
        if is_color and table.by_color:
            # Line numbers say nothing of a colour, though some files may hold plain numbers.
            numbers = [n for n in numbers if n == VOID or (n * GREY_STEP == value and n)]
        name = name or next(filter(None, map(table.by_number.get, numbers)), None)
        if name and is_class(name):
            return name
        if name:
            report.lose(f"images whose {name!r} was left uncovered", value != 0)
        elif value == 0:
            report.lose("images whose value 0 has no name and was taken as background")
        elif value < 0 or (VOID in numbers and self.table and value != WHITE):
            report.lose("images whose void pixels were left uncovered")
        else:
            report.lose(UNLISTED, bool(self.table))
            return f"class #{value:06x}" if is_color else f"class {value}"
        return None

    def _instances(self, image: LabelImage) -> list[Draft]:
        classes = self.table.classes if self.table else []
        name = classes[0].name if len(classes) == 1 else INSTANCE_NAME
        values = image.values
        if image.has_colors or image.is_lossy:
            runs, _ = sharp_runs(image.path, values, image.has_colors, set(), image.is_lossy)
        elif len((runs := label_runs(values)).starts) * 5 > 2 * values.size > 20_000:
            runs, _ = sharp_runs(image.path, values, False, set(), False)
        # A region's id is its label, so that it can be matched with measurements made before.
        return [
            Draft(name, mask, id=None if image.has_colors else value)
            for value, mask in masks_by_value(runs).items()
            if value > 0
        ]


def numbers_of(color: int) -> list[int]:
    """The numbers that a colour may stand for: as a grey, or in Pascal VOC's palette."""
    grey = [color // GREY_STEP] if color % GREY_STEP == 0 else []
    return grey + ([_VOC_NUMBERS[color]] if color in _VOC_NUMBERS else [])


class _LabelSample(NamedTuple):
    image: LabelImage
    # Each stored value, with its colour unless it has more than 8 bits.
    colors: dict[int, int]


def choose_legend(
    files: Sequence[Path],
    table: ClassTable | None,
    given: Values | None,
    *,
    may_be_instances: bool = True,
) -> Legend:
    """Decide from the class table and from some files of every part of the data set."""
    samples = _samples(files)
    may_be_instances &= table is None or len(table.classes) == 1
    if given is None and may_be_instances and _are_instances(samples):
        given = "instances"
    if given == "instances":
        return Legend(given, table)
    values = given or _numbers_or_colors(samples, table)
    palettes = [each.colors for each in samples if each.image.palette is not None and not given]
    legend = Legend(values, table, {k: v for each in palettes for k, v in each.items()})
    return _fitted(legend, [each.image for each in samples]) if table else legend


def _samples(files: Sequence[Path]) -> list[_LabelSample]:
    """Files that show something, which in a data set of rare defects most do not."""
    samples: list[_LabelSample] = []
    pixels = 0
    for file in spread(files)[:_MOST_SAMPLED]:
        if len(samples) == _SAMPLES or (pixels > _SAMPLED_PIXELS and len(samples) > 2):
            break
        with suppress(SceneError):
            image = read_label_image(file)
            pixels += image.values.size
            present = np.unique(label_runs(image.values).labels)[: 2**16]
            colors = present if image.is_deep else image.colors_of(present)
            if present.any() or colors.any():
                pairs = zip(present.tolist(), colors.tolist(), strict=True)
                samples.append(_LabelSample(image, dict(pairs)))
    return samples


def _are_instances(samples: list[_LabelSample]) -> bool:
    """Objects are numbered from 1 and mostly in one piece. Classes recur, in many pieces."""
    labels = [sorted(value for value in each.colors if value > 0) for each in samples]
    if not samples or any(each.image.is_lossy for each in samples):
        return False
    first, most = samples[0].image, max(map(len, labels))
    is_marked = any(map(_INSTANCE_SIGN.search, (first.path.stem, first.path.parent.name)))
    is_array = first.path.suffix.lower() in (".npy", *TIFF_SUFFIXES) and not first.has_colors
    if is_marked and first.is_deep:
        return True
    count_up = all(each == list(range(1, len(each) + 1)) for each in labels)
    is_likely = (
        (is_marked and not first.has_colors)
        or is_array
        or (first.is_deep and (count_up or most >= 8))
        or (count_up and most >= 4 and len(set(map(len, labels))) > 2)
    )
    if most < (2 if is_likely else _MANY_OBJECTS) or not all(0 in each.colors for each in samples):
        return False
    from skimage.measure import label

    pieces = sum(label(each.image.values, return_num=True)[1] for each in samples)
    return sum(map(len, labels)) >= 0.8 * pieces


def _numbers_or_colors(samples: list[_LabelSample], table: ClassTable | None) -> Values:
    shallow = [each for each in samples if not each.image.is_deep]
    pairs = {pair for each in shallow for pair in each.colors.items()}
    colors = {color for _, color in pairs}
    if any(each.image.has_colors for each in shallow):
        return "colors"
    if table and table.by_color:
        as_colors = sum(color in table.by_color for _, color in pairs if color)
        as_numbers = sum(number in table.by_number for number, color in pairs if color)
        if as_colors and as_colors >= as_numbers - len(pairs) // 2:
            return "colors"
    # An optimiser gives each file a palette of its own, whose indices then mean nothing.
    indexed = {p for each in shallow if each.image.palette is not None for p in each.colors.items()}
    if len(dict(indexed)) == len(indexed) and len(colors) == len(pairs):
        return "numbers"
    if table and not all(map(numbers_of, colors)):
        raise FileError(
            "The label images have different palettes, and the class table names none of their "
            f"colours. Give a table with colours, or {_OPTION}."
        )
    return "colors"


def _fitted(legend: Legend, images: list[LabelImage]) -> Legend:
    """Settle what a table leaves open: white in black and white masks, and a list's first line."""
    table = legend.table
    assert table is not None
    seen: set[int] = set()
    for image in images:
        with suppress(SceneError):
            masks, are_colors = legend.masks(image, Report())
            if are_colors and masks.keys() & table.by_color.keys() - {0}:
                return legend
            seen |= {(numbers_of(value) or [value])[0] if are_colors else value for value in masks}
    shown, names = seen - {0}, table.names
    classes = [each.name for each in table.classes]
    if shown and shown.isdisjoint(table.by_number) and max(shown) >= VOID:
        if len(shown) == len(classes) == 1:
            (value,) = shown
            colors = {value: classes[0]} if value > VOID and legend.values == "colors" else {}
            return replace(legend, table=ClassTable({0: "background", value: classes[0]}, colors))
        if shown == {VOID}:
            raise FileError(
                f"The masks are black and white, and white could be any of {len(classes)} classes "
                "or void. Name its class with classes= or --classes, in a line like '255: crack'."
            )
        if table.is_mere_list and max(shown) == VOID:
            raise FileError(
                f"The masks have the values {reprlib.repr(sorted(shown))}, but the {len(names)} "
                "names count from 0. Give each its value with classes= or --classes, in lines "
                "like '255: crack'."
            )
    if (
        table.is_mere_list
        and is_class(table.by_number.get(0, "background"))
        and len(names) in shown
    ):
        if len(names) > 1:
            raise FileError(
                f"The masks have values up to {len(names)}, but the {len(names)} names count from "
                f"0. If {names[0]!r} is 1, put 'background' before it in classes= or --classes; "
                f"if {len(names)} is no class, put 'void' last."
            )
        return replace(legend, table=ClassTable({0: "background", 1: names[0]}))
    return legend
