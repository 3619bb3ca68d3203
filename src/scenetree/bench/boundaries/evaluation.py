"""Score many images."""

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from scenetree._support.errors import SceneError
from scenetree._support.jobs import Outcome, run_jobs
from scenetree.bench.boundaries.pairing import Pair, pair_up
from scenetree.bench.boundaries.records import ImageScore
from scenetree.bench.boundaries.report import Report
from scenetree.bench.boundaries.scoring import score_pair
from scenetree.bench.boundaries.settings import THRESHOLDS, TOLERANCE, Settings


def evaluate(
    predictions: Any,
    truths: Any,
    *,
    images: Any = None,
    depths: Any = None,
    name: str | None = None,
    thresholds: int = THRESHOLDS,
    tolerance: float = TOLERANCE,
    nms: bool | None = None,
    regions: bool | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Report:
    """Score predicted boundaries and regions against ground truth.

    Folders and mappings pair by name. So do sequences of files or scenes that have the same names
    on both sides; other sequences pair by position.

    Parameters
    ----------
    predictions : folder, sequence, mapping or function
        Each is a Hierarchy, a Scene, a map of boundary strengths (at the image's size, or a
        ``ucm2``), a list of label maps, or a file that holds one of these. A function is given
        each photo as RGB uint8, and returns one of them.
    truths : folder, sequence or mapping
        Scenes, their files and ``.ann`` files are scored by the region-tree protocol. BSDS ``.mat``
        files, pictures of true edges, and lists with each annotator's label map are scored by the
        BSDS protocol.
    images : folder, sequence or mapping, optional
        The photos for a function, where they are not in or beside the truths.
    depths : folder, sequence, mapping or function, optional
        Depth maps (larger is nearer) for figure/ground accuracy. A Scene has its own.
    name : str, optional
        The method's name in figures.
    thresholds : int
        How many thresholds, evenly spaced between 0 and 1.
    tolerance : float
        How far apart matched pixels may be, as a share of the image's diagonal.
    nms : bool, optional
        Whether to narrow thick edge maps by non-maximum suppression. By default this happens only
        to a soft map that the region-tree protocol would thin away, and the report says so.
    regions : bool, optional
        Whether to compute covering, Rand index and variation of information. By default they are
        computed if both sides have regions.
    executor : concurrent.futures.Executor, optional
        Where to run. By default every core is used, and a function is given one photo at a time.
    progress : bool
        Show a progress bar if it takes a while.

    Returns
    -------
    Report

    Raises
    ------
    SceneError
        If any image cannot be scored. The message names it.

    Examples
    --------
    >>> labels = np.arange(100).reshape(10, 10) // 50
    >>> evaluate([[labels]], [[labels]]).ods
    1.0
    """
    if not isinstance(thresholds, Integral):
        raise SceneError(f"thresholds= is how many there are, such as 99, not {thresholds}.")
    if not isinstance(tolerance, Real):
        raise SceneError(f"tolerance= is a share of the diagonal, not {tolerance!r}.")
    settings = Settings(float(tolerance), int(thresholds), nms, regions)
    pairs = pair_up(predictions, truths, images, depths)
    scores = []
    with closing(score_pairs(pairs, settings, executor, progress)) as outcomes:
        for outcome in outcomes:
            if outcome.error is not None:
                raise SceneError(f"Cannot score image {outcome.item.name}. {outcome.error}")
            scores.append(outcome.result)
    return Report(scores, settings, str(name or "") or method_name(predictions), pairs)


def score_pairs(
    pairs: Sequence[Pair], settings: Settings, executor: Executor | None, progress: bool
) -> Generator[Outcome[Pair, ImageScore], None, None]:
    """Yield each pair's score, or why it has none. Closing the generator stops the work."""
    job = partial(score_pair, settings=settings)
    with ExitStack() as cleanup:
        if executor is None:
            import loky

            # The matcher releases the GIL, so threads fill the cores and cost nothing to start.
            executor = cleanup.enter_context(ThreadPoolExecutor(loky.cpu_count()))
            stop = np.zeros(1, bool)
            cleanup.callback(stop.fill, True)
            job = partial(job, stop=stop, turns=threading.Lock())
        yield from run_jobs(job, pairs, executor=executor, progress="Scoring" if progress else None)


def method_name(predictions: Any) -> str:
    """What to call a method that was given no name."""
    if isinstance(predictions, str | PathLike):
        return Path(predictions).resolve().name
    name = getattr(predictions, "__name__", "")
    return name if name.isidentifier() else "predictions"
