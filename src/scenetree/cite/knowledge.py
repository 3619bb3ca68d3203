"""The knowledge base: what has been taught, and the ways to use it."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from scenetree.cite import storage
from scenetree.cite.description import describe_knowledge
from scenetree.cite.editing import ConceptLike, EditableKnowledge
from scenetree.cite.interpretation import Interpretation
from scenetree.cite.naming import rank_names
from scenetree.cite.parameters import Parameters
from scenetree.cite.picture import Picture
from scenetree.cite.strategies import Strategies, find_strategies
from scenetree.cite.teaching import Specimen, make_lesson, picture_of, specimens_of
from scenetree.scene import Mask, Scene, read_image
from scenetree.scene.images import ImageSource
from scenetree.scene.mask import as_mask


class KnowledgeBase(EditableKnowledge):
    """Concepts joined by part-of, type-of and view-of links, learned from annotated scenes.

    Parameters
    ----------
    strategies : str or Strategies
        The segmenters, features and matchers. ``"published"`` gives those of the 1998 paper.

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

    def __init__(self, strategies: str | Strategies = "published") -> None:
        super().__init__(find_strategies(strategies))

    def learn(
        self,
        scene: Scene,
        *,
        key: str | None = None,
        rejected: Iterable[tuple[ConceptLike, Mask | np.ndarray]] = (),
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

        Returns
        -------
        str
            The key, which :meth:`forget` takes.
        """
        picture = picture_of(scene)
        with scene.history.lock:
            specimens = specimens_of(scene.children, named_only=True)
        for concept, pixels in rejected:
            if mask := as_mask(pixels, scene.shape):
                specimens.append(Specimen(self._own(concept), mask, positive=False))
        key = picture.digest if key is None else str(key)
        self.take_lesson(key, picture, specimens)
        return key

    def take_lesson(self, key: str, picture: Picture, specimens: Sequence[Specimen]) -> None:
        """:meth:`learn`, for regions that are in no scene."""
        memory, merges = self._memory, len(self.taxonomy.merged)
        with self._editing() as taxonomy:
            replaced = self.lessons.pop(key, None)
            self.lessons[key] = make_lesson(picture, specimens, taxonomy, self.strategies)
            if replaced is not None:
                self._drop_unsupported(replaced)
        # A lesson that only adds to the knowledge need not make the matchers start again.
        if memory is not None and replaced is None and merges == len(taxonomy.merged):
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
        return rank_names(scene, self.memory, Parameters().replace(**parameters))

    def interpret(
        self, image: ImageSource | Scene, *, run: bool = True, **parameters: Any
    ) -> Interpretation:
        """Segment, group and label an image.

        Parameters
        ----------
        image : array, PIL image, path or Scene
            Of a scene, only the pixels are used.
        run : bool
            False leaves it at the start, to be taken one :meth:`Interpretation.step` at a time.
        **parameters
            Any fields of :class:`Parameters`.
        """
        picture = picture_of(image) if isinstance(image, Scene) else Picture(read_image(image))
        result = Interpretation(self, picture, Parameters().replace(**parameters))
        return result.run() if run else result

    def save(self, path: str | PathLike[str]) -> None:
        """Write it as JSON, atomically. Only a knowledge base's file is ever replaced."""
        storage.write(Path(path).expanduser(), self.taxonomy, self.lessons, self.strategies)

    @classmethod
    def load(
        cls, path: str | PathLike[str], strategies: Strategies | None = None
    ) -> "KnowledgeBase":
        """Read a saved knowledge base. If it was taught with your own strategies, pass them."""
        taxonomy, lessons, strategies = storage.read(Path(path).expanduser(), strategies)
        knowledge = cls(strategies)
        knowledge.taxonomy, knowledge.lessons = taxonomy, lessons
        return knowledge

    def __repr__(self) -> str:
        return describe_knowledge(self.taxonomy)
