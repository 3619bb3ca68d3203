"""A function of a scene, over the images that some rows of the table of regions are in."""

import warnings
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import pandas

from scenetree._support.jobs import failure_lines, run_jobs
from scenetree.formats.report import counted
from scenetree.scene import Scene, SceneError, SceneWarning
from scenetree.scene.properties import Measurement
from scenetree.storage.folder import Folder
from scenetree.storage.scene_files import read_scene, saved_annotations

# From a scene to a row for each of its regions, by id.
Measure = Callable[[Scene], pandas.DataFrame]


def with_properties(
    folder: Folder,
    rows: pandas.DataFrame,
    measurement: Measurement,
    executor: Executor | None,
    progress: bool,
) -> pandas.DataFrame:
    if not measurement.properties:
        return rows
    return measurement.added_to(rows, measure(folder, rows, measurement.of, executor, progress))


def measure(
    folder: Folder,
    rows: pandas.DataFrame,
    function: Measure,
    executor: Executor | None,
    progress: bool,
) -> pandas.DataFrame:
    """The results for ``rows``, in their order. An image that fails has NaN, with a warning."""
    saved = saved_annotations(folder)
    images = [image for image in rows["image"].unique() if image in saved]
    outcomes = run_jobs(
        partial(_measure_file, function, folder.photos_to_search),
        [(folder.image_path(image), saved[image].path) for image in images],
        executor=executor,
        progress="Measuring" if progress else None,
        chunk_size=None,
    )
    tables, failures = {}, {}
    for image, outcome in zip(images, outcomes, strict=True):
        if outcome.error is None:
            tables[image] = outcome.result
        else:
            failures[image] = outcome.error
    if failures:
        message = f"{counted(len(failures), 'image')} not measured. {failure_lines(failures)[0]}"
        if not tables:
            raise SceneError(message)
        warnings.warn(message, SceneWarning, stacklevel=4)
    wanted = pandas.MultiIndex.from_frame(rows[["image", "id"]])
    return pandas.concat(tables).reindex(wanted) if tables else pandas.DataFrame(index=wanted)


def _measure_file(
    function: Measure, root: Path | None, files: tuple[Path, str]
) -> pandas.DataFrame:
    return function(read_scene(*files, root))
