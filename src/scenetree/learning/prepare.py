"""Fill the cache ahead of annotating, so that each image opens with its segments ready."""

import warnings
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import numpy as np

from scenetree import cite
from scenetree._support.batch import BatchReport, run_batch
from scenetree.images.display import display_near
from scenetree.models.weights import DINO, SAM
from scenetree.scene import FileError, Scene, SceneWarning, read_image
from scenetree.segmentation.cache import cached_encoding, cached_segments, has_cached_segments


def prepare(
    root: Path,
    names: list[str],
    features: bool,
    clicks: bool,
    executor: Executor | None,
    progress: bool,
    annotations: Path | None = None,
) -> BatchReport[bool]:
    """Cache each image's segments, and if asked its features for proposals and for clicks.

    The display settings are those kept with the ``annotations``, by default beside the images.
    """
    read = partial(_shown, root, annotations or root)
    if not names:
        raise FileError(f"There are no images in {root}.")
    # Here a download happens once, and its failure is one message.
    for weights in [DINO] * features + [SAM] * (features or clicks):
        weights.fetch()
    report = run_batch(
        partial(_prepare, read, features, clicks),
        names,
        executor=executor,
        progress="Preparing" if progress else None,
    )
    ready = list(report.results)
    report.skipped = [name for name in ready if not report.results[name]]
    report.results = {name: True for name in ready if report.results[name]}
    if executor is None and ready and not has_cached_segments(read(ready[0])):
        message = (
            "The cache could not keep everything that was prepared. "
            "Raise SCENETREE_CACHE_MB, or name a folder with room in SCENETREE_CACHE."
        )
        warnings.warn(message, SceneWarning, stacklevel=3)
    return report


def _shown(root: Path, annotations: Path, name: str) -> np.ndarray:
    return read_image(root / name, display_near(annotations / name))


def _prepare(read: Callable[[str], np.ndarray], features: bool, clicks: bool, name: str) -> bool:
    """Say whether there may have been work to do. Asking the cache means reading the image."""
    pixels = read(name)
    is_new = not has_cached_segments(pixels)
    cached_segments(pixels)
    if features:
        cite.KnowledgeBase().prepare(Scene(pixels))
    if clicks:
        cached_encoding(pixels)
    return is_new or features or clicks
