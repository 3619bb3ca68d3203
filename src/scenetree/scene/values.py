"""Names, colours and attributes, checked on the way in so that every scene can be saved."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import ImageColor

from scenetree.scene.errors import SceneError

# From the schemes of Okabe and Ito and of Paul Tol, made for colour-blind readers.
PALETTE = (
    "#e69f00", "#56b4e9", "#009e73", "#f0e442", "#cc79a7", "#0072b2",
    "#d55e00", "#99ddff", "#aa4499", "#bbcc33", "#ee8866", "#44bb99",
)  # fmt: skip

Color = str | Sequence[int]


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
        text = json.dumps(dict(attributes), allow_nan=False, ensure_ascii=False, default=_plain)
        return json.loads(text.encode())
    except (TypeError, ValueError, RecursionError) as error:
        raise SceneError(f"Attributes must be a mapping that JSON can hold: {error}") from None


def _plain(value: object) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is not a number, text, list or mapping")
