"""Bring another tool's annotations into a folder, without overwriting any that it has."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from scenetree._support.jobs import run_jobs
from scenetree.formats import bulk
from scenetree.formats.reading.embedded import EmbeddedScene
from scenetree.formats.reading.paths import inside, safe_name, write_inside
from scenetree.formats.reading.records import ImageRecord
from scenetree.formats.reading.source import Source
from scenetree.formats.report import Report
from scenetree.formats.writing.gps import without_gps
from scenetree.images.fingerprint import quick_fingerprint
from scenetree.scene import FileError, native
from scenetree.scene.mask import Shape
from scenetree.scene.tree import ROOT, Tree
from scenetree.storage import scene_files, store
from scenetree.storage.class_list import Class
from scenetree.storage.folder import Folder
from scenetree.storage.vocabulary import Vocabulary

ALREADY_IMPORTED = "images that were already imported"
_MOST_COMPARED = 8


class _Converted(NamedTuple):
    """One image, ready to be stored. `photo` is what must be copied in, if anything."""

    name: str
    content: bytes
    photo: Path | bytes | None
    split: str | None
    report: Report

    def tree(self, shape: Shape) -> Tree:
        tree = native.decode(self.content, Path(self.name), bulk.read_counts).tree
        if tree.shape != shape:
            raise FileError(
                f"{self.name} has shape {shape}, but its predictions have {tree.shape}."
            )
        return tree


def convert_source(
    folder: Folder,
    source: Source,
    done: bool,
    executor: Executor | None,
    progress: bool,
    report: Report,
) -> Iterator[_Converted]:
    """Each record under its name in the folder. Workers read them, and the report gets failures."""
    store.finish_saving()
    folder.refresh(thorough=True)
    report.include(source.first_report)
    own_photos = _OwnPhotos(folder, source)
    for outcome in run_jobs(
        partial(_convert, folder.root, folder.annotations, done),
        source.records,
        executor=executor,
        progress="Importing" if progress else None,
        chunk_size=None,
    ):
        if outcome.error is not None:
            report.fail(outcome.item.name, outcome.error)
            continue
        with report.attempt(outcome.result.name):
            yield own_photos.in_place_of_copy(outcome.result)


def import_source(
    folder: Folder,
    source: Source,
    done: bool,
    overwrite: bool,
    executor: Executor | None,
    progress: bool,
) -> Report:
    """This process stores the records, so the first claim on an image wins."""
    report, splits, stored = Report(), Counter[str](), set[str]()
    for image in convert_source(folder, source, done, executor, progress, report):
        with report.attempt(image.name):
            if image.name in stored:
                report.lose("further annotations of one image left out")
                continue
            store_photo(folder, image)
            report.include(counts := _store_annotation(folder, image, overwrite))
            stored.add(image.name)
            splits.update([image.split] if image.split and counts.images else [])
    report.splits = dict(splits)
    if stored:
        _take_in_classes(folder, source, report)
    folder.refresh(thorough=True)
    return report


def _convert(root: Path, annotations: Path, done: bool, record: ImageRecord) -> _Converted:
    report = Report(images=1)
    scene = record.load(report, done)
    tree, found = scene.tree, scene.image_path
    report.regions = len(tree.nodes) - 1
    photo: Path | bytes | None = scene.photo if isinstance(scene, EmbeddedScene) else found
    mark = None if photo is None else quick_fingerprint(photo)
    name = safe_name(scene.name)
    if found is not None and found.parts[: len(root.parts)] == root.parts:
        name, photo = found.relative_to(root).as_posix(), None
    elif found is not None:
        name = name[: name.rfind("/") + 1] + found.name
    elif photo is None:
        report.lose("images whose photo was not found")
    bulk.encode([node.mask for id, node in tree.nodes.items() if id != ROOT])
    document = native.Document(tree, root / name, fingerprint=mark)
    content = native.encode(document, annotations / native.annotation_name(name))
    return _Converted(name, content, photo, scene.split, report)


class _OwnPhotos:
    """The photos that a folder had before an import. A copy of one would leak between splits."""

    def __init__(self, folder: Folder, source: Source) -> None:
        self.folder, self.source, self.names = folder, source, list(folder.names)

    @cached_property
    def _by_size(self) -> dict[int, list[str]]:
        """Those that the source does not name itself."""
        claimed = {record.name.rpartition(".")[0] for record in self.source.records}
        by_size: dict[int, list[str]] = {}
        for name in self.names:
            if name.rpartition(".")[0] not in claimed:
                with suppress(OSError):
                    by_size.setdefault(self.folder.image_path(name).stat().st_size, []).append(name)
        return by_size

    def in_place_of_copy(self, image: _Converted) -> _Converted:
        """The image on the folder's own photo, if that is the same file under another path."""
        photo, folder = image.photo, self.folder
        if photo is None or not self.names or folder.image_path(image.name).exists():
            return image
        size = len(photo) if isinstance(photo, bytes) else photo.stat().st_size
        stated, sized = PurePosixPath(image.name), self._by_size.get(size, [])
        # Where many have one size, as uncompressed photos do, only namesakes are compared.
        namesakes = [name for name in sized if PurePosixPath(name).name == stated.name]
        candidates = sorted(namesakes, key=lambda name: not image.name.endswith(name))
        candidates += sized if len(sized) <= _MOST_COMPARED else []
        twin = next((name for name in candidates if _is_same(folder.image_path(name), photo)), None)
        if twin is None:
            return image
        image.report.lose("photos that the folder has under another path, not copied")
        path = folder.annotation_path(twin)
        document = native.decode(image.content, path, bulk.read_counts)
        content = native.encode(replace(document, image_path=folder.image_path(twin)), path)
        return image._replace(name=twin, content=content, photo=None)


def _is_same(path: Path, photo: Path | bytes) -> bool:
    """An export's copy of a photo, which lacks the GPS position, is that photo."""
    ours, theirs = path.read_bytes(), photo if isinstance(photo, bytes) else photo.read_bytes()
    return ours == theirs or without_gps(ours) == without_gps(theirs)


def store_photo(folder: Folder, image: _Converted) -> None:
    if (photo := image.photo) is None:
        return
    path = folder.image_path(image.name)
    if not path.exists():
        content, like = (photo, None) if isinstance(photo, bytes) else (photo.read_bytes(), photo)
        write_inside(folder.root, image.name, content, like)
    elif not _is_same(path, photo):
        raise FileError(
            f"{path} is not the same file as the source's photo of that name. If it is the same "
            f"picture, pass images= or --images {folder.root}; else import to another folder."
        )


def _store_annotation(folder: Folder, image: _Converted, overwrite: bool) -> Report:
    """Returns what was written."""
    path = inside(folder.annotations, native.annotation_name(image.name))
    photo, content = folder.image_path(image.name), image.content
    if path.exists() and native.read_bytes(path) != content:
        earlier, new = (
            scene_files.read_document(path),
            native.decode(content, path, bulk.read_counts),
        )
        if _regions(earlier.tree) == _regions(new.tree):
            # Only what the earlier import lacked is added, such as that the image is done.
            root = earlier.tree[ROOT].attributes
            if (facts := dict(new.tree[ROOT].attributes) | dict(root)) == root:
                return _already_imported(image)
            earlier.tree.update(ROOT, attributes=facts)
            content, overwrite = native.encode(earlier, path), True
            image.report.lose("images that were already imported, whose state was added")
    if scene_files.put(path, content, overwrite=overwrite, photo=photo):
        return image.report
    return _already_imported(image)


def _already_imported(image: _Converted) -> Report:
    return Report(losses=Counter([ALREADY_IMPORTED]), failures=image.report.failures)


def _regions(tree: Tree) -> list[object]:
    """What an import says of each region, apart from its colour."""
    return [(n.id, n.name, n.mask, n.parent, n.attributes) for n in tree.descendants()]


def _take_in_classes(folder: Folder, source: Source, report: Report) -> None:
    if source.format == "scenetree":
        classes = list(
            Vocabulary(source.path if source.path.is_dir() else source.path.parent).listed().classes
        )
    else:
        classes = [Class(**each._asdict()) for each in source.listed]
    if classes:
        folder.vocabulary.take_in(classes)
        kept = folder.vocabulary.listed().by_name
        changed = (
            each.coco_id not in (None, kept.get(each.name, each).coco_id) for each in classes
        )
        report.lose("category ids changed, since the folder's classes have others", sum(changed))
