"""Names, colours and attributes, checked on the way in so that every scene can be saved."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import ImageColor

from scenetree._support.errors import LimitError, SceneError
from scenetree._support.limits import MAX_LEVELS

# Okabe and Ito's seven, and five that stay apart from them for colour-blind readers too.
PALETTE = (
    "#e69f00", "#56b4e9", "#009e73", "#f0e442", "#cc79a7", "#0072b2",
    "#d55e00", "#883366", "#44eeff", "#aa0000", "#bbddaa", "#446644",
)  # fmt: skip

Color = str | Sequence[int]
_STORED_COLOR = re.compile("#[0-9a-f]{6}")


def default_color(id: int) -> str:
    return PALETTE[(id - 1) % len(PALETTE)]


def as_name(name: str) -> str:
    if not isinstance(name, str):
        raise SceneError(f"A region's name is text, not {type(name).__name__}.")
    try:
        return name.encode().decode()
    except UnicodeEncodeError:
        raise SceneError(f"The name {name!a} is not valid Unicode.") from None


def as_color(color: Color) -> str:
    """``#rrggbb`` for a CSS colour, or for red, green and blue from 0 to 255."""
    if type(color) is str and _STORED_COLOR.fullmatch(color):
        return color
    try:
        return "#" + bytes(_channels(color)).hex()
    except (TypeError, ValueError):
        raise SceneError(
            f"{color!r} is not a colour. Use a name, '#rrggbb', or three integers up to 255."
        ) from None


def _channels(color: Color) -> list[int]:
    red, green, blue, *_ = ImageColor.getrgb(color) if isinstance(color, str) else color
    return [red, green, blue]


def as_attributes(attributes: Mapping[str, Any] | None) -> dict[str, Any]:
    """A private copy, in the form that it will have after saving and loading."""
    if attributes is None:
        return {}
    try:
        copy = json.loads(_as_json(dict(attributes)).encode())
    except (TypeError, ValueError, RecursionError) as error:
        raise SceneError(f"Attributes must be a mapping that JSON can hold: {error}") from None
    check_nesting(copy)
    return copy


def check_nesting(attributes: dict[str, Any]) -> None:
    """Refuse attributes that are nested too deeply to be copied."""
    level: list[Any] = [attributes]
    for _ in range(MAX_LEVELS):
        inner = (v for each in level for v in (each.values() if isinstance(each, dict) else each))
        if not (level := [value for value in inner if isinstance(value, dict | list)]):
            return
    raise LimitError(f"Attributes nest at most {MAX_LEVELS} levels deep.")


def _plain(value: object) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is not a number, text, list or mapping")


_as_json = json.JSONEncoder(allow_nan=False, ensure_ascii=False, default=_plain).encode
