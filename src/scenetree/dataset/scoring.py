"""Setting each finished image beside its predictions, wherever those come from."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from os import PathLike
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

from scenetree._support.jobs import failure_lines
from scenetree.bench.instances import ImageInstances
from scenetree.dataset import importing
from scenetree.dataset.coco_results import CocoResults, as_results
from scenetree.dataset.evaluation import Evaluation
from scenetree.formats.predictions import Instance, as_predictions, instances_in
from scenetree.formats.reading.source import PathArgument, Source, open_source
from scenetree.formats.report import BAD_INPUT, Report, counted
from scenetree.formats.writing.selection import as_classes
from scenetree.learning.export_ids import category_names
from scenetree.learning.nesting import PartOf, wholes_for
from scenetree.learning.proposals import proposals_path, read_proposals
from scenetree.learning.results import picture_of, proposed_instances, source_of
from scenetree.scene import Scene, SceneError, SceneWarning
from scenetree.scene.tree import ROOT, Tree
from scenetree.storage import store
from scenetree.storage.folder import Folder
from scenetree.storage.scene_files import read_document, saved_annotations

# Gives an image's predictions from its name and its true tree; None leaves the image out.
_Predict = Callable[[str, Tree], list[Instance] | None]


@dataclass(frozen=True)
class Scoring:
    """The choices of `Dataset.evaluate`. With ``nest``, it holds what is part of what."""

    masks: Literal["visible", "full"]
    level: int | None
    classes: Sequence[str] | None
    nest: PartOf | None
    min_score: float
    max_detections: int
    done_only: bool
    ids: PathArgument | None
    progress: bool

    def __post_init__(self) -> None:
        if self.masks not in ("visible", "full"):
            raise SceneError(f'masks is "visible" or "full", not {self.masks!r}.')
        for name, count in (("level", self.level), ("max_detections", self.max_detections)):
            if not (
                (isinstance(count, Integral) and count >= 1) or (name, count) == ("level", None)
            ):
                raise SceneError(f"{name} is a whole number from 1, not {count!r}.")
        if not isinstance(self.min_score, Real):
            raise SceneError(f"min_score is a number, not {self.min_score!r}.")
        if self.classes is not None:
            as_classes(self.classes)

    @property
    def is_visible(self) -> bool:
        return self.masks == "visible"

    def run(self, folder: Folder, names: list[str], predictions: Any) -> Evaluation:
        from tqdm.auto import tqdm

        report = Report()
        store.finish_saving()
        predict, covered = self._reader(folder, names, predictions, report)
        if covered is not None:
            others = len(names) - len(covered)
            report.lose("images left out, which the results' COCO file does not list", others)
        truths = dict(self._truths(folder, names if covered is None else covered, report))
        sides = {}
        for name, tree in tqdm(truths.items(), "Scoring", disable=not self.progress, delay=0.5):
            if (found := predict(name, tree)) is not None:
                sides[name] = instances_in(tree, visible=self.is_visible), found
        if not sides:
            raise SceneError(_why_nothing(report, bool(truths)))
        is_blind = _are_nameless([each for _, found in sides.values() for each in found])
        report.lose(
            "images scored without classes, since no prediction has a name", is_blind * len(sides)
        )
        images = {}
        for name, (true, found) in sides.items():
            images[name] = image = self._chosen(true, found, truths[name], is_blind, report)
            report.regions += len(image.true)
            report.lose("images without a prediction", not found)
        report.images = len(images)
        if report.failures:
            first, count = failure_lines(report.failures)[0], len(report.failures)
            message = f"{counted(count, 'record')} failed; see .report. {first}"
            warnings.warn(message, SceneWarning, stacklevel=3)
        source = "the stored proposals" if predictions is None else source_of(predictions)
        return Evaluation(folder, images, source, self.min_score, self.max_detections, report)

    def _truths(
        self, folder: Folder, names: list[str], report: Report
    ) -> Iterator[tuple[str, Tree]]:
        """The images that an export would write."""
        saved = saved_annotations(folder)
        for name in filter(saved.__contains__, names):
            with report.attempt(name):
                root = (tree := read_document(Path(saved[name].path)).tree)[ROOT]
                is_started = root.children or root.attributes.get("background")
                if root.attributes.get("done") or (is_started and not self.done_only):
                    yield name, tree
                elif is_started:
                    report.lose("images not marked done left out")

    def _chosen(
        self,
        true: list[Instance],
        found: list[Instance],
        tree: Tree,
        is_blind: bool,
        report: Report,
    ) -> ImageInstances:
        if self.nest is not None and all(each.parent is None for each in found):
            for each, whole in zip(found, wholes_for(found, self.nest, guess=True), strict=True):
                each.parent = whole
        if not is_blind:
            report.lose("regions without a name left out", sum(not each.name for each in true))
            report.lose("predictions without a name left out", sum(not e.name for e in found))
        true, found = self._kept(true, is_blind), self._kept(found, is_blind, by_class=not is_blind)
        for each in (*true, *found) if is_blind else ():
            each.name = "object"
        return ImageInstances(true, found, tree.shape)

    def _kept(self, side: list[Instance], is_blind: bool, by_class: bool = True) -> list[Instance]:
        """Those of the chosen classes and levels, each under the nearest whole that is kept."""
        classes = self.classes if by_class else None

        def wholes(each: Instance) -> Iterator[int]:
            while each.parent is not None:
                yield each.parent
                each = side[each.parent]

        kept = [
            place
            for place, each in enumerate(side)
            if (each.name or is_blind) and (classes is None or each.name in classes)
            if self.level is None or len([*wholes(each)]) < self.level
        ]
        if len(kept) == len(side):
            return side
        places = {old: new for new, old in enumerate(kept)}
        parents = [next((places[w] for w in wholes(side[at]) if w in places), None) for at in kept]
        for place, parent in zip(kept, parents, strict=True):
            side[place].parent = parent
        return [side[place] for place in kept]

    def _reader(
        self, folder: Folder, names: list[str], predictions: Any, report: Report
    ) -> tuple[_Predict, list[str] | None]:
        """How to get each image's predictions, and the images that they are for, if they say."""
        if predictions is None:
            return lambda name, tree: self._stored(folder, name, tree, report), None
        if callable(predictions) or isinstance(predictions, Mapping):
            return self._from_python(folder, predictions), None
        if isinstance(predictions, Source) or (results := as_results(predictions, None)) is None:
            if isinstance(predictions, str | PathLike):
                predictions = open_source(predictions, None, None, None, None, False, folder.root)
            return self._from_files(folder, predictions, names, report), None
        read = CocoResults(results, folder, names, self.ids, report)
        if report.failures:
            raise SceneError(next(iter(report.failures.values())))

        def predict(name: str, tree: Tree) -> list[Instance]:
            try:
                return read.instances(name, tree.shape)
            except BAD_INPUT as error:
                raise SceneError(f"{name}: {error}") from None

        return predict, read.covered

    def _stored(
        self, folder: Folder, name: str, tree: Tree, report: Report
    ) -> list[Instance] | None:
        stored = read_proposals(proposals_path(folder.annotation_path(name)), tree.shape)
        if stored.proposals or stored.knowledge or stored.latest is not None:
            return proposed_instances(stored, tree, visible=self.is_visible)
        report.lose("images that never had proposals left out")
        return None

    def _from_python(self, folder: Folder, model: Any) -> _Predict:
        classes = category_names(folder)
        if isinstance(model, Mapping):
            model = {PureWindowsPath(str(name)).as_posix(): each for name, each in model.items()}
            if unknown := sorted(model.keys() - {*folder.entries}):
                raise SceneError(f"A dict holds predictions by image, and {unknown[0]!r} is none.")

        def predict(name: str, tree: Tree) -> list[Instance]:
            if callable(model):
                scene = Scene(folder.image_path(name), shape=tree.shape)
                scene.annotation_path = folder.annotation_path(name)
                result = model(picture_of(scene))
            else:
                result = model.get(name, [])
            try:
                return as_predictions(result, tree.shape, classes, visible=self.is_visible)
            except BAD_INPUT as error:
                raise SceneError(f"The predictions for {name} cannot be read. {error}") from None

        return predict

    def _from_files(
        self, folder: Folder, source: Source, names: list[str], report: Report
    ) -> _Predict:
        images = importing.convert_source(folder, source, False, None, self.progress, report)
        contents = {image.name: image for image in images}
        if contents.keys().isdisjoint(names):
            why = failure_lines(report.failures)[:1] or [
                f"Its first is {next(iter(contents), '')}."
            ]
            raise SceneError(f"{source.path} has none of this data set's images. {why[0]}")
        report.lose(
            "predicted images outside this data set left out", len(contents.keys() - {*names})
        )

        def predict(name: str, tree: Tree) -> list[Instance]:
            if name not in contents:
                return []
            report.failures |= contents[name].report.failures
            predicted = contents[name].tree(tree.shape)
            # Detections may overlap, and hide nothing of one another.
            is_ranked = any("score" in node.attributes for node in predicted.descendants())
            return instances_in(predicted, visible=self.is_visible and not is_ranked)

        return predict


def _are_nameless(found: list[Instance]) -> bool:
    return bool(found) and not any(each.name for each in found)


def _why_nothing(report: Report, has_truths: bool) -> str:
    if has_truths:
        return (
            "No finished image has had proposals. Give predictions: a function, a list or a file."
        )
    if report.losses["images not marked done left out"]:
        return "No image is marked done. To score the unfinished ones, pass done_only=False."
    return " ".join(["No image has annotations to score.", *failure_lines(report.failures)[:1]])
