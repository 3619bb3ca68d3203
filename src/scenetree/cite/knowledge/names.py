"""Names of concepts, and descriptions such as ``tree > oak`` or ``car @ front`` that chain them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from scenetree.scene import SceneError

UNKNOWN_NAME = "unknown"
REST_NAME = "(rest)"
"""The part that stands for whatever of a whole its named parts leave uncovered."""

_SIGN = re.compile(r"(?<=\s)([>@])\s+")


def parse(description: str) -> list[tuple[str, str]]:
    """Each name with the sign before it. Only a sign with space on both sides counts.

    Examples
    --------
    >>> parse("vehicle > car @ front"), parse("a->b@c")
    ([('', 'vehicle'), ('>', 'car'), ('@', 'front')], [('', 'a->b@c')])
    """
    pieces = ["", *_SIGN.split(description.strip())]
    pairs = zip(pieces[::2], pieces[1::2], strict=True)
    return [(sign, name.strip() or sign) for sign, name in pairs]


def is_description(name: str) -> bool:
    """Whether it names a type or view too."""
    return len(parse(name)) > 1


def spelled(steps: Iterable[tuple[str, str]]) -> str:
    """The description that :func:`parse` reads as these signs and names."""
    return " ".join(f"{sign} {name}" for sign, name in steps).strip()


def respelled(description: str, old: str, new: str) -> str:
    """A description with one of its names replaced, if it has that name.

    Examples
    --------
    >>> respelled("tree > Oak", "oak", "elm"), respelled("tree >  ash", "oak", "elm")
    ('tree > elm', 'tree >  ash')
    """
    if folded(old) not in terms(description):
        return description
    return spelled((sign, new if same(name, old) else name) for sign, name in parse(description))


def terms(description: str) -> set[str]:
    """All the names in a description, folded."""
    return {folded(name) for _, name in parse(description)}


def without_types(description: str) -> str:
    """``car @ front`` for ``vehicle > car @ front``."""
    label = ""
    for sign, name in parse(description):
        label = f"{label} @ {name}" if sign == "@" else name
    return label


@lru_cache(maxsize=2**16)
def folded(name: str) -> str:
    """Names are compared without regard to letter case or how accents are composed."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def same(name: str, other: str) -> bool:
    return folded(name) == folded(other)


def is_nameless(name: str) -> bool:
    return folded(name) in ("", UNKNOWN_NAME)


def check_name(name: str) -> str:
    if not isinstance(name, str) or is_nameless(name):
        raise SceneError(f"{name!r} will not do as the name of a concept.")
    return name.strip()
