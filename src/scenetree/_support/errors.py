"""The refusals that scenetree raises."""

import re

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def printable(text: str) -> str:
    """Text from a file, with line breaks and a terminal's control codes spelled out."""
    return _UNPRINTABLE.sub(lambda code: ascii(code[0])[1:-1], text)


class SceneError(Exception):
    """Base of every refusal. The message is written for the person annotating."""


class ContainmentError(SceneError):
    """An edit would leave a part reaching outside its whole."""


class LimitError(SceneError):
    """An image or a scene is past a stated limit."""


class FileError(SceneError):
    """A file cannot be read or written. The message names it."""


class SceneWarning(UserWarning):
    """An edit had a side effect, such as dropping a virtual link."""
