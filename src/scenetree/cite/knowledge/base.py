"""The knowledge base: what has been taught, and the ways to use it."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from scenetree.cite.description import describe_knowledge
from scenetree.cite.engine.naming import rank_names
from scenetree.cite.interpretation import Interpretation
from scenetree.cite.knowledge import storage
from scenetree.cite.knowledge.doubts import Doubt, doubtful
from scenetree.cite.knowledge.editing import ConceptLike
from scenetree.cite.knowledge.learning import TeachableKnowledge
from scenetree.cite.knowledge.names import same
from scenetree.cite.knowledge.taxonomy import UNKNOWN
from scenetree.cite.knowledge.teaching import pixels_of
from scenetree.cite.strategies import Strategies, find_strategies
from scenetree.cite.viewport import Viewport
from scenetree.images.reading import ImageSource
from scenetree.scene import Mask, Region, Scene, SceneError, read_image
from scenetree.scene.mask import as_mask


class KnowledgeBase(TeachableKnowledge):
    """Concepts joined by part-of, type-of and view-of links, learned from annotated scenes.

    Parameters
    ----------
    strategies : str or Strategies
        The segmenters, features and matchers. ``"photos"`` needs the weights of DINOv2, and raises
        ``WeightsError`` without them. ``"published"`` gives those of the 1998 paper.

    Notes
    -----
    ``kb["oak"]``, ``kb["oak", "trunk"]``, ``kb["trunk of oak"]`` and ``kb[3]`` give a
    :class:`Concept`. ``len``, ``in`` and ``for`` go by its concepts, and ``print`` lists them.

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

    def prepare(self, image: ImageSource | Scene, *, to_interpret: bool = True) -> None:
        """Compute an image's features and keep them on disk, so that nothing else waits for them.

        Any thread may call it. It also brings the matchers up to date after a load or an edit.

        Parameters
        ----------
        image : array, PIL image, path or Scene
        to_interpret : bool
            False does only what :meth:`learn` needs, which is less.
        """
        self.strategies.prepare(self._viewport(_read(image)).picture, to_interpret=to_interpret)
        if to_interpret:
            self.memory.prepare()

    def name(
        self, scene: Scene, *, as_taught: bool = False, **parameters: Any
    ) -> dict[int, list[tuple[str, float]]]:
        """Rank names for every region of a scene, ignoring the names that it has.

        Parameters
        ----------
        scene : Scene
        as_taught : bool
            Give ``tree > oak``, not ``oak``, for a concept that was last taught by that name.
        **parameters
            Any fields of :class:`Parameters`.

        Returns
        -------
        dict of region id to list of (name, weight)
            Best first. What the weights fall short of 1 is the belief that it is none of them.
            A region that is virtual or wholly hidden has no names.
        """
        settings = self.strategies.parameters.replace(**parameters)
        viewport = self._viewport(pixels_of(scene))
        return rank_names(scene, viewport, self.memory, settings, as_taught=as_taught)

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
        viewport = self._viewport(_read(image))
        whole = None if within is None else self._as_whole(within, viewport)
        result = Interpretation(self, viewport, settings, whole)
        return result.run() if run else result

    def _as_whole(self, region: Region, viewport: Viewport) -> tuple[Mask, list[int]]:
        mask = _seen(region, viewport)
        with self._lock:
            memory, named = self.memory, set(self._meanings(region.name))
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
        return mask, concepts

    def find_like(self, scene: Scene, region: Region) -> list[tuple[Mask, float]]:
        """Other instances of a region in its image, with weights, best first.

        It uses this one example and stores nothing. Regions of the same name are not found again.

        Parameters
        ----------
        scene : Scene
        region : Region
            The example.
        """
        viewport = self._viewport(pixels_of(scene))
        example = viewport.enter(_seen(region, viewport), keep_small=True)
        alike = [each for each in scene.regions if region.name and same(each.name, region.name)]
        known = Mask.union((each.extent for each in (region, *alike)), scene.shape)
        found = self.strategies.find_like(viewport.picture, example, viewport.enter(known))
        return [(new, weight) for mask, weight in found if (new := viewport.leave(mask) - known)]

    def uncertainty(self, image: ImageSource | Scene) -> float:
        """From 0 to 1: how unsure it is of what an image shows. Label the highest next.

        Parameters
        ----------
        image : array, PIL image, path or Scene
        """
        viewport = self._viewport(_read(image), keep=False)
        if (quick := self.memory.uncertainty(viewport.picture)) is not None:
            return quick
        settings = self.strategies.parameters.replace(resegmentation=False)
        leaves = [
            node
            for node in Interpretation(self, viewport, settings).run().nodes
            if not node.members
        ]
        known = sum(n.outline.area * n.best.weight for n in leaves if n.best.concept != UNKNOWN)
        return max(1 - known / viewport.picture.everything.area, 0.0)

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
        """The views found from which parts appear together. The 1998 strategies find none.

        Parameters
        ----------
        whole : Concept, str, int or tuple of str

        Returns
        -------
        list of (share of the examples, names of the usual parts)
        """
        memory = self.memory
        views = memory.usual_parts(self[whole].id)
        return [(share, [*map(memory.taxonomy.label, parts)]) for share, parts in views]

    def save(self, path: str | PathLike[str], *, split: bool = False) -> None:
        """Write it as JSON, atomically. Only a knowledge base's file is ever replaced.

        Parameters
        ----------
        path : path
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
        """Read a saved knowledge base.

        Parameters
        ----------
        path : path
        strategies : Strategies, optional
            Needed only if it was taught with your own.
        """
        taxonomy, lessons, strategies, files = storage.read(Path(path).expanduser(), strategies)
        knowledge = cls(strategies)
        knowledge.taxonomy, knowledge.lessons, knowledge._files = taxonomy, lessons, files
        return knowledge

    def __repr__(self) -> str:
        return describe_knowledge(self.taxonomy)


def _read(image: ImageSource | Scene) -> np.ndarray:
    return pixels_of(image) if isinstance(image, Scene) else read_image(image)


def _seen(region: Region, viewport: Viewport) -> Mask:
    """What is seen of a region, which must be something."""
    if not isinstance(region, Region):
        raise SceneError(f"This takes a Region of a scene, not a {type(region).__name__}.")
    if not (mask := as_mask(region.visible_extent, viewport.shape)):
        raise SceneError(f"Nothing of the region {region.name!r} is seen.")
    return mask
