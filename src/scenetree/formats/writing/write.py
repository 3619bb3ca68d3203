"""Write scenes for another tool, or for training."""

from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Literal

from natsort import natsorted

from scenetree._support.errors import SceneError
from scenetree.formats.reading.class_tables import ListedClass
from scenetree.formats.reading.records import ImageRecord
from scenetree.formats.reading.source import PathArgument, Source
from scenetree.formats.report import Report
from scenetree.formats.writing.export import Export
from scenetree.scene import Scene


def write(
    scenes: Scene | Iterable[Scene],
    target: PathArgument,
    format: str | None = None,
    *,
    masks: Literal["visible", "full"] | None = None,
    level: int | None = None,
    classes: Sequence[str] | None = None,
    polygons: bool | None = None,
    crowds: Literal["objects", "omit"] | None = None,
    val: float = 0,
    seed: int = 0,
    photos: bool = True,
    keep_gps: bool = False,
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
        else every name in sorted order. Regions without a name are in no class.
    polygons : bool, optional
        Whether COCO, CVAT and labelme get exact outlines or masks. The default is outlines in
        COCO and in a CVAT folder.
    crowds : {"objects", "omit"}, optional
        Write regions with the attribute ``crowd`` as plain objects, or leave them out.
    val : float
        The share of images to set aside for validation. Images that came as validation or test
        images stay so.
    seed : int
        Picks those images.
    photos : bool
        Whether to copy the photos too.
    keep_gps : bool
        Leave the GPS position in the copies.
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
    export = Export.checked(
        target, format, classes, masks, level, polygons, photos, crowds, keep_gps
    )
    report = Report()
    if isinstance(scenes, Source) and scenes.classes:
        # Workers read the records themselves, so the scenes never gather in one process.
        records, names = scenes.records, Counter(scenes.classes)
        report.include(scenes.first_report)
    else:
        given = (
            scenes if isinstance(scenes, Iterable) and not isinstance(scenes, Scene) else [scenes]
        )
        gathered = list(given.scenes(report) if isinstance(given, Source) else given)
        records = [_record_of(scene) for scene in gathered]
        nodes = (node for scene in gathered for node in scene.tree.descendants())
        names = Counter(node.name for node in nodes if not node.virtual)
    export.check_names(names)
    if not export.options.classes:
        listed = {each.name: each for each in scenes.listed} if isinstance(scenes, Source) else {}
        listed |= {n: ListedClass(n) for n in natsorted(sorted(names)) if n not in listed}
        export = export.with_classes(_by_number(listed.values()), listed.values())
    return export.run(records, report, val, seed, overwrite, executor, progress)


def _by_number(classes: Iterable[ListedClass]) -> list[str]:
    names: list[str] = []
    for each in classes:
        names += [f"unused {n}" for n in range(len(names) + 1, each.number or 0)]
        names.append(each.name)
    return names


def _record_of(scene: Scene) -> ImageRecord:
    if not isinstance(scene, Scene):
        raise SceneError(f"Only scenes can be written, and scenes has a {type(scene).__name__}.")
    return ImageRecord(scene.name, partial(_same, scene), split=scene.split)


def _same(scene: Scene, _: Report) -> Scene:
    return scene
