"""Fill the cache ahead of annotating, so that each image opens with its segments ready."""

import warnings
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

from scenetree.project.batch import BatchReport, run_batch
from scenetree.project.segments import cached_segments, has_cached_segments
from scenetree.scene import FileError, SceneWarning, read_image


def prepare(
    root: Path, names: list[str], features: bool, executor: Executor | None, progress: bool
) -> BatchReport[bool]:
    """Cache each image's segments, and with `features` its encoding for the click tool too."""
    if not names:
        raise FileError(f"There are no images in {root}.")
    if features:
        from scenetree.models.weights import SAM

        # Here a download happens once, and its failure is one message.
        SAM.fetch()
    report = run_batch(
        partial(_prepare, root, features),
        names,
        executor=executor,
        progress="Preparing" if progress else None,
        chunk_size=1,
    )
    ready = list(report.results)
    report.skipped = [name for name in ready if not report.results[name]]
    report.results = {name: True for name in ready if report.results[name]}
    if executor is None and ready and not has_cached_segments(root / ready[0]):
        message = (
            "The cache could not keep everything that was prepared. "
            "Raise SCENETREE_CACHE_MB, or name a folder with room in SCENETREE_CACHE."
        )
        warnings.warn(message, SceneWarning, stacklevel=3)
    return report


def _prepare(root: Path, features: bool, name: str) -> bool:
    """Say whether segments had to be computed. The cache is keyed by content, so workers ask it."""
    path = root / name
    is_new = not has_cached_segments(path)
    pixels = read_image(path) if features else None
    cached_segments(path, pixels)
    if pixels is not None:
        from scenetree.project.encodings import cached_encoding

        cached_encoding(path, pixels)
    return is_new or features
