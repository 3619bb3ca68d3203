"""COCO's compressed text form of run lengths.

pycocotools decodes this only to an image-size array, which costs regions × image.
"""

import numpy as np

from scenetree._support.errors import SceneError

_FIRST_CHARACTER = 48
_MORE = 0x20
_NEGATIVE = 0x10
_MOST_DIGITS = 7


def encode_counts(counts: np.ndarray) -> str:
    """Write run lengths as five-bit digits; from the fourth on, as a change from two before."""
    values = counts.astype(np.int64)
    values[3:] -= counts[1:-2]
    bits = np.frexp(np.where(values < 0, ~values, values))[1] + 1
    lengths = (bits[:, None] + 4) // 5
    place = np.arange(lengths.max())
    digits = (values[:, None] >> 5 * place & 0x1F) | np.where(place < lengths - 1, _MORE, 0)
    return (digits[place < lengths] + _FIRST_CHARACTER).astype(np.uint8).tobytes().decode()


def decode_counts(text: str | bytes) -> np.ndarray:
    """The run lengths that :func:`encode_counts` wrote."""
    raw = text.encode(errors="replace") if isinstance(text, str) else text
    digits = np.frombuffer(raw, np.uint8) - np.uint8(_FIRST_CHARACTER)
    if not len(digits) or digits.max() > 0x3F or digits[-1] & _MORE:
        raise SceneError("The mask's counts are not COCO run-length text.")
    ends = np.flatnonzero(digits < _MORE)
    lengths = ends + 1
    lengths[1:] -= ends[:-1] + 1
    longest = int(lengths.max())
    if longest > _MOST_DIGITS:
        raise SceneError("The mask's counts hold a run longer than any image.")
    values = (digits[ends] ^ _NEGATIVE).astype(np.int64) - _NEGATIVE
    for back in range(1, longest):
        longer = np.flatnonzero(lengths > back)
        values[longer] = values[longer] << 5 | digits[ends[longer] - back] & 0x1F
    values[1::2] = values[1::2].cumsum()
    values[2::2] = values[2::2].cumsum()
    return values
