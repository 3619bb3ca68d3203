"""The seeded split into images to train on and images to validate on."""

import hashlib
from collections.abc import Sequence
from numbers import Real

from scenetree._support.errors import SceneError


def split(names: Sequence[str], val: float, seed: int = 0) -> dict[str, str]:
    """Give each name the subset "train" or "val", neither of them empty.

    Names are ranked by a hash of the seed and the name, so their order does not matter, and
    adding an image moves at most one other.
    """
    if not (isinstance(val, Real) and 0 < val < 1):
        raise SceneError(f"val, the share to validate on, is between 0 and 1, not {val!r}.")
    ranked = sorted(
        set(names), key=lambda name: hashlib.sha256(f"{seed} {name!a}".encode()).digest()
    )
    if len(ranked) < 2:
        raise SceneError("A split needs at least two images.")
    count = min(max(round(val * len(ranked)), 1), len(ranked) - 1)
    return dict.fromkeys(ranked[:count], "val") | dict.fromkeys(ranked[count:], "train")
