"""A folder's one list of classes, and the files that it is kept in."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace
from natsort import natsorted

from scenetree._support.files import (
    HIDDEN_FOLDER,
    file_stamp,
    folder_lock,
    make_folder,
    write_atomically,
)
from scenetree.formats.reading.parsing import read_json, read_text
from scenetree.scene import FileError, SceneError
from scenetree.scene.values import as_color
from scenetree.storage.class_list import MAX_NUMBER, Class, ClassList, as_class, spare_colors

CLASSES_FILE = "scenetree-classes.json"
LABELS_FILE = "labels.txt"
VERSION = 1
_LOCK = "classes.lock"
_NUMBERS_FILE = "class_numbers.json"
_COLORS_FILE = f"{HIDDEN_FOLDER}/colors.json"
# labelme's lists begin with these.
_NOT_CLASSES = ("__ignore__", "_background_")


class Vocabulary:
    """The classes of a folder. Every change is saved at once, and shows in every editor.

    Get it as ``data.vocabulary`` or ``editor.vocabulary``. It holds the classes of
    ``scenetree-classes.json``, then those of ``labels.txt``. `Dataset.rename` renames and merges.

    Examples
    --------
    >>> vocabulary = st.Dataset("photos").vocabulary
    >>> window = vocabulary.add("window", color="skyblue", key="1", wholes=["facade"])
    >>> vocabulary["window"].color
    '#87ceeb'
    """

    def __init__(self, _place: Path | Callable[[], Path] | None = None) -> None:
        # Without a folder, as for a scene in memory, the classes last as long as this object.
        self._place = _place
        self._read: tuple[object, ClassList] = (None, ClassList())
        self._colors: dict[str, str] = {}

    @property
    def _folder(self) -> Path | None:
        return self._place() if callable(self._place) else self._place

    def __iter__(self) -> Iterator[Class]:
        return iter(self.completed().classes)

    def __len__(self) -> int:
        return len(self.listed().classes)

    def __contains__(self, name: object) -> bool:
        return name in self.listed().by_name

    def __getitem__(self, name: str) -> Class:
        _check_listed(self.listed(), name)
        return self.completed().by_name[name]

    def __repr__(self) -> str:
        names = [each.name for each in self.listed().classes]
        shown = ", ".join(names[:20]) + ", …" * (len(names) > 20)
        return f"<Vocabulary{', closed' * self.closed}: {shown or 'no classes'}>"

    @property
    def closed(self) -> bool:
        """Whether the editor refuses names that are not listed, and `check` reports them."""
        return self.listed().closed

    @closed.setter
    def closed(self, closed: bool) -> None:
        self.change(lambda classes: replace(classes, closed=bool(closed)))

    @property
    def every_pixel(self) -> bool:
        """Whether every pixel is to be labelled. A stroke then takes its pixels from siblings."""
        return self.listed().every_pixel

    @every_pixel.setter
    def every_pixel(self, every_pixel: bool) -> None:
        self.change(lambda classes: replace(classes, every_pixel=bool(every_pixel)))

    def add(self, name: str, **fields: Any) -> Class:
        """List a class, or change a listed one. The keywords are the attributes of `Class`."""
        name = as_class({"name": name}).name

        def with_class(classes: ClassList) -> ClassList:
            old = classes.by_name.get(name) or Class(name)
            return classes.having([as_class(asdict(old) | fields)])

        self.change(with_class)
        self.colors()
        return self[name]

    def remove(self, name: str) -> None:
        """Take a class off the list. Its regions stay, and no other class gets its number."""
        self.change(lambda classes: _check_listed(classes, name).without(name))

    def colors(self, names: Iterable[str] = (), *, keep: bool = True) -> dict[str, str]:
        """The colour of every listed class, and of these names.

        With ``keep``, a name that had none is given its colour for good, so all pictures agree.

        :meta private:
        """
        listed = self.listed().classes
        chosen = {each.name: each.color for each in listed if each.color}
        wanted = [each.name for each in listed] + natsorted(filter(str.strip, set(names)))
        given = self._given_colors()
        if new := [name for name in wanted if name not in chosen and name not in given]:
            given = given | dict(zip(dict.fromkeys(new), self.spare_colors(), strict=False))
            if keep:
                self._keep_colors(given)
        order = [*wanted[: len(listed)], *given.keys()]
        known, asked = given | chosen, set(wanted)
        return {name: known[name] for name in order if name in asked}

    def spare_colors(self) -> Iterator[str]:
        """The colours that the next new names get.

        :meta private:
        """
        chosen = (each.color for each in self.listed().classes)
        return spare_colors([*chosen, *self._given_colors().values()])

    def listed(self) -> ClassList:
        """The list as it is kept.

        :meta private:
        """
        if folder := self._folder:
            stamps = [file_stamp(folder / n) for n in (CLASSES_FILE, _NUMBERS_FILE, LABELS_FILE)]
            if stamps != self._read[0]:
                self._read = stamps, _read_classes(folder).including(self.presets)
        return self._read[1]

    def completed(self, in_use: Iterable[str] = ()) -> ClassList:
        """The list with these names too, and with a number and a colour for every class.

        :meta private:
        """
        classes = self.listed().including(natsorted(set(in_use))).numbered()
        colors = self.colors(classes.by_name, keep=False)
        return classes.having(replace(each, color=colors[each.name]) for each in classes.classes)

    def fix_numbers(self, names: Iterable[str]) -> ClassList:
        """:meth:`completed`, and kept so. An export calls it.

        :meta private:
        """
        self.change(lambda _: self.completed(names))
        return self.completed()

    def take_in(self, imported: Iterable[Class]) -> None:
        """List a source's classes, in its order. What the folder has already chosen stays.

        :meta private:
        """

        def with_imported(classes: ClassList) -> ClassList:
            known, taken_in = classes.by_name, dict[str, Class]()
            ids = {each.coco_id for each in classes.classes}
            numbers = {*classes.unused.values(), *(each.number for each in classes.classes)}
            for theirs in (replace(each, name=each.name.strip()) for each in imported):
                ours = taken_in.get(theirs.name) or known.get(theirs.name)
                if ours is None:
                    is_free = (
                        theirs.number not in numbers and 0 < (theirs.number or 0) <= MAX_NUMBER
                    )
                    number = theirs.number if is_free else None
                    ours = replace(theirs, number=number, key=None, coco_id=None)
                    numbers.add(number)
                if ours.coco_id is None and theirs.coco_id not in ids:
                    ours = replace(ours, coco_id=theirs.coco_id)
                    ids.add(theirs.coco_id)
                taken_in[ours.name] = replace(ours, color=ours.color or theirs.color)
            return classes.having(c for c in taken_in.values() if c.name).numbered()

        self.change(with_imported)

    def follow(self, names: Mapping[str, str]) -> None:
        """Follow the renaming of each name to another. Doing so twice changes nothing more.

        :meta private:
        """
        given = self._given_colors()
        # The order is that of the editor's rows and digits, so a new name comes beside the old.
        colors: dict[str, str] = {}
        for name, color in given.items():
            if (new := names.get(name, name)) not in given:
                colors.setdefault(new, color)
            colors[name] = color
        if colors != given:
            self._keep_colors(colors)
        if presets := self.presets:
            self.presets = filter(_is_one_line, (names.get(name, name) for name in presets))
        self.change(lambda _: self._stored().renamed(names).including(self.presets))

    def change(self, edit: Callable[[ClassList], ClassList]) -> None:
        """Change the list as it is on disk now, so that nobody else's change is lost.

        :meta private:
        """
        if self._folder is None:
            self._read = None, edit(self.listed()).check()
            return
        path = self._folder / CLASSES_FILE
        try:
            with folder_lock(self._folder, _LOCK):
                after = edit(before := self.listed()).check()
                if after != before:
                    write_atomically(path, _encode(after))
                    (self._folder / _NUMBERS_FILE).unlink(missing_ok=True)
                    self.presets = [name for name in self.presets if name in after.by_name]
                    self._read = None, after
        except OSError as error:
            raise FileError(f"Cannot save the classes in {path}: {error}.") from error

    @property
    def presets(self) -> list[str]:
        """The names in ``labels.txt``.

        :meta private:
        """
        return [name for name in self._label_lines() if name and name not in _NOT_CLASSES]

    @presets.setter
    def presets(self, labels: Iterable[str]) -> None:
        if isinstance(labels, str):
            raise SceneError(f"Preset labels are a list of names, such as [{labels!r}].")
        names = list(dict.fromkeys(as_class({"name": label}).name for label in labels))
        if odd := [name for name in names if not _is_one_line(name)]:
            raise SceneError(f"A preset label is one line of text; {odd[0]!r} is not.")
        if self._folder is not None and names != self.presets:
            lines = [n for n in self._label_lines() if n in _NOT_CLASSES and n not in names] + names
            make_folder(self._folder)
            write_atomically(self._folder / LABELS_FILE, "".join(f"{n}\n" for n in lines).encode())

    def _label_lines(self) -> list[str]:
        if self._folder is None or not (path := self._folder / LABELS_FILE).is_file():
            return []
        return list(dict.fromkeys(map(str.strip, read_text(path).splitlines())))

    def _stored(self) -> ClassList:
        return _read_classes(self._folder) if self._folder else self.listed()

    def _given_colors(self) -> dict[str, str]:
        """The colours of names that have none in the list, in the order of their first use."""
        if self._folder is not None:
            with suppress(OSError, SceneError):
                given = read_json(self._folder / _COLORS_FILE, dict[str, str])
                return self._colors | {name: as_color(color) for name, color in given.items()}
        return self._colors

    def _keep_colors(self, colors: dict[str, str]) -> None:
        self._colors = colors
        if self._folder is not None:
            with suppress(OSError), folder_lock(self._folder, _LOCK):
                write_atomically(self._folder / _COLORS_FILE, msgspec.json.encode(colors))


def _is_one_line(name: str) -> bool:
    return len(name.splitlines()) == 1


def _check_listed(classes: ClassList, name: str) -> ClassList:
    if name not in classes.by_name:
        raise SceneError(f"No class called {name!r} is listed.")
    return classes


def _read_classes(folder: Path) -> ClassList:
    path = folder / CLASSES_FILE
    if not path.exists() and not (path := folder / _NUMBERS_FILE).exists():
        return ClassList()
    content = read_json(path, dict[str, Any])
    if (version := content.pop("version", VERSION)) != VERSION:
        raise FileError(f"{path} has version {version!r}: upgrade scenetree to use it.")
    try:
        if path.name == _NUMBERS_FILE:
            names = msgspec.convert(content.get("classes"), list[str])
            numbered = {name.strip(): n for n, name in reversed(list(enumerate(names, 1)))}
            classes = [Class(name, n) for name, n in numbered.items() if name]
            return ClassList(classes=tuple(sorted(classes, key=lambda each: each.number or 0)))
        entries = msgspec.convert(content.pop("classes", []), list[str | dict[str, Any]])
        listed = (
            as_class({"name": ""} | e if isinstance(e, dict) else {"name": e}) for e in entries
        )
        return replace(msgspec.convert(content, ClassList), classes=tuple(listed)).check()
    except (msgspec.ValidationError, SceneError) as error:
        raise FileError(f"{path}: {error}") from None


def _encode(classes: ClassList) -> bytes:
    """JSON with one class on each line, for people to edit."""

    def line(value: object) -> str:
        return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()

    fields = {name: line(value) for name, value in ({"version": VERSION} | asdict(classes)).items()}
    fields["classes"] = "[\n" + ",\n".join(f"    {line(c)}" for c in classes.classes) + "\n  ]"
    return ("{\n" + ",\n".join(f'  "{k}": {v}' for k, v in fields.items()) + "\n}\n").encode()
