"""Importing a model's results as proposals. No annotation file is written."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

from scenetree.dataset import importing, table
from scenetree.dataset.coco_results import CocoResults, Results
from scenetree.formats.predictions import Instance, instances_in
from scenetree.formats.reading.source import PathArgument, Source
from scenetree.formats.report import Report
from scenetree.learning.knowledge_file import FILE_NAME, KnowledgeFile
from scenetree.learning.nesting import PartOf, taught_wholes
from scenetree.learning.proposer import Proposer
from scenetree.learning.results import offer_results
from scenetree.scene import FileError
from scenetree.scene.mask import Shape
from scenetree.storage.folder import Folder

# An image's name, and how to read its results once its size is known.
_Image = tuple[str, Callable[[Shape], list[Instance]]]


def known_wholes(folder: Folder, contents: table.RegionTable) -> PartOf:
    """What the folder has been taught, and what its finished images show."""
    knowledge = KnowledgeFile.at(folder.annotations / FILE_NAME)
    return taught_wholes(knowledge, folder.vocabulary.listed()) | {
        (name, wholes[0] if wholes else "")
        for summary in contents.summaries.values()
        if summary.done
        for name, wholes in zip(summary.names, summary.wholes, strict=True)
    }


@dataclass(frozen=True)
class ProposalImport:
    """``source`` is what the proposals call their origin. The rest is as in `with_results`."""

    folder: Folder
    source: str
    known: PartOf | None
    guess: bool
    replace_all: bool
    progress: bool

    def from_results(self, results: Results, names: list[str], ids: PathArgument | None) -> Report:
        from tqdm.auto import tqdm

        report = Report()
        read = CocoResults(results, self.folder, names, ids, report)
        # That the model found nothing in an image is a result too.
        images = tqdm(
            read.covered or read.by_image, "Importing", disable=not self.progress, delay=0.5
        )
        return self._store(((name, partial(read.instances, name)) for name in images), report)

    def from_source(self, source: Source, executor: Executor | None) -> Report:
        folder, report = self.folder, Report()

        def images() -> Iterator[_Image]:
            stored = set()
            for image in importing.convert_source(
                folder, source, False, executor, self.progress, report
            ):
                with report.attempt(image.name):
                    if image.name in stored:
                        report.lose("further annotations of one image left out")
                        continue
                    importing.store_photo(folder, image)
                    if not folder.image_path(image.name).exists():
                        raise FileError(
                            "its photo was not found; name its folder with images= or --images"
                        )
                    report.include(Report(0, 0, image.report.losses, image.report.failures))
                    stored.add(image.name)
                    yield image.name, lambda shape, image=image: instances_in(image.tree(shape))  # type: ignore[misc]

        self._store(images(), report)
        folder.refresh(thorough=True)
        return report

    def _store(self, images: Iterator[_Image], report: Report) -> Report:
        knowledge = KnowledgeFile.at(self.folder.annotations / FILE_NAME)
        options = {"guess": self.guess, "replace_all": self.replace_all}
        for name, read in images:
            with report.attempt(name):
                annotation = self.folder.open(name)
                found = [each for each in read(annotation.scene.shape) if each.mask]
                proposer = Proposer(annotation, knowledge)
                waiting = offer_results(proposer, found, self.source, self.known, **options)
                report.include(Report(1, waiting))
                report.lose("results that are already drawn or rejected", len(found) - waiting)
        return report
