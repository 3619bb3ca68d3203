"""COCO's compressed text form of run lengths.

pycocotools decodes this only to an image-size array, which costs regions × image.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from scenetree._support.errors import SceneError

_FIRST_CHARACTER = 48
_MORE = 0x20
_NEGATIVE = 0x10
_MOST_DIGITS = 7
# The least magnitude that needs two digits, three, and so on.
_DIGIT_LIMITS = _NEGATIVE << 5 * np.arange(_MOST_DIGITS)
_NOT_COUNTS = "The mask's counts are not COCO run-length text."


def encode_counts(counts: np.ndarray) -> str:
    """Write run lengths as five-bit digits; from the fourth on, as a change from two before."""
    values = counts.astype(np.int64)
    values[3:] -= counts[1:-2]
    lengths = _DIGIT_LIMITS.searchsorted(values ^ values >> 63, "right") + 1
    ends = lengths.cumsum()
    places = np.arange(ends[-1]) - (ends - lengths).repeat(lengths)
    digits = (values.repeat(lengths) >> 5 * places & 0x1F) + (_MORE + _FIRST_CHARACTER)
    digits[ends - 1] -= _MORE
    return digits.astype(np.uint8).tobytes().decode()


def decode_counts(text: str | bytes) -> np.ndarray:
    """The run lengths that :func:`encode_counts` wrote."""
    values, _ = _numbers(text.encode(errors="replace") if isinstance(text, str) else text)
    values[1::2] = values[1::2].cumsum()
    values[2::2] = values[2::2].cumsum()
    return values


def decode_together(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The run lengths of several masks in one array, and where those of each begin."""
    if not all(text and ord(text[-1]) < _FIRST_CHARACTER + _MORE for text in texts):
        raise SceneError(_NOT_COUNTS)
    values, leading = _numbers("".join(texts).encode("ascii", "replace"))
    firsts = np.array([0, *accumulate(map(len, texts[:-1]))])
    firsts -= leading.searchsorted(firsts)
    first_runs, values[firsts] = values[firsts], 0
    for parity in (0, 1):
        # Each mask's sums start afresh, since its first term takes back those before it.
        terms, heads = values[parity::2], np.unique((firsts + 1 - parity) // 2)
        if len(heads := heads[heads < len(terms)]):
            terms[heads[1:]] -= np.add.reduceat(terms, heads)[:-1]
            terms.cumsum(out=terms)
    values[firsts] = first_runs
    return values, firsts


def _numbers(text: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The numbers as they are written, and the places of the digits that end none of them."""
    digits = np.frombuffer(text, np.uint8) - np.uint8(_FIRST_CHARACTER)
    if not len(digits) or digits.max() > 0x3F or digits[-1] & _MORE:
        raise SceneError(_NOT_COUNTS)
    is_last = digits < _MORE
    values = ((digits[is_last] ^ _NEGATIVE).view(np.int8) - _NEGATIVE).astype(np.int64)
    (leading,) = (~is_last).nonzero()
    places, owners = leading, leading - np.arange(len(leading))
    # The last digit is the highest, so each round brings in the digits before those of the last.
    for back in range(1, _MOST_DIGITS):
        is_next = is_last[places + back]
        values[owners[is_next]] = values[owners[is_next]] << 5 | digits[places[is_next]] & 0x1F
        places, owners = places[~is_next], owners[~is_next]
        if not len(places):
            return values, leading
    raise SceneError("The mask's counts hold a run longer than any image.")
