"""Train, validation and test: the names that data sets give them, and the seeded split."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from numbers import Real

from scenetree._support.errors import SceneError

_SPLIT = re.compile(r"(train(?:ing)?|val(?:id(?:ation)?)?|test(?:ing)?)(?:annot|set|\d{4})?")
_FILLER = re.compile(
    r"|\d{4}|v\d|set|data(set)?|split|dev(\d{4})?|im(age|g)s?|masks?|labels?|annotations?|gt"
    r"|instances?|panoptic|stuff|coco|lvis"
)


def split_named(name: str) -> str | None:
    """The split that a folder or a file is named after, such as ``valid`` or ``test_masks``."""
    split, others = split_in(name)
    return None if others else split


@lru_cache(1024)
def split_in(name: str) -> tuple[str | None, tuple[str, ...]]:
    """The one split that a name such as ``cars_val`` mentions, and its other telling words."""
    words = [word for word in re.split(r"[-_. ]", name.lower()) if not _FILLER.fullmatch(word)]
    found = list(filter(_SPLIT.fullmatch, words))
    if len(found) != 1:
        return None, ()
    words.remove(found[0])
    return next(s for s in ("train", "val", "test") if found[0].startswith(s)), tuple(words)


def subsets_of(stated: Mapping[str, str | None], val: float, seed: int) -> dict[str, str]:
    """The subset of each image, given the split that it has, if any. All are "" if there is none.

    Validation and test images stay what they are. `val` is a share of the images that have no
    split, and of the training images too if nothing is set aside for validation yet.
    """
    by_folder = {name: split_named(name.partition("/")[0]) for name in stated if "/" in name}
    if len(set(by_folder.values()) - {None}) < 2:
        by_folder = {}
    kept = {name: each for name in stated if (each := stated[name] or by_folder.get(name))}
    if not val:
        return dict.fromkeys(stated, "train" if kept else "") | kept
    if "val" not in kept.values():
        kept = {name: each for name, each in kept.items() if each == "test"}
    free = [name for name in stated if name not in kept]
    if "val" in kept.values() and len(free) < 2:
        check_share(val)
        return dict.fromkeys(free, "train") | kept
    if kept and len(free) < 2:
        raise SceneError("A split needs at least two images besides those set aside for testing.")
    return split(free, val, seed) | kept


def split(names: Sequence[str], val: float, seed: int = 0) -> dict[str, str]:
    """Give each name the subset "train" or "val", neither of them empty.

    Names are ranked by a hash of the seed and the name, so their order does not matter, and
    adding an image moves at most one other.
    """
    check_share(val)
    ranked = sorted(
        set(names), key=lambda name: hashlib.sha256(f"{seed} {name!a}".encode()).digest()
    )
    if len(ranked) < 2:
        raise SceneError("A split needs at least two images.")
    count = min(max(round(val * len(ranked)), 1), len(ranked) - 1)
    return dict.fromkeys(ranked[:count], "val") | dict.fromkeys(ranked[count:], "train")


def check_share(val: float) -> None:
    if not (isinstance(val, Real) and 0 < val < 1):
        raise SceneError(f"val, the share to validate on, is between 0 and 1, not {val!r}.")
