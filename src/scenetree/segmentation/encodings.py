"""SAM's encoding of an image, computed once and cached."""

from pathlib import Path

import numpy as np

from scenetree._support.cache import cached, content_key
from scenetree.models import sam
from scenetree.models.weights import Progress
from scenetree.scene.mask import Box


def cached_encoding(
    source: Path | np.ndarray,
    pixels: np.ndarray,
    window: Box | None = None,
    progress: Progress | None = None,
) -> sam.Encoding:
    """The encoding of an image or a window of it. ``source`` is what identifies the image."""
    # The decoder needs the weights even if the encoding is cached.
    sam.load(progress)
    arrays = cached(
        content_key(source),
        f"{sam.ENCODING_VERSION} {window}",
        lambda: sam.encode(pixels, window).to_arrays(),
    )
    return sam.Encoding.from_arrays(arrays)
