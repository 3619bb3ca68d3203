"""A plain COCO results list, whose ids are those of the folder's export."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

import msgspec

from scenetree.formats import bulk
from scenetree.formats.coco_index import CocoCategory, CocoImage
from scenetree.formats.predictions import ClassNames, Instance, as_score, polygon_mask
from scenetree.formats.reading.parsing import numbers, read_json
from scenetree.formats.reading.paths import as_path
from scenetree.formats.reading.source import PathArgument
from scenetree.formats.report import Report
from scenetree.learning.export_ids import ExportedImage, category_names, read_ids
from scenetree.scene import SceneError, native
from scenetree.scene.mask import Shape
from scenetree.storage.folder import Folder
from scenetree.storage.scene_files import saved_annotations

Results = Sequence[Mapping[str, Any]]

_ADVICE = "Name the COCO file that the model was run on, with ids= or --ids."


class _Listing(msgspec.Struct):
    images: list[CocoImage]
    categories: list[CocoCategory] = []


def as_results(source: Any, format: str | None) -> Results | None:
    """The results in a list or a file; None for a path that holds something else."""
    if not isinstance(source, str | PathLike):
        if isinstance(source, list | tuple) and all(map(_is_result, source[:1])):
            return source
        raise SceneError(
            "Give a path, or a list of COCO results with image_id, category_id, segmentation "
            f"and score; not {source!r:.60}."
        )
    path = as_path(source, "path")
    if format not in (None, "coco") or path.suffix.lower() != ".json" or not path.is_file():
        return None
    with path.open("rb") as file:
        if not file.read(4096).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
            return None
    results = read_json(path)
    return results if all(map(_is_result, results[:1])) else None


def _is_result(item: Any) -> bool:
    return isinstance(item, Mapping) and "image_id" in item


class CocoResults:
    """Results, sorted among a folder's images.

    Attributes
    ----------
    by_image : dict
        The results of each image among ``wanted``.
    covered : list of str or None
        The images of the COCO files that the results are for, in the order of their ids.
    """

    def __init__(
        self,
        results: Results,
        folder: Folder,
        wanted: Collection[str],
        ids: PathArgument | None,
        report: Report,
    ) -> None:
        self._wanted, self._by_ending = set(wanted), _by_ending(folder.entries)
        self._classes: ClassNames = category_names(folder)
        listed = self._exported(folder) if ids is None else self._listed(as_path(ids, "ids"))
        self._by_id = defaultdict(list)
        for name, image in listed.items():
            self._by_id[str(image.id)].append(name)
        # COCO's tools then sort all results into sizes by their boxes.
        self._by_box = bool(results) and _box_of(results[0]) is not None
        groups = defaultdict(list)
        for place, each in enumerate(results):
            if (type(each) is not dict and not isinstance(each, Mapping)) or "image_id" not in each:
                raise SceneError(f"Result {place:,} has no image_id: {each!r:.60}")
            groups[_id_text(each["image_id"])].append(each)
        self.by_image: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
        for id, group in groups.items():
            if (name := self._image_of(id, report)) in self._wanted:
                self.by_image[name] += group
            elif name:
                report.lose("results for images outside this data set left out", len(group))
        if report.failures and not self.by_image:
            raise SceneError(next(iter(report.failures.values())))
        self.covered: list[str] | None = None
        if self.by_image and self.by_image.keys() <= listed.keys():
            files = {(listed[name].export, listed[name].subset) for name in self.by_image}
            covered = (name for name, each in listed.items() if (each.export, each.subset) in files)
            self.covered = sorted(
                filter(self._wanted.__contains__, covered), key=lambda name: listed[name].id
            )

    def _exported(self, folder: Folder) -> dict[str, ExportedImage]:
        """An image that was imported with an id has that in any export."""
        images = read_ids(folder).images
        for name, saved in saved_annotations(folder).items():
            with suppress(SceneError):
                if name not in images:
                    summary = native.summary(Path(saved.path))
                    if summary.image_id is not None:
                        images[name] = ExportedImage(summary.image_id, 0, summary.split or "")
        return images

    def _listed(self, path: Path) -> dict[str, ExportedImage]:
        listing = read_json(path, _Listing)
        if categories := {str(each.id): each.name.strip() for each in listing.categories}:
            self._classes = lambda id: categories.get(str(id))
        are_numbers = all(isinstance(image.id, int) for image in listing.images)
        return {
            names[0]: ExportedImage(image.id if are_numbers else str(image.id))  # type: ignore[arg-type]
            for image in listing.images
            if len(names := self._named(image.file_name, _split_of(image))) == 1
        }

    def _named(self, text: str, split: str = "") -> list[str]:
        """The images whose paths end as this one does, for as long as possible."""
        parts = [split, *PureWindowsPath(text.casefold()).parts]
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        return next(filter(None, map(self._by_ending.get, endings)), [])

    def _image_of(self, id: str, report: Report) -> str:
        """Some tools give a file's name or stem in place of its id."""
        names = self._by_id.get(id) or ([] if id.isdecimal() else self._named(id))
        names = [name for name in names if name in self._wanted] or names[:1]
        if len(names) > 1:
            raise SceneError(f"{names[0]} and {names[1]} both have the image id {id}. {_ADVICE}")
        if not names:
            why = f"No image here has the id {id:.60}, in an export of this folder. {_ADVICE}"
            report.fail(f"image id {id:.60}", why)
        return names[0] if names else ""

    def instances(self, image: str, shape: Shape) -> list[Instance]:
        """Raises at the first result that cannot be read."""
        results = self.by_image.get(image, [])
        shapes = [each.get("segmentation") for each in results]
        runs = [each for each in shapes if isinstance(each, dict)]
        if any("counts" not in each or "size" not in each for each in runs):
            raise SceneError("a segmentation is a list of polygons, or has a size and counts")
        for size in (each["size"] for each in runs):
            if numbers(size, "a mask's size") != list(shape):
                raise SceneError(
                    f"a result's mask has size {list(size)}, not the image's {list(shape)}. "
                    + _ADVICE
                )
        counts = [each["counts"] for each in runs]
        texts = [each.decode("latin-1") if type(each) is bytes else each for each in counts]
        decoded, found = iter(bulk.read_counts(texts, shape)), []
        ids = [_id_text(each.get("category_id")) for each in results]
        names = {id: self._class(id) for id in set(ids)}
        for each, drawn, id in zip(results, shapes, ids, strict=True):
            box = _box_of(each)
            if isinstance(drawn, dict):
                mask = next(decoded)
            elif drawn or box is not None:
                mask = polygon_mask(drawn, box, shape)
            else:
                raise SceneError("a result has neither a segmentation nor a bbox")
            area = box[2] * box[3] if self._by_box and box is not None else None
            found.append(Instance(names[id], mask, as_score(each.get("score")), stated_area=area))
        return found

    def _class(self, id: str) -> str:
        if not id:
            return ""
        if not re.fullmatch(r"-?\d{1,18}", id) or (name := self._classes(int(id))) is None:
            raise SceneError(f"no class has the category id {id:.60}. {_ADVICE}")
        return name


def _id_text(id: Any) -> str:
    """An id that went through a table or a tensor of floats is still that id."""
    if id is None or isinstance(id, str):
        return id or ""
    return str(id.item() if hasattr(id, "item") else id).removesuffix(".0")


def _box_of(result: Mapping[str, Any]) -> Sequence[float] | None:
    box: Any = result.get("bbox")
    return numbers(box, "a bbox") if hasattr(box, "__len__") and len(box) == 4 else None


def _split_of(image: CocoImage) -> str:
    """An export takes a split's folder out of its images' names."""
    return (image.scenetree and image.scenetree.split) or ""


def _by_ending(names: list[str]) -> dict[str, list[str]]:
    """Each image under its path and its file's name, with and without the suffix."""
    found = defaultdict(list)
    for name in names:
        path = PurePosixPath(name.casefold())
        for ending in {path.name, path.stem, str(path.with_suffix(""))} - {str(path)}:
            found[ending].append(name)
    return dict(found) | {name.casefold(): [name] for name in names}
