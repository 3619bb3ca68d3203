"""A folder of annotated images as a data set."""

import copy
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from fnmatch import fnmatch
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, get_args

from scenetree._support.batch import BatchReport
from scenetree.dataset import check, exporting, importing, table
from scenetree.dataset.coco_results import Results, as_results
from scenetree.dataset.findings import Findings
from scenetree.dataset.proposing import ProposalImport, known_wholes
from scenetree.formats.reading.source import PathArgument, Source, open_source
from scenetree.formats.report import Report, counted
from scenetree.formats.writing.export import Export
from scenetree.images.display import Display, display_near, save_display
from scenetree.learning import prepare
from scenetree.learning.class_renaming import rename_classes, undo_renaming
from scenetree.learning.results import source_of
from scenetree.scene import Scene, SceneError, SceneWarning, load
from scenetree.scene.review import ReviewState
from scenetree.scene.values import as_name
from scenetree.storage import pairing
from scenetree.storage.folder import Folder
from scenetree.storage.scene_files import Saved, saved_annotations
from scenetree.storage.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pandas
    from numpy.typing import ArrayLike

    from scenetree.dataset.evaluation import Evaluation
    from scenetree.scene.properties import Property
    from scenetree.widgets.dataset.gallery import Gallery
    from scenetree.widgets.dataset.map import RegionMap
    from scenetree.widgets.dataset.overview import Overview


class Dataset:
    """The images under a folder, with their annotations. It follows edits as they are made.

    Parameters
    ----------
    path : path
        A folder of images, subfolders included, or one image.
    annotations : path, optional
        Where the annotation files are, if not beside the images.

    Examples
    --------
    >>> data = Dataset("photos")
    >>> rows = data.find("wheel", part_of="car").query("hidden > 0.5")
    """

    def __init__(self, path: PathArgument, annotations: PathArgument | None = None) -> None:
        self.folder = Folder(path, annotations)
        self._only = self.folder.names if self.folder.is_one_image else None
        self._saved: dict[str, Saved] | None = None
        self._contents = table.RegionTable({}, {})

    @property
    def names(self) -> list[str]:
        """The images in natural order, then any that have annotations but are not there."""
        return list(self._names())

    def _names(self) -> list[str]:
        if self._only is not None:
            return self._only
        self.folder.refresh()
        return self.folder.entries

    def _read(
        self, executor: Executor | None = None, progress: bool = True
    ) -> tuple[table.RegionTable, list[str]]:
        saved = saved_annotations(self.folder)
        if saved != self._saved:
            self._contents, self._saved = table.read_contents(saved, executor, progress), saved
        return self._contents, self._names()

    def __len__(self) -> int:
        return len(self._names())

    def __getitem__(self, image: str | int) -> Scene:
        """The live scene of an image: its edits are saved, and show in every editor."""
        if isinstance(image, str):
            name = image
        elif isinstance(image, Integral):
            name = self._names()[image]
        else:
            raise TypeError(f"An image is given by its name or its number, not by {image!r}.")
        if self.folder.image_path(name).exists():
            return self.folder.open(name).scene
        if not self.folder.annotation_path(name).exists():
            raise SceneError(f"{self.folder.root} has no image {name}.")
        scene = load(self.folder.annotation_path(name))
        scene.history.read_only_reason = f"{name} is missing, so its scene cannot be edited."
        return scene

    def __iter__(self) -> Iterator[Scene]:
        """The live scene of each image. One that cannot be opened is passed with a warning."""
        return (scene for _, scene in self._opened(self.names))

    def _opened(self, names: list[str]) -> Iterator[tuple[str, Scene]]:
        for name in names:
            try:
                yield name, self[name]
            except SceneError as error:
                warnings.warn(str(error), SceneWarning, stacklevel=3)

    def filter(
        self,
        where: Callable[[Scene], object] | None = None,
        *,
        done: bool | None = None,
        review: ReviewState | Literal["none"] | None = None,
        edited_by: str | None = None,
        label: str | None = None,
        name: str | None = None,
    ) -> "Dataset":
        """A data set of the images that pass every test given.

        Parameters
        ----------
        where : callable, optional
            A test of an image's scene.
        done : bool, optional
            Whether the image is marked done.
        review : {"approved", "needs work", "changed", "none"}, optional
            As in `Scene.review`.
        edited_by : str, optional
            Who last changed its regions.
        label : str, optional
            The name of one of its regions.
        name : str, optional
            A pattern for its path, such as ``"day/*"``.
        """
        if where is not None and not callable(where):
            raise SceneError(f"where is a function of a scene. Did you mean label={where!r}?")
        if review not in (None, *(states := (*get_args(ReviewState), "none"))):
            raise SceneError(f"review is one of {', '.join(map(repr, states))}; not {review!r}.")
        contents, names = self._read()
        kept = [
            image
            for image in names
            for summary in [contents.summaries.get(image) or table.Summary(image)]
            if done in (None, summary.done)
            and review in (None, summary.review or "none")
            and edited_by in (None, summary.edited_by)
            and (label is None or label in summary.names)
            and (name is None or fnmatch(image, name))
        ]
        return self._subset(
            [i for i, scene in self._opened(kept) if where(scene)] if where else kept
        )

    def split(self, val: float = 0.2, seed: int = 0) -> tuple["Dataset", "Dataset"]:
        """The images to train on and to validate on, as an export of the same images has them.

        Images that were imported for validation stay so, and those for testing are in neither.

        Parameters
        ----------
        val, seed
            The share of images to set aside for validation, and the seed that picks them.
        """
        subsets = exporting.subsets(self.folder, names := list(self.names), val, seed)
        training, validation = ([n for n in names if subsets[n] == s] for s in ("train", "val"))
        return self._subset(training), self._subset(validation)

    def _subset(self, names: list[str]) -> "Dataset":
        subset = copy.copy(self)
        subset._only = names
        return subset

    @property
    def regions(self) -> "pandas.DataFrame":
        """One row for each region. `hidden` is the share of its pixels that others cover."""
        contents, names = self._read()
        if damaged := [n for n in names if table.progress(contents.summaries.get(n)) == "damaged"]:
            message = f"{counted(len(damaged), 'damaged file')} left out; check() lists them."
            warnings.warn(message, SceneWarning, stacklevel=2)
        return table.regions_table(contents, names)

    def to_dataframe(
        self,
        properties: "Property | Iterable[Property]" = (),
        *,
        masks: Literal["visible", "full"] | None = None,
        spacing: float | tuple[float, float] | None = None,
        executor: Executor | None = None,
        progress: bool = True,
    ) -> "pandas.DataFrame":
        """`regions`, with a column for each of scikit-image's region properties that is named.

        Parameters
        ----------
        properties, masks, spacing
            As in `Scene.to_dataframe`. An image that cannot be measured has NaN, with a warning.
        executor, progress
            As in `import_from`.
        """
        from scenetree.dataset.measuring import Measurement, with_properties

        measurement = Measurement.checked(properties, masks, spacing)
        return with_properties(self.folder, self.regions, measurement, executor, progress)

    @property
    def images(self) -> "pandas.DataFrame":
        """One row for each image, with its progress, its review and who last edited it."""
        return table.images_table(*self._read())

    def find(self, name: str | None = None, *, part_of: str | None = None) -> "pandas.DataFrame":
        """Some rows of `regions`.

        Parameters
        ----------
        name : str, optional
            Only regions of this name.
        part_of : str, optional
            Only those under a whole of this name, at any depth.
        """
        if odd := [each for each in (name, part_of) if not isinstance(each, str | None)]:
            raise SceneError(f"name and part_of are one name each, not {odd[0]!r}.")
        rows = self.regions
        if name is not None:
            rows = rows[rows["name"] == name]
        return rows if part_of is None else rows.loc[[part_of in each for each in rows["wholes"]]]

    @property
    def vocabulary(self) -> Vocabulary:
        """The folder's classes, with their colours, keys, wholes and attributes."""
        return self.folder.vocabulary

    @property
    def display(self) -> Display:
        """How the folder's pictures are shown, to you and to the networks. Setting it keeps it."""
        return display_near(self.folder.annotation_path("any"))

    @display.setter
    def display(self, display: Display) -> None:
        if not isinstance(display, Display):
            raise SceneError(f"Give a Display, such as st.Display(contrast=0.5), not {display!r}.")
        save_display(self.folder.annotations, display)

    @property
    def preset_labels(self) -> list[str]:
        """The names that the editor offers first. They are kept in ``labels.txt``."""
        return self.vocabulary.presets

    @preset_labels.setter
    def preset_labels(self, names: Iterable[str]) -> None:
        self.vocabulary.presets = names

    @property
    def classes(self) -> list[str]:
        """The name of each class number from 1. Once exported, a number never changes."""
        contents, _ = self._read()
        in_use = {name for image in contents.summaries for name in contents.real_names(image)}
        return self.vocabulary.completed(in_use).names_by_number()

    def rename(self, old: str | Iterable[str], new: str) -> Report:
        """Rename a class, or merge several, in regions, proposals, lessons and the class list.

        `undo_rename` takes it back. On a filtered data set it changes only those images' regions.

        Parameters
        ----------
        old : str or list of str
        new : str
            It may be in use already.
        """
        new = as_name(new).strip()
        several = old if isinstance(old, Iterable) and not isinstance(old, str) else [old]
        changes = dict.fromkeys(map(as_name, several), new)
        return rename_classes(self.folder, changes, self._only, must_exist=True)

    def undo_rename(self) -> Report:
        """Take back the folder's latest renaming, even days later. Other edits since are kept."""
        return undo_renaming(self.folder)

    def pair_again(self, *, progress: bool = True) -> Report:
        """After photos were renamed or moved, give each annotation its own photo's name."""
        return pairing.pair_again(self.folder, progress)

    def confirm_photo(self, image: str) -> None:
        """Say that an annotation belongs with this photo, although the photo has changed."""
        pairing.confirm(self.folder, image)

    def import_from(
        self,
        path: "PathArgument | Results",
        format: str | None = None,
        *,
        images: PathArgument | None = None,
        classes: Sequence[str] | PathArgument | None = None,
        values: Literal["numbers", "colors", "instances"] | None = None,
        nest: bool | None = None,
        as_proposals: bool = False,
        ids: PathArgument | None = None,
        done: bool = False,
        overwrite: bool = False,
        executor: Executor | None = None,
        progress: bool = True,
    ) -> Report:
        """Bring in another tool's annotations, and any of their photos that are not here.

        Parameters
        ----------
        path, format, images, classes, values, nest
            As in `scenetree.formats.read`. Flat proposals go under the wholes that their classes
            are known to have, unless ``nest`` is false.
        as_proposals : bool
            Make proposals of them, and change no annotation. ``path`` may then be a COCO results
            list, or a file that holds one.
        ids : path, optional
            The COCO file whose ids a results list has. By default, the folder's export.
        done : bool
            Mark the images as done, except those with a shape that could not be read.
        overwrite : bool
            Replace annotations that an image has already, which go among its earlier versions.
            With ``as_proposals``, replace the proposals that wait from other files.
        executor, progress
            Where to run, by default on every core, and whether to show a bar.
        """
        folder, results = self.folder, as_results(path, format)
        if results is not None and not as_proposals:
            raise SceneError("This is a list of results. Pass as_proposals=True or --as-proposals.")
        if as_proposals and done:
            raise SceneError("Proposals finish no image: leave out done= or --done.")
        reading = format, images, classes, values, bool(nest) and not as_proposals, folder.root
        source = open_source(path, *reading) if results is None else results  # type: ignore[arg-type]
        if isinstance(source, Source) and not as_proposals:
            return importing.import_source(folder, source, done, overwrite, executor, progress)
        known = None if nest is False else known_wholes(folder, self._read(executor, progress)[0])
        job = ProposalImport(folder, source_of(path), known, bool(nest), overwrite, progress)
        if isinstance(source, Source):
            return job.from_source(source, executor)
        return job.from_results(source, self._names(), ids)

    def evaluate(
        self,
        predictions: Any = None,
        *,
        masks: Literal["visible", "full"] = "visible",
        level: int | None = None,
        classes: Sequence[str] | None = None,
        nest: bool = False,
        min_score: float = 0.5,
        max_detections: int = 100,
        done_only: bool = True,
        ids: PathArgument | None = None,
        progress: bool = True,
    ) -> "Evaluation":
        """Score a model on the finished images: mask AP, panoptic quality, confusion and parents.

        Parameters
        ----------
        predictions : optional
            A function like `annotate`'s proposer, or a dict of its results by image name; a COCO
            results list; a file or a folder in any format, or what `scenetree.formats.read` makes
            of it. By default, the proposals that the images have had.
        masks, level, classes, done_only
            What is true, as in `export`.
        nest : bool
            First put flat predictions under their wholes, as `import_from` does.
        min_score : float
            The least that counts, in all but mask AP.
        max_detections : int
            How many predictions of a class in an image count for mask AP. COCO's limit is 100.
        ids, progress
            As in `import_from`.
        """
        from scenetree.dataset.scoring import Scoring

        known = known_wholes(self.folder, self._read(None, progress)[0]) if nest else None
        choices = masks, level, classes, known, min_score, max_detections, done_only, ids, progress
        return Scoring(*choices).run(self.folder, self._names(), predictions)

    def export(
        self,
        target: PathArgument,
        format: str | None = None,
        *,
        done_only: bool = True,
        approved_only: bool = False,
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
        """Write the images that are marked done, with the folder's lasting class numbers.

        Parameters
        ----------
        target, format, masks, level, classes, polygons, crowds, val, seed, photos, keep_gps
            As in `scenetree.formats.write`.
        overwrite
            As in `scenetree.formats.write`.
        done_only : bool
            If false, every image that has regions, or was imported as background, is written.
        approved_only : bool
            Write only the images that were approved, and have not changed since.
        executor, progress
            As in `import_from`.
        """
        export = Export.checked(
            target, format, classes, masks, level, polygons, photos, crowds, keep_gps
        )
        return exporting.export_folder(
            self.folder,
            self._only,
            export,
            done_only,
            approved_only,
            val,
            seed,
            overwrite,
            executor,
            progress,
        )

    def check(
        self,
        *,
        knowledge: PathArgument | bool = True,
        executor: Executor | None = None,
        progress: bool = True,
    ) -> Findings:
        """Find damaged files, missing images and conflicts, and rank the annotations' mistakes.

        Parameters
        ----------
        knowledge : bool or path
            The knowledge base that finds omissions and wrong names, by default the folder's.
            It takes seconds for each finished image that is new or has changed.
        executor, progress
            As in `import_from`.

        Returns
        -------
        Findings
            False if there is no problem and no probable mistake.
        """
        contents, names = self._read(executor, progress)
        saved = self._saved or {}
        return check.check(self.folder, names, saved, contents, knowledge, executor, progress)

    def prepare(
        self,
        *,
        features: bool = False,
        clicks: bool = False,
        executor: Executor | None = None,
        progress: bool = True,
    ) -> BatchReport[bool]:
        """Compute each image's segments ahead of annotating.

        Parameters
        ----------
        features, clicks : bool
            Also compute what proposals need, and what the click tool needs.
        executor, progress
            As in `import_from`.
        """
        names = self.folder.names if self._only is None else self._only
        root, annotations = self.folder.root, self.folder.annotations
        return prepare.prepare(root, names, features, clicks, executor, progress, annotations)

    def gallery(self, regions: "pandas.DataFrame | str | None" = None) -> "Gallery":
        """Crops of regions. A click on one opens the editor there.

        Parameters
        ----------
        regions : DataFrame or str, optional
            Rows of `regions`, or a label. By default, every region.
        """
        from scenetree.widgets.dataset.gallery import Gallery

        return Gallery(self.folder, self._rows(regions))

    def map(
        self,
        regions: "pandas.DataFrame | str | None" = None,
        *,
        by: "str | Sequence[str] | ArrayLike" = "appearance",
        executor: Executor | None = None,
        progress: bool = True,
    ) -> "RegionMap":
        """A scatter of regions by likeness. A lasso fills a gallery, which can rename them at once.

        Parameters
        ----------
        regions : DataFrame or str, optional
            As in `gallery`.
        by : str, list of str, or array
            ``"appearance"`` is size, shape, colour and edges, and needs no weights. ``"network"``
            is DINOv2's features. Or name columns of the rows, or give your own features as an
            array with a row for each region.
        executor, progress
            As in `import_from`.
        """
        from scenetree.dataset.likeness import describe
        from scenetree.widgets.dataset.map import RegionMap

        rows = self._rows(regions)
        return RegionMap(self.folder, rows, describe(self.folder, rows, by, executor, progress))

    def _rows(self, regions: "pandas.DataFrame | str | None") -> "pandas.DataFrame":
        rows = self.find(regions) if regions is None or isinstance(regions, str) else regions
        if not {"image", "id", "name"} <= set(getattr(rows, "columns", ())):
            raise SceneError("Give a label, or rows of Dataset.regions with image, id and name.")
        return rows

    def plot(self) -> "Overview":
        """Charts of the classes, sizes, depths and progress."""
        from scenetree.widgets.dataset.overview import Overview

        return Overview(self)

    def __repr__(self) -> str:
        return table.overview(self.folder.root, *self._read())
