"""How a folder's pictures are shown, to people and to the networks alike."""

import os
import re
from pathlib import Path

import msgspec

from scenetree._support.errors import FileError, SceneError
from scenetree._support.files import HIDDEN_FOLDER, hidden_folder, write_atomically

DISPLAY_FILE = Path(HIDDEN_FOLDER, "display.json")


class Display(msgspec.Struct, frozen=True):
    """Brightness, contrast and a choice of channels. ``Display()`` changes nothing.

    Parameters
    ----------
    brightness : float
        From -1 to 1. It moves the middle tones, and leaves black and white where they are.
    contrast : float
        From -1 to 1: differences from middle grey are made from 4 times less to 4 times greater.
    colors : sequence of str or None
        For each channel, the colour that it adds as ``"#rrggbb"``, or None to hide it. Pictures
        with another number of channels keep their own colours.

    Examples
    --------
    >>> Display(colors=[None, "#FF0000"])
    Display(brightness=0.0, contrast=0.0, colors=(None, '#ff0000'))
    """

    brightness: float = 0.0
    contrast: float = 0.0
    colors: tuple[str | None, ...] = ()

    def __post_init__(self) -> None:
        for name in ("brightness", "contrast"):
            if not -1 <= (value := getattr(self, name)) <= 1:
                raise SceneError(f"The {name} goes from -1 to 1, and cannot be {value}.")
            msgspec.structs.force_setattr(self, name, float(value))
        for color in self.colors:
            if color is not None and not re.fullmatch("#[0-9a-fA-F]{6}", str(color)):
                raise SceneError(f"A channel's colour is like '#00ff00', or None; not {color!r}.")
        if self.colors and not any(self.colors):
            raise SceneError("At least one channel must be shown.")
        colors = tuple(color and color.lower() for color in self.colors)
        msgspec.structs.force_setattr(self, "colors", colors)


def display_near(path: Path) -> Display:
    """The settings of the nearest folder, at or above ``path``, that has any."""
    folder = display_folder(path)
    if folder is None:
        return Display()
    file = folder / DISPLAY_FILE
    try:
        return msgspec.json.decode(file.read_bytes().decode("utf-8-sig"), type=Display)
    except (OSError, ValueError, RecursionError, msgspec.MsgspecError, SceneError) as error:
        raise FileError(
            f"Cannot read the display settings in {file} ({error}). Delete it to reset them."
        ) from error


def display_folder(path: Path) -> Path | None:
    """The folder whose settings apply at ``path``."""
    path = Path(os.path.abspath(path))  # noqa: PTH100, as a linked photo belongs where its link is
    return next((at for at in (path, *path.parents) if os.access(at / DISPLAY_FILE, os.F_OK)), None)


def save_display(folder: Path, display: Display) -> None:
    """Keep settings for a folder and its subfolders."""
    file = folder / DISPLAY_FILE
    try:
        hidden_folder(folder)
        write_atomically(file, msgspec.json.encode(display))
    except OSError as error:
        raise FileError(f"Cannot keep the display settings in {file}: {error.strerror}.") from error
