"""Write scenes for another tool, or for training."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Literal

from natsort import natsorted

from scenetree._support.errors import SceneError
from scenetree.formats.reading.records import Record
from scenetree.formats.reading.source import PathArgument, Source
from scenetree.formats.report import Report
from scenetree.formats.writing.export import Export
from scenetree.formats.writing.selection import check_classes, class_of
from scenetree.scene import Scene


def write(
    scenes: Scene | Iterable[Scene],
    target: PathArgument,
    format: str | None = None,
    *,
    masks: Literal["visible", "full"] | None = None,
    level: int | None = None,
    classes: Sequence[str] | None = None,
    polygons: bool = False,
    val: float = 0,
    seed: int = 0,
    photos: bool = True,
    overwrite: bool = False,
    executor: Executor | None = None,
    progress: bool = True,
) -> Report:
    """Write scenes in another tool's format.

    Parameters
    ----------
    scenes : Scene or iterable of Scenes
        Such as a list, a data set, or what `read` returns.
    target : path
        A folder that is new, empty or an earlier export. COCO and CVAT also take a ``.json`` or
        ``.xml`` file, and then write only that.
    format : str, optional
        One of `WRITABLE`. The default is COCO, or CVAT for an ``.xml`` file.
    masks : {"visible", "full"}, optional
        What is seen of each region, the default, or its full extent with the hidden pixels.
    level : int, optional
        Leave out parts below this level; 1 gives whole objects.
    classes : list of str, optional
        The classes to write, in the order of their numbers. By default, the source's list, or
        else every name in sorted order.
    polygons : bool
        Write exact outlines instead of masks, in COCO and labelme.
    val : float
        The share of images to set aside for validation.
    seed : int
        Picks those images.
    photos : bool
        Whether to copy the photos too.
    overwrite : bool
        Whether to write over files that are not an untouched earlier export.
    executor : concurrent.futures.Executor, optional
        By default a long export uses every core.
    progress : bool
        Show a progress bar if it takes a while.

    Returns
    -------
    Report
        What was written, what the format could not carry, and which images failed.
    """
    report = Report()
    if isinstance(scenes, Source) and scenes.classes:
        # Workers read the records themselves, so the scenes never gather in one process.
        records, names = scenes.records, scenes.classes
        report.include(scenes.first_report)
    else:
        given = (
            scenes if isinstance(scenes, Iterable) and not isinstance(scenes, Scene) else [scenes]
        )
        listed = list(given.scenes(report) if isinstance(given, Source) else given)
        records = [_record_of(scene) for scene in listed]
        nodes = (node for scene in listed for node in scene.tree.descendants() if not node.virtual)
        names = natsorted(sorted({node.name for node in nodes}))
        names = [*given.class_order, *names] if isinstance(given, Source) else names
    listed_classes = map(class_of, names) if classes is None else classes
    export = Export.checked(target, format, listed_classes, masks, level, polygons, photos)
    if classes is not None:
        check_classes(export.options.classes, names)
    return export.run(records, report, val, seed, overwrite, executor, progress)


def _record_of(scene: Scene) -> Record:
    if not isinstance(scene, Scene):
        raise SceneError(f"Only scenes can be written, and scenes has a {type(scene).__name__}.")
    return Record(scene.name, partial(_same, scene))


def _same(scene: Scene, _: Report) -> Scene:
    return scene
