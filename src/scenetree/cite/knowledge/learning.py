"""A knowledge base's lessons: taking them, replacing them and forgetting them."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from scenetree.cite.knowledge.editing import ConceptLike, EditableKnowledge
from scenetree.cite.knowledge.lessons import Lesson, links_shown
from scenetree.cite.knowledge.names import same
from scenetree.cite.knowledge.taxonomy import WORLD
from scenetree.cite.knowledge.teaching import (
    Specimen,
    make_lesson,
    pixels_of,
    specimens_of,
    whole_around,
)
from scenetree.cite.picture import Picture
from scenetree.cite.viewport import Viewport
from scenetree.scene import Mask, Scene, SceneError
from scenetree.scene.mask import as_mask


class TeachableKnowledge(EditableKnowledge):
    def _viewport(self, pixels: np.ndarray, *, keep: bool = True) -> Viewport:
        make = Viewport.recent if keep and self.strategies.keeps_pictures else Viewport.reduced
        return make(pixels, self.strategies.working_pixels)

    def learn(
        self,
        scene: Scene,
        *,
        key: str | None = None,
        rejected: Iterable[tuple[ConceptLike, Mask | np.ndarray]] = (),
        names: Mapping[int, str] | None = None,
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
            Negative examples: regions that are not that concept. A name stands for every
            concept that has it, which may be none.
        names : mapping of region id to str, optional
            What to learn some regions as, in place of their names. ``""`` passes one over.
        refit : bool
            False leaves the matchers to be derived when next needed, which suits a batch.

        Returns
        -------
        str
            The key, which :meth:`forget` takes.
        """
        viewport = self._viewport(pixels_of(scene))
        with scene.history.lock:
            specimens = specimens_of(scene.children, viewport, self.strategies, names or {})
        with self._lock:
            for rejection in rejected:
                if not (isinstance(rejection, tuple | list) and len(rejection) == 2):
                    raise SceneError("rejected takes pairs of a concept and a mask.")
                mask = viewport.enter(as_mask(rejection[1], scene.shape))
                for id in self._meanings(rejection[0]) if mask else ():
                    in_whole = self.strategies.matches_in_place and self.taxonomy.wholes(id)
                    whole = whole_around(mask, specimens) if in_whole else None
                    specimens.append(Specimen(id, mask, positive=False, context=whole))
            key = viewport.picture.lesson_key if key is None else str(key)
            self._take_lesson(key, viewport.picture, specimens, complete=True, refit=refit)
        return key

    def _meanings(self, name: ConceptLike) -> list[int]:
        """The concepts that a region of this name could be."""
        taxonomy = self.taxonomy
        if not isinstance(name, str):
            return [self._own(name)]
        titled = (id for id in taxonomy.graph if id != WORLD and same(taxonomy.title(id), name))
        return taxonomy.described(name) or list(titled)

    def _take_lesson(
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
        strategies = self.strategies
        with self._lock:
            memory, merges = self._memory, len(self.taxonomy.merged)
            with self._editing(refit=refit and not strategies.incremental) as taxonomy:
                replaced = self.lessons.pop(key, None)
                lesson = make_lesson(picture, specimens, taxonomy, strategies, complete=complete)
                if replaced is not None and keep_negatives:
                    lesson = lesson.with_negatives_of(replaced)
                self.lessons[key] = lesson
                strategies.complete_taxonomy(taxonomy, self.lessons)
                if replaced is not None:
                    self._drop_unsupported(replaced)
            # A lesson that only adds to the knowledge need not make the matchers start again.
            only_adds = replaced is None and merges == len(taxonomy.merged)
            if memory is not None and strategies.incremental and only_adds:
                memory.taxonomy = taxonomy
                if not memory.is_stale():
                    memory.add(self.lessons[key])
                    self._memory = memory

    def forget(self, key: str) -> None:
        """Unlearn a lesson. The concepts that only it knew of go too.

        Parameters
        ----------
        key : str
            As :meth:`learn` returned it.
        """
        if not isinstance(key, str) or key not in self.lessons:
            raise SceneError(f"There is no lesson {key!r}.")
        with self._editing() as taxonomy:
            lesson = self.lessons.pop(key)
            self.strategies.complete_taxonomy(taxonomy, self.lessons)
            self._drop_unsupported(lesson)

    def _drop_unsupported(self, lesson: Lesson) -> None:
        """Remove the part-of links that a lesson made and no other shows, and what they held."""
        taxonomy = self.taxonomy
        made, shown = links_shown([lesson], taxonomy), links_shown(self.lessons.values(), taxonomy)
        if made <= shown:
            return
        taught = {concept for _, concept in shown}
        taxonomy.graph.remove_edges_from(made - shown)
        pending = [concept for _, concept in made]
        while pending:
            concept = pending.pop()
            if concept in taxonomy.graph and concept not in taught and not taxonomy.graph[concept]:
                pending += [above for above in taxonomy.graph.pred[concept] if above != WORLD]
                taxonomy.graph.remove_node(concept)
        self.strategies.complete_taxonomy(taxonomy, self.lessons)
