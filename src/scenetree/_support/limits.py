"""The stated limits of a scene."""

from collections.abc import Sequence

from scenetree._support.errors import LimitError, SceneError

MAX_PIXELS = 120_000_000
MAX_REGIONS = 10_000
MAX_LEVELS = 32
MAX_FILE_BYTES = 512 * 2**20


def check_size(shape: Sequence[int]) -> tuple[int, int]:
    """Return ``(height, width)``, or refuse a size that is empty or past the limit."""
    try:
        height, width = map(int, shape)
        is_size = (height, width) == tuple(shape) and min(height, width) >= 1
    except (TypeError, ValueError, OverflowError):
        is_size = False
    if not is_size:
        raise SceneError(f"A size is (height, width) in whole pixels, not {shape!r:.60}.")
    if height * width > MAX_PIXELS:
        raise LimitError(
            f"{width} × {height} pixels is past the limit of {MAX_PIXELS // 10**6} megapixels."
        )
    return height, width
