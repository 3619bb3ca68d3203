"""Classes as plain values, and the rules that a list of them keeps."""

import colorsys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from scenetree.scene import SceneError
from scenetree.scene.values import PALETTE, as_color, as_name

MAX_NUMBER = 65_535
_GOLDEN_TURN = 0.381966


class Class(
    msgspec.Struct,
    frozen=True,
    omit_defaults=True,
    forbid_unknown_fields=True,
    repr_omit_defaults=True,
):
    """A kind of region. Regions belong to the class of their name.

    Attributes
    ----------
    name : str
    number : int
        Its value in label images, from 1; YOLO's is one less. It is fixed by the first import or
        export.
    color : str
        ``#rrggbb``.
    key : str
        The letter or digit that makes it the editor's current class.
    wholes : tuple of str
        The classes that it may be part of. With none, it may lie anywhere.
    counted : bool
        Whether each gesture makes a new instance (windows), or adds to one region (sky).
    attributes : dict
        For each attribute, the choices that the editor offers. With none, any text will do.
    coco_id : int
        The category id that a COCO file gave it, which COCO exports keep.
    """

    name: str
    number: int | None = None
    color: str | None = None
    key: str | None = None
    wholes: tuple[str, ...] = ()
    counted: bool = True
    attributes: dict[str, tuple[str | bool | int | float, ...]] = {}
    coco_id: int | None = None


def as_class(fields: Mapping[str, Any]) -> Class:
    """A class from a caller's or a file's values, in the form in which it is kept."""
    fields = dict(fields)
    name = fields["name"] = as_name(fields["name"]).strip()
    if not name:
        raise SceneError("A class needs a name.")
    if fields.get("color") is not None:
        fields["color"] = as_color(fields["color"])
    if isinstance(fields.get("wholes"), str):
        fields["wholes"] = [fields["wholes"]]
    if isinstance(key := fields.get("key"), str | int):
        key = fields["key"] = str(key).strip().lower() or None
        if key and not (len(key) == 1 and key.isalnum()):
            raise SceneError(f"The key of {name!r} is one letter or digit, not {key!r}.")
    try:
        made = msgspec.convert(fields, Class)
    except msgspec.ValidationError as error:
        raise SceneError(f"The class {name!r}: {error}") from None
    if made.number is not None and not 1 <= made.number <= MAX_NUMBER:
        raise SceneError(f"The number of {name!r} is from 1 to {MAX_NUMBER:,}, not {made.number}.")
    return made


class ClassList(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """``unused`` keeps the numbers of classes that are gone, so that no other class gets them."""

    closed: bool = False
    every_pixel: bool = False
    classes: tuple[Class, ...] = ()
    unused: dict[str, int] = {}

    def check(self) -> Self:
        for field in ("name", "number", "key", "coco_id"):
            uses = Counter(getattr(each, field) for each in self.classes)
            if twice := [value for value, n in uses.items() if n > 1 and value is not None]:
                one, other, *_ = (c.name for c in self.classes if getattr(c, field) == twice[0])
                raise SceneError(
                    f"{one!r} is listed twice."
                    if field == "name"
                    else f"{one!r} and {other!r} cannot share the {field} {twice[0]!r}."
                )
        if not all(1 <= number <= MAX_NUMBER for number in self.unused.values()):
            raise SceneError(f"An unused number is from 1 to {MAX_NUMBER:,}.")
        return self

    @property
    def by_name(self) -> dict[str, Class]:
        return {each.name: each for each in self.classes}

    def having(self, classes: Iterable[Class]) -> Self:
        """With these in place of the classes of their names, or else after all the others."""
        return replace(self, classes=tuple((self.by_name | {c.name: c for c in classes}).values()))

    def including(self, names: Iterable[str]) -> Self:
        known = self.by_name
        return self.having(Class(n) for n in map(str.strip, names) if n and n not in known)

    def without(self, name: str) -> Self:
        unused = dict(self.unused)
        if number := self.by_name[name].number:
            # An earlier class of that name may have left a number too.
            if (earlier := unused.get(name, number)) != number:
                unused[f"unused {earlier}"] = earlier
            unused[name] = number
        classes = tuple(each for each in self.classes if each.name != name)
        return replace(self, classes=classes, unused=unused)

    def numbered(self) -> Self:
        """With a number for every class: the one that it once had, or else the next."""
        taken = {each.number for each in self.classes if each.number}
        unused = {name: number for name, number in self.unused.items() if number not in taken}
        following = count(max([0, *taken, *unused.values()]) + 1)
        classes = tuple(
            replace(each, number=each.number or unused.pop(each.name, 0) or next(following))
            for each in self.classes
        )
        return replace(self, classes=classes, unused=unused)

    def names_by_number(self) -> list[str]:
        """The name of each number from 1, with a stand-in where no class has it."""
        whole = self.numbered()
        live = whole.by_name
        names = {
            n: f"{name} (unused)" if name in live else name for name, n in whole.unused.items()
        }
        names |= {each.number or 0: each.name for each in whole.classes}
        return [names.get(n, f"unused {n}") for n in range(1, max(names, default=0) + 1)]

    def renamed(self, names: Mapping[str, str]) -> Self:
        """A new name takes over the class with the lowest number. The others merge into it."""
        result = self
        for each in sorted(self.classes, key=lambda each: each.number or MAX_NUMBER):
            if (new := names.get(each.name, each.name)) == each.name:
                continue
            if new in result.by_name or not new:
                result = result.without(each.name)
            else:
                classes = (replace(c, name=new) if c is each else c for c in result.classes)
                result = replace(result, classes=tuple(classes))
        classes = (
            replace(each, wholes=tuple(dict.fromkeys(names.get(w, w) for w in each.wholes)))
            for each in result.classes
        )
        return replace(result, classes=tuple(classes))


def spare_colors(taken: Iterable[str | None]) -> Iterator[str]:
    """Colours that are not taken: the palette's, then hues that fall between the earlier ones."""
    hues = (
        colorsys.hls_to_rgb(turn * _GOLDEN_TURN % 1, (0.5, 0.7, 0.38)[turn % 3], 0.75)
        for turn in count()
    )
    more = (as_color([round(255 * channel) for channel in hue]) for hue in hues)
    used = set(taken)
    # Far past what the eye tells apart, the hues come round again.
    return (c for turn, c in enumerate(chain(PALETTE, more)) if c not in used or turn > 1000)
