"""The knowledge base: what has been taught, and the ways to use it."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from scenetree.cite import storage
from scenetree.cite.description import describe_knowledge
from scenetree.cite.editing import ConceptLike, EditableKnowledge
from scenetree.cite.interpretation import Interpretation
from scenetree.cite.naming import rank_names
from scenetree.cite.picture import Picture
from scenetree.cite.review import Doubt, doubtful
from scenetree.cite.scaling import Window
from scenetree.cite.strategies import Strategies, find_strategies
from scenetree.cite.taxonomy import UNKNOWN, WORLD, same
from scenetree.cite.teaching import Specimen, make_lesson, pixels_of, specimens_of, whole_around
from scenetree.scene import Mask, Region, Scene, SceneError, read_image
from scenetree.scene.images import ImageSource
from scenetree.scene.mask import as_mask

if TYPE_CHECKING:
    from scenetree.cite.photos.memory import PhotoMemory


class KnowledgeBase(EditableKnowledge):
    """Concepts joined by part-of, type-of and view-of links, learned from annotated scenes.

    Parameters
    ----------
    strategies : str or Strategies
        The segmenters, features and matchers. ``"photos"`` needs the weights of DINOv2, and raises
        ``WeightsError`` without them. ``"published"`` gives those of the 1998 paper.

    Examples
    --------
    >>> from scenetree.samples import synthetic
    >>> kb = KnowledgeBase(strategies="published")
    >>> for scene in synthetic.lessons("botanist", examples=2):
    ...     key = kb.learn(scene)
    >>> result = kb.interpret(synthetic.draw("botanist", seed=2).image)
    >>> sorted(region.name for region in result.to_scene().regions)
    ['earth', 'foliage', 'oak', 'sky', 'trunk']
    """

    def __init__(self, strategies: str | Strategies = "photos") -> None:
        super().__init__(find_strategies(strategies))
        self._files: storage.LessonFiles = {}

    def _window(self, image: ImageSource | Scene, *, keep: bool = True) -> Window:
        pixels = pixels_of(image) if isinstance(image, Scene) else read_image(image)
        most = self.strategies.working_pixels
        return Window.recent(pixels, most) if most and keep else Window.reduced(pixels, most)

    def prepare(self, image: ImageSource | Scene) -> None:
        """Compute an image's features and keep them on disk, so that nothing else waits for them.

        Any thread may call it. It also brings the matchers up to date after a load or an edit.
        """
        self.strategies.prepare(self._window(image).picture)
        self.memory.prepare()

    def learn(
        self,
        scene: Scene,
        *,
        key: str | None = None,
        rejected: Iterable[tuple[ConceptLike, Mask | np.ndarray]] = (),
        refit: bool = True,
    ) -> str:
        """Learn the named regions of a scene, as they are seen, and how their parts lie.

        A name may be a description: ``tree > conifer > pencil pine`` gives types, and
        ``car @ front`` a view. Virtual regions and those without a name are passed over.

        Parameters
        ----------
        scene : Scene
        key : str, optional
            What to file the lesson under, in place of any lesson already there. The default
            is a digest of the pixels, so teaching an image again replaces its earlier lesson.
        rejected : iterable of (concept, mask)
            Negative examples: regions that are not that concept.
        refit : bool
            False leaves the matchers to be derived when next needed, which suits a batch.

        Returns
        -------
        str
            The key, which :meth:`forget` takes.
        """
        window = self._window(pixels_of(scene))
        with scene.history.lock:
            specimens = specimens_of(scene.children, window, self.strategies, named_only=True)
        in_place = self.strategies.taught_segmenter
        with self._lock:
            for concept, pixels in rejected:
                if mask := window.enter(as_mask(pixels, scene.shape)):
                    # A proposal is rejected by its name, which may be shared, or gone by now.
                    for id in self._called(concept) if in_place else [self._own(concept)]:
                        is_part = in_place and bool(self.taxonomy.wholes(id))
                        whole = whole_around(mask, specimens) if is_part else None
                        specimens.append(Specimen(id, mask, positive=False, context=whole))
            key = window.picture.digest if key is None else str(key)
            self.take_lesson(key, window.picture, specimens, complete=True, refit=refit)
        return key

    def _called(self, name: ConceptLike) -> list[int]:
        """The concepts that a region of this name could be."""
        taxonomy = self.taxonomy
        if not isinstance(name, str):
            return [self._own(name)]
        texts = (taxonomy.label, taxonomy.title, taxonomy.description)
        return [
            id for id in taxonomy.graph if id != WORLD and any(same(t(id), name) for t in texts)
        ]

    def take_lesson(
        self,
        key: str,
        picture: Picture,
        specimens: Sequence[Specimen],
        *,
        complete: bool = False,
        keep_negatives: bool = False,
        refit: bool = True,
    ) -> None:
        """:meth:`learn`, for regions that are in no scene; ``complete`` if they are all it has."""
        with self._lock:
            memory, merges = self._memory, len(self.taxonomy.merged)
            with self._editing(refit=refit and self.strategies.taught_segmenter) as taxonomy:
                replaced = self.lessons.pop(key, None)
                self.lessons[key] = make_lesson(
                    picture, specimens, taxonomy, self.strategies, complete=complete
                )
                if replaced is not None:
                    if keep_negatives:
                        self.lessons[key] = self.lessons[key].with_negatives_of(replaced)
                    self._drop_unsupported(replaced)
                self.strategies.complete_taxonomy(taxonomy, self.lessons)
            # A lesson that only adds to the knowledge need not make the matchers start again.
            only_adds = replaced is None and merges == len(taxonomy.merged)
            if memory is not None and memory.incremental and only_adds:
                memory.taxonomy = taxonomy
                if not memory.is_stale():
                    memory.add(self.lessons[key])
                    self._memory = memory

    def name(self, scene: Scene, **parameters: Any) -> dict[int, list[tuple[str, float]]]:
        """Rank names for every region of a scene, ignoring the names that it has.

        Returns
        -------
        dict of region id to list of (name, weight)
            Best first. What the weights fall short of 1 is the belief that it is none of them.
            A region that is virtual or wholly hidden has no names.
        """
        settings = self.strategies.parameters.replace(**parameters)
        return rank_names(scene, self._window(pixels_of(scene)), self.memory, settings)

    def interpret(
        self,
        image: ImageSource | Scene,
        *,
        within: Region | None = None,
        run: bool = True,
        **parameters: Any,
    ) -> Interpretation:
        """Segment, group and label an image.

        Parameters
        ----------
        image : array, PIL image, path or Scene
            Of a scene, only the pixels are used.
        within : Region, optional
            Find only the parts of this named region.
        run : bool
            False leaves it at the start, to be taken one :meth:`Interpretation.step` at a time.
        **parameters
            Any fields of :class:`Parameters`.
        """
        settings = self.strategies.parameters.replace(**parameters)
        window = self._window(image)
        whole = None if within is None else self._as_whole(within, window)
        result = Interpretation(self, window, settings, whole)
        return result.run() if run else result

    def _as_whole(self, region: Region, window: Window) -> tuple[Mask, list[int]]:
        with self._lock:
            memory, named = self.memory, set(self._called(region.name))
        concepts = [
            concept
            for concept in memory.concepts
            if concept in memory.wholes
            and named & {concept, *memory.taxonomy.generalizations(concept)}
        ]
        if not concepts:
            raise SceneError(
                f"No parts of {region.name or 'an unnamed region'!r} have been taught."
            )
        return _pixels(region, window), concepts

    def find_like(self, scene: Scene, region: Region) -> list[tuple[Mask, float]]:
        """Other instances of a region in its image, with weights, best first.

        It uses this one example and stores nothing. Regions of the same name are not found again.
        """
        window = self._window(pixels_of(scene))
        example = window.enter(_pixels(region, window), keep_small=True)
        alike = [each for each in scene.regions if region.name and same(each.name, region.name)]
        known = Mask.union((each.extent for each in (region, *alike)), scene.shape)
        found = self.strategies.find_like(window.picture, example, window.enter(known))
        return [(new, weight) for mask, weight in found if (new := window.leave(mask) - known)]

    def uncertainty(self, image: ImageSource | Scene) -> float:
        """From 0 to 1: how unsure it is of what an image shows. Label the highest next."""
        window = self._window(image, keep=False)
        if (quick := self.memory.uncertainty(window.picture)) is not None:
            return quick
        settings = self.strategies.parameters.replace(resegmentation=False)
        leaves = [
            node for node in Interpretation(self, window, settings).run().nodes if not node.members
        ]
        known = sum(n.outline.area * n.best.weight for n in leaves if n.best.concept != UNKNOWN)
        return max(1 - known / window.picture.everything.area, 0.0)

    def doubtful(self) -> list[Doubt]:
        """The taught regions that the other lessons would name otherwise, the surest first.

        Returns
        -------
        list of (lesson's key, region's id, taught name, better name, weight)
        """
        with self._lock:
            memory, lessons = self.memory, self.lessons
        return doubtful(memory, lessons)

    def views(self, whole: ConceptLike) -> list[tuple[float, list[str]]]:
        """The views found from which parts appear together: each one's share, and usual parts."""
        memory, id = cast("PhotoMemory", self.memory), self[whole].id
        if not self.strategies.taught_segmenter or id not in memory.views:
            return []
        names = np.array([memory.taxonomy.label(part) for part in memory.wholes[id].slots])
        views = zip(*memory.views[id], strict=True)
        return [(float(share), names[counts >= 0.5].tolist()) for share, counts in views]

    def save(self, path: str | PathLike[str], *, split: bool = False) -> None:
        """Write it as JSON, atomically. Only a knowledge base's file is ever replaced.

        Parameters
        ----------
        split : bool
            Keep the lessons in a folder beside it, named as the file with ``.lessons`` added.
            Saving again then writes only those that have changed.
        """
        with self._lock:
            files = self._files if split else None
            path = Path(path).expanduser()
            storage.write(path, self.taxonomy, self.lessons, self.strategies, files)

    @classmethod
    def load(
        cls, path: str | PathLike[str], strategies: Strategies | None = None
    ) -> "KnowledgeBase":
        """Read a saved knowledge base. If it was taught with your own strategies, pass them."""
        taxonomy, lessons, strategies, files = storage.read(Path(path).expanduser(), strategies)
        knowledge = cls(strategies)
        knowledge.taxonomy, knowledge.lessons, knowledge._files = taxonomy, lessons, files
        return knowledge

    def __repr__(self) -> str:
        return describe_knowledge(self.taxonomy)


def _pixels(region: Region, window: Window) -> Mask:
    """What is seen of a region, which must be something."""
    if not (mask := as_mask(region.visible_extent, window.shape)):
        raise SceneError(f"Nothing of the region {region.name!r} is seen.")
    return mask
