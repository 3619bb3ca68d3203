"""The files that say which class a number or a colour stands for. Each is understood or refused."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from scenetree._support.errors import FileError, LimitError, SceneError
from scenetree.formats.reading.parsing import read_json, read_text
from scenetree.scene.values import as_color

NAMES_FILE = "class_names.txt"
BACKGROUND, IGNORE = "_background_", "__ignore__"
# Those that are looked for near the annotations, in this order.
TABLE_FILES = (
    *(NAMES_FILE, "labelmap.txt", "classes.txt", "obj.names", "data.yaml", "dataset.yaml"),
    *("_classes.csv", "class_dict.csv", "classes.csv", "classes.json", "id2label.json"),
    *("label_names.txt", "label_colors.txt", "_darknet.labels", "label_map.txt"),
    *("labelmap.json", "label_map.json", "class_names.json", "classes.names", "labels.txt"),
    *("label_map.pbtxt", "labelmap.pbtxt"),
)
_LONGEST_TEXT = 1_000_000
_NOT_CLASSES = {"background", "unlabelled", "unlabeled", "void", "ignore"}

# What a column or a JSON key may be called, the likeliest first.
_COLUMNS = {
    "name": "name classname class label labelname title category",
    "number": "pixelvalue value id classid labelid index classindex idx number label class",
    "color": "color colour rgb hex colorrgb hexcolor",
    "red": "r red",
    "green": "g green",
    "blue": "b blue",
}
_LISTS = ("classes", "categories", "labels", "names", "id2label", "label_map")

_GAP = r"(?:\s*[,;:=]\s*|\s+)"
_NUMBER, _NAME = r"(?P<number>-?\d{1,9})", r"(?P<name>\S.*?)"
_COLOR = rf"(?P<color>#[\da-fA-F]{{6}}|[\"(\[]*\d{{1,3}}{_GAP}\d{{1,3}}{_GAP}\d{{1,3}}[\")\]]*)"
_LABEL_MAP = re.compile(r"(?P<name>[^:]*):(?P<color>[\d,\s]*)(?::[^:]*){2}")
_ROWS = [
    re.compile(_GAP.join(fields))
    for fields in (
        (_NUMBER, _COLOR, _NAME),
        (_NUMBER, _NAME, _COLOR),
        (_COLOR, _NAME),
        (_NAME, _COLOR),
        (_NUMBER + r"[.)]?", _NAME),
        (_NAME, _NUMBER),
    )
]
_PBTXT_FIELD = re.compile(r"""\b(id|name|display_name)\s*:\s*("[^"\n]*"|'[^'\n]*'|\d+)""")
_LONGEST_ROW = 300

_Row = dict[str, Any]


class ListedClass(NamedTuple):
    """A class as a source lists it."""

    name: str
    color: str | None = None
    coco_id: int | None = None
    number: int | None = None


@dataclass
class ClassTable:
    """Names by number and by colour, as ``0xRRGGBB``. A mere list is numbered by its lines."""

    by_number: dict[int, str]
    by_color: dict[int, str] = field(default_factory=dict)
    is_mere_list: bool = False

    @classmethod
    def of_names(cls, names: list[str]) -> "ClassTable":
        # labelme counts its list from -1.
        return cls(dict(enumerate(names, -1 if names[:1] == [IGNORE] else 0)), is_mere_list=True)

    @property
    def names(self) -> list[str]:
        return [name for _, name in sorted(self.by_number.items()) if name]

    @property
    def classes(self) -> list[ListedClass]:
        """Those that are not background, with their numbers if label images can keep them."""
        colors = {name: f"#{color:06x}" for color, name in self.by_color.items()}
        numbers = {n: at for at, n in sorted(self.by_number.items())[::-1] if n and is_class(n)}
        # An export needs 0 for the background, and a name for every number up to the last.
        are_kept = all(0 < number <= 4 * len(numbers) for number in numbers.values())
        return [
            ListedClass(name, colors.get(name), number=numbers[name] if are_kept else None)
            for name in dict.fromkeys(self.names)
            if name in numbers
        ]


def is_class(name: str) -> bool:
    return name.strip("_").lower() not in _NOT_CLASSES


def one_line(name: str) -> str:
    """A name as a list with a name to a line can hold it."""
    return " ".join(name.splitlines()).strip()


def names_file(classes: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in (BACKGROUND, *classes)).encode()


def read_class_list(path: Path) -> list[str]:
    """The classes of a table, without the background that label images put first."""
    table = read_table(path)
    names = [name for name in table.names if name not in (IGNORE, BACKGROUND)]
    has_background = not table.is_mere_list and names[:1] == ["background"]
    return names[1:] if has_background else names


def read_table(path: Path) -> ClassTable:
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        return read_data_file(path)[0]
    try:
        if suffix == ".json":
            return _table_of(_json_rows(read_json(path)))
        if suffix == ".pbtxt":
            return _table_of(_label_map_rows(_short_text(path)))
        return _text_table([line.strip() for line in _short_text(path).rstrip().splitlines()], path)
    except (ValueError, csv.Error) as error:
        raise FileError(
            f"{path} is no class table that can be understood: {error}. Give a name on each "
            "line, counted from 0, or lines such as '1: kerb' or 'kerb: 128,0,0'."
        ) from None


def read_data_file(path: Path) -> tuple[ClassTable, dict[str, Any]]:
    """The classes of a YOLO data file, and all that it holds."""
    try:
        # Every value stays text, so that a class called "no" does not become False.
        content: Any = yaml.load(_short_text(path), yaml.BaseLoader)
        stated = int(content["nc"]) if "nc" in content else None
        listed = content.get("names") or [""] * min(stated or 0, 2**16)
        pairs = listed.items() if isinstance(listed, dict) else enumerate(listed)
        names = {int(number): name for number, name in pairs}
    except (yaml.YAMLError, RecursionError) as error:
        raise FileError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    except (AttributeError, TypeError, ValueError):
        listed = ""
    if not listed or isinstance(listed, str) or not all(type(n) is str for n in names.values()):
        raise FileError(f"{path}: it needs `names`, a list of class names")
    if "kpt_shape" in content:
        raise FileError(f"{path} describes a pose data set, whose keypoints are no outlines")
    if stated not in (None, len(names)):
        raise FileError(f"{path}: `nc` is {stated}, but `names` lists {len(names)} classes")
    return ClassTable(names), content


def _short_text(path: Path) -> str:
    if len(text := read_text(path)) > _LONGEST_TEXT:
        raise LimitError(f"{path} is past the limit of {_LONGEST_TEXT:,} characters")
    return text


def _text_table(lines: list[str], path: Path) -> ClassTable:
    if lines[:1] in ([BACKGROUND], [IGNORE]):
        return ClassTable.of_names(lines)
    rows = [
        line for line in lines if line.strip(",;") and not re.match(r"#(?![\da-fA-F]{6})", line)
    ]
    if not rows:
        raise ValueError("it is empty")
    if long := [row for row in rows if len(row) > _LONGEST_ROW]:
        raise ValueError(f"{long[0]:.40}… is too long for a row")
    if (headed := _headed_rows(rows)) is not None:
        return _table_of(headed)
    is_label_map = path.name.lower() == "labelmap.txt"
    for pattern in (_LABEL_MAP, *_ROWS):
        matches = {row: pattern.fullmatch(row.rstrip(",;")) for row in rows}
        found = [match.groupdict() for match in matches.values() if match]
        if 2 * len(found) <= len(matches) or not _is_table(found, rows):
            continue
        if odd := [row for row, match in matches.items() if not match]:
            raise ValueError(f"{odd[0]!r} lacks the number or the colour of the other lines")
        return _table_of(found)
    is_csv = path.suffix.lower() in (".csv", ".tsv")
    if odd := [
        row for row in rows if re.search(r"[{}\t]" + "|[,;]" * is_csv + "|:" * is_label_map, row)
    ]:
        raise ValueError(f"{odd[0]!r} is more than a name")
    if is_csv and (heading := _fields({rows[0]: ""})):
        return _table_of([dict.fromkeys(heading, row) for row in rows[1:]])
    return ClassTable.of_names(rows if is_label_map else lines)


def _is_table(found: list[_Row], rows: list[str]) -> bool:
    """Names such as ``type 1`` and ``20 euro`` only look like the rows of a table."""
    if "color" in found[0] or re.search(r"[,;:=\t]", rows[-1]):
        return True
    numbers = sorted(int(row["number"]) for row in found)
    if len(found) == 1 or min(len({row["name"] for row in found}), len(set(numbers))) < len(found):
        return len(rows) == 1 and numbers[0] in (0, 1) and rows[0][0].isdigit()
    if numbers[0] > 1 and rows[-1][0].isdigit():
        raise ValueError(f"the number in {rows[-1]!r} may be the class's or part of its name")
    return numbers[0] <= 1 if rows[-1][0].isdigit() else numbers[-1] <= len(numbers)


def _headed_rows(lines: list[str]) -> list[_Row] | None:
    """The rows below a line that names the columns, if there is one."""
    for place, line in enumerate(lines[:5]):
        for delimiter in "\t;, ":
            rows = csv.reader(lines[place:], delimiter=delimiter, skipinitialspace=True)
            header = next(rows)
            if len(_fields(dict.fromkeys(header, ""))) < 2:
                continue
            if delimiter == " " and len(header) == 2:
                rows = (row.split(None, 1) for row in lines[place + 1 :])  # type: ignore[assignment]
            if delimiter in line:
                return [_fields(dict(zip(header, row, strict=False))) for row in rows]
    return None


def _fields(row: _Row) -> _Row:
    """A row's name, number and colour, whatever it calls them."""
    cells = {re.sub(r"[\W_]", "", key.lower()): value for key, value in row.items()}
    found = {}
    for kind, keys in _COLUMNS.items():
        if key := next((key for key in keys.split() if key in cells), None):
            found[kind] = cells.pop(key)
    if {"red", "green", "blue"} <= found.keys():
        found["color"] = [found["red"], found["green"], found["blue"]]
    return {kind: found[kind] for kind in ("name", "number", "color") if kind in found}


def _label_map_rows(text: str) -> list[_Row]:
    """The items of a TensorFlow label map, whose ``name`` may be a mere code."""
    fields = (dict(_PBTXT_FIELD.findall(item)) for item in re.findall(r"\{([^{}]*)\}", text))
    return [
        {
            "name": each.get("display_name", each.get("name", "")).strip("'"),
            "number": each.get("id"),
        }
        for each in fields
    ]


def _json_rows(content: Any) -> list[_Row]:
    if isinstance(content, dict):
        inner = (content[key] for key in _LISTS if isinstance(content.get(key), list | dict))
        content = next(inner, content)
    if isinstance(content, list):
        return [_fields(each) if isinstance(each, dict) else {"name": each} for each in content]
    if not isinstance(content, dict):
        raise ValueError("it is neither a list nor a mapping")
    return [_json_row(key, value) for key, value in content.items()]


def _json_row(key: str, value: Any) -> _Row:
    of_key = (
        "number" if re.fullmatch(_NUMBER, key) else "color" if re.fullmatch(_COLOR, key) else ""
    )
    if isinstance(value, dict):
        return {of_key or "name": key} | _fields(value)
    if of_key and isinstance(value, str):
        return {of_key: key, "name": value}
    return {"name": key, "number" if re.fullmatch(_NUMBER, str(value)) else "color": value}


def _table_of(rows: list[_Row]) -> ClassTable:
    if not rows or not all(isinstance(row.get("name"), str) for row in rows):
        raise ValueError("each row needs a name")
    names = [row["name"].strip().strip('"') for row in rows]
    if all(row.keys() == {"name"} for row in rows):
        return ClassTable.of_names(names)
    table = ClassTable({})
    is_numbered = any("number" in row for row in rows)
    for place, (name, row) in enumerate(zip(names, rows, strict=True)):
        number = str(row.get("number")).strip() if is_numbered else str(place)
        if not re.fullmatch(r"-?\d{1,9}(\.\d*)?([eE]\+?0?\d)?", number) or float(number) % 1:
            raise ValueError(f"the number of {name!r} is {number[:40]!r}, not a whole number")
        keys = [(table.by_number, int(float(number)))]
        keys += [(table.by_color, _color(row["color"]))] if row.get("color") else []
        for by_key, key in keys:
            earlier = by_key.setdefault(key, name)
            if earlier != name and not (is_numbered and by_key is table.by_color):
                raise ValueError(f"{earlier!r} and {name!r} have the same number or colour")
    return table


def _color(given: Any) -> int:
    text = str(given).strip()
    try:
        is_hex = re.fullmatch(r"#?[\da-fA-F]{6}", text)
        channels = [int(each) for each in re.findall(r"-?[\d.]+", text)] if not is_hex else []
        return int(as_color(channels or "#" + text.lstrip("#"))[1:], 16)
    except (SceneError, ValueError):
        raise ValueError(f"{text:.40} is not a colour such as 128,0,0") from None
