"""The knowledge base: what has been taught, and the ways to use it."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from os import PathLike
from pathlib import Path
from types import EllipsisType
from typing import Any

import networkx as nx
import numpy as np

from scenetree.cite.description import describe_knowledge
from scenetree.cite.engine.naming import rank_names
from scenetree.cite.interpretation import Interpretation
from scenetree.cite.knowledge.concept import Concept, ConceptLike
from scenetree.cite.knowledge.contents import KnowledgeContents, UndoStep, single_name
from scenetree.cite.knowledge.doubts import Doubt, doubtful
from scenetree.cite.knowledge.keeper import InMemory, Keeper
from scenetree.cite.knowledge.lessons import Lesson
from scenetree.cite.knowledge.memory import Memory
from scenetree.cite.knowledge.names import folded, same
from scenetree.cite.knowledge.storage import Store
from scenetree.cite.knowledge.taxonomy import WORLD, Link, Taxonomy
from scenetree.cite.knowledge.teaching import TrainingRegion, pixels_of
from scenetree.cite.picture import Picture
from scenetree.cite.strategies import Strategies, find_strategies
from scenetree.images.reading import ImageSource, shared_image
from scenetree.scene import FileError, Mask, Region, Scene, SceneError
from scenetree.scene.mask import Box, as_mask


class KnowledgeBase:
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

    Any thread may use it, and a refused change leaves it as it was. That of a folder, such as
    ``editor.knowledge``, saves each change at once.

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
        self.revision = 0
        self.keeper: Keeper = InMemory()
        self.stores: dict[Path, Store] = {}
        self._contents = KnowledgeContents(find_strategies(strategies))
        self._memory: tuple[KnowledgeContents, Memory] | None = None
        self._deriving, self._training = threading.Lock(), threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """It goes to another process as a copy that has no file."""
        return _holding, (self._contents,)

    @property
    def contents(self) -> KnowledgeContents:
        """Its present state, which is replaced and never changed.

        :meta private:
        """
        return self._contents

    @contents.setter
    def contents(self, contents: KnowledgeContents) -> None:
        self._contents = contents
        self.revision += 1

    @property
    def strategies(self) -> Strategies:
        """:meta private:"""
        return self._contents.strategies

    @property
    def taxonomy(self) -> Taxonomy:
        """:meta private:"""
        return self._contents.taxonomy

    @property
    def lessons(self) -> dict[str, Lesson]:
        """:meta private:"""
        return self._contents.taught()

    @property
    def memory(self) -> Memory:
        """The matchers, derived from the lessons when first needed.

        :meta private:
        """
        with self._deriving:
            contents = self._contents
            if self._memory is None or self._memory[0] is not contents:
                memory = contents.strategies.remember(contents.taxonomy, contents.taught())
                self._memory = contents, memory
            return self._memory[1]

    def train(self) -> Memory:
        """The matchers with the segmenter trained, which two threads do not both work at.

        :meta private:
        """
        with self._training:
            (memory := self.memory).prepare()
        return memory

    # Concepts

    @property
    def graph(self) -> nx.DiGraph:
        """A read-only view: an edge, with its ``link``, to each part, type and view of a concept.

        Node 0 is the world, of which every concept that can stand alone is a part.
        """
        return self.taxonomy.graph.copy(as_view=True)

    @property
    def concepts(self) -> list[Concept]:
        """Every concept but the world."""
        return [Concept(self, id) for id in self.taxonomy.graph if id != WORLD]

    def __len__(self) -> int:
        return len(self.taxonomy.graph) - 1

    def __iter__(self) -> Iterator[Concept]:
        return iter(self.concepts)

    def __contains__(self, key: ConceptLike) -> bool:
        return bool(self._find(key))

    def __getitem__(self, key: ConceptLike) -> Concept:
        """A concept by its id, its name or title, or a path such as ``kb["oak", "trunk"]``."""
        found = self._find(key)
        if len(found) != 1:
            titles = ", ".join(f"{self.taxonomy.title(id)!r} ({id})" for id in found)
            problem = f"could be any of {titles}" if found else "is not in the knowledge base"
            raise SceneError(f"The concept {key!r} {problem}.")
        return Concept(self, found[0])

    def __repr__(self) -> str:
        return describe_knowledge(self.taxonomy)

    def _find(self, key: ConceptLike) -> list[int]:
        match key:
            case Concept():
                return self._find(key.id)
            case Integral():
                return [] if (id := self.taxonomy.current(int(key))) is None else [id]
            case str():
                return self.taxonomy.find(key)
            case (only,):
                return self._find(only)
            case (*path, str(name)):
                graph = self.taxonomy.graph
                below = (id for above in self._find(tuple(path)) for id in graph[above])
                return [id for id in below if same(graph.nodes[id]["name"], name)]
        raise SceneError(f"A concept is given by its name, its id or a path of names, not {key!r}.")

    def _own(self, key: ConceptLike) -> int:
        if (id := self[key].id) == WORLD:
            raise SceneError("The world itself cannot be changed in that way.")
        return id

    def _meanings(self, name: ConceptLike) -> list[int]:
        """The concepts that a region of this name could be."""
        if not isinstance(name, str):
            return [self._own(name)]
        return self.taxonomy.described(name) or self.taxonomy.titled(name)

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

    # Changes

    @contextmanager
    def changing(self, action: str | None, *, renaming: str = "") -> Iterator[KnowledgeContents]:
        """Change a copy of the contents, which then takes their place and is saved.

        ``action`` makes it a step that :meth:`undo` takes back.

        :meta private:
        """
        with self.keeper.exclusive():
            before = self._contents
            yield (contents := before.copy())
            contents.settle(before)
            step = (
                UndoStep(action, before, contents.differing(before), renaming) if action else None
            )
            self.keeper.keep(contents, step)
            self.contents = contents

    @contextmanager
    def _editing(self, action: str, concept: int) -> Iterator[KnowledgeContents]:
        with self.changing(f"{action} {self.taxonomy.title(concept)!r}") as contents:
            self[concept]  # Another kernel may have removed it.
            contents.edits += 1
            yield contents

    def undo(self) -> bool:
        """Take back the latest of the last 20 changes. Returns False if there is none.

        A folder's changes can be taken back in a later kernel too, and the lessons that its
        finished images have taught since then stay.
        """
        if self.keeper.undo_renaming():
            return True
        with self.keeper.exclusive():
            if not self.keeper.last_action():
                return False
            self.contents = self.keeper.take_back(self._contents)
        return True

    def rename(self, concept: ConceptLike, name: str) -> None:
        """Give a concept another name.

        In a folder that renames the class: its regions and proposals, and its namesakes in
        other wholes.

        Parameters
        ----------
        concept : Concept, str, int or tuple of str
            Anything that ``kb[...]`` takes.
        name : str
            One that no concept beside it has.
        """
        id, name, trial = self._own(concept), single_name(name), self._contents.copy()
        for each in trial.taxonomy.called(self[id].name) if self.keeper.has_classes else [id]:
            trial.rename(each, name)
        self.keeper.rename_class(id, name)
        if id in self and self[id].name != name:
            with self._editing("renaming", id) as contents:
                contents.rename(id, name)

    def merge(self, concept: ConceptLike, into: ConceptLike) -> None:
        """Make two concepts one, with the examples and links of both.

        Their parts of the same name merge too. Merging parts of two wholes shares the part.
        In a folder, the regions and proposals of the first take the name of the second.

        Parameters
        ----------
        concept, into : Concept, str, int or tuple of str
            ``into`` keeps its name.
        """
        id, target = self._own(concept), self._own(into)
        self._contents.copy().merge(id, target)
        self.keeper.rename_class(id, self[target].name, into=target)
        if id in self and target in self and self[id] != self[target]:
            with self._editing("merging", self[id].id) as contents:
                contents.merge(self[id].id, self[target].id)

    def separate(self, part: ConceptLike, whole: ConceptLike) -> Concept:
        """Give a whole its own copy of a shared part, with the examples taught inside it.

        Parameters
        ----------
        part, whole : Concept, str, int or tuple of str

        Returns
        -------
        Concept
            The copy.
        """
        with self._editing("separating", id := self._own(part)) as contents:
            twin = contents.separate(id, self._own(whole))
        return Concept(self, twin)

    def move(
        self, concept: ConceptLike, parent: ConceptLike | None, link: Link = "type-of"
    ) -> None:
        """Put a concept under another, in place of its links of that kind.

        Parameters
        ----------
        concept : Concept, str, int or tuple of str
        parent : the same, or None
            None moves it to the top. A name that is not known yet makes a new concept.
        link : {"type-of", "view-of", "part-of"}
            A concept has one type or view above it, so either of those replaces both.
        """
        with self._editing("moving", id := self._own(concept)) as contents:
            if isinstance(parent, str) and parent not in self:
                contents.move(id, contents.taxonomy.add(single_name(parent)), link)
            else:
                contents.move(id, WORLD if parent is None else self[parent].id, link)

    def remove(self, concept: ConceptLike) -> None:
        """Remove a concept with its examples, its own parts and its views. Its types move up.

        Parameters
        ----------
        concept : Concept, str, int or tuple of str
        """
        with self._editing("removing", id := self._own(concept)) as contents:
            contents.remove(id)

    def configure(
        self,
        concept: ConceptLike,
        *,
        matcher: str | EllipsisType | None = ...,
        segmenter: str | EllipsisType | None = ...,
    ) -> None:
        """Choose a concept's matcher and first segmenter. The concepts below inherit them.

        Parameters
        ----------
        concept : Concept, str, int or tuple of str
        matcher, segmenter : str or None, optional
            The name of one of the strategies'. None takes a choice back.
        """
        id = self[concept].id
        segmenters = [each.name for each in self.strategies.segmenters]
        for choice, known in ((matcher, list(self.strategies.matchers)), (segmenter, segmenters)):
            if choice not in (None, ..., *known):
                raise SceneError(f"There is no {choice!r}. Choose from: {'; '.join(known)}.")
        with self._editing("configuring", id) as contents:
            choices = {"matcher": matcher, "segmenter": segmenter}.items()
            contents.taxonomy.graph.nodes[id].update(each for each in choices if each[1] is not ...)

    def use_strategies(self, strategies: str) -> None:
        """Change to other strategies. The concepts stay, and every lesson is withdrawn.

        :meta private:
        """
        if (chosen := find_strategies(strategies)).name == self.strategies.name:
            return
        with self.changing("the change of strategies") as contents:
            contents.strategies = chosen
            contents.lessons = {k: v.withdraw() for k, v in contents.lessons.items() if v.source}
            for _, attributes in contents.taxonomy.graph.nodes.items():
                attributes.update(matcher=None, segmenter=None)

    # Lessons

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
        pixels_of(scene)
        scene, rejected = scene.copy(), list(rejected)
        if not all(isinstance(each, tuple | list) and len(each) == 2 for each in rejected):
            raise SceneError("rejected takes pairs of a concept and a mask.")
        with self._teaching(refit=refit) as contents:
            masks = [(name, as_mask(mask, scene.shape)) for name, mask in rejected]
            negatives = [(id, mask) for name, mask in masks for id in self._meanings(name)]
            lesson, _ = contents.lesson_from(scene, negatives, names or {})
            # The same, whether or not its regions make it be taught in tiles.
            digest = contents.strategies.viewport(pixels_of(scene)).picture.lesson_key
            contents.put(key := digest if key is None else str(key), lesson)
        return key

    def correct(self, key: str, picture: Picture, regions: Sequence[TrainingRegion]) -> None:
        """Learn a few regions of a picture, keeping what the lesson of that key rejected.

        :meta private:
        """
        with self._teaching(refit=False) as contents:
            lesson = contents.measured(picture, regions, complete=False)
            earlier = contents.lessons.get(key)
            contents.put(key, lesson.with_negatives_of(earlier) if earlier else lesson)

    @contextmanager
    def _teaching(self, *, refit: bool) -> Iterator[KnowledgeContents]:
        """Add one lesson. Matchers that can take it as they are do not start again."""
        with self.keeper.exclusive():
            before = self._contents
            with self.changing("a lesson") as contents:
                yield contents
            only_adds = len(contents.lessons) > len(before.lessons)
            only_adds &= contents.taxonomy.merged == before.taxonomy.merged
            with self._deriving:
                derived_from, memory = self._memory or (None, None)
                if memory and derived_from is before and only_adds and self.strategies.incremental:
                    memory.taxonomy = contents.taxonomy
                    if not memory.is_stale():
                        memory.add(next(reversed(contents.lessons.values())))
                        self._memory = contents, memory
        if refit and not self.strategies.incremental:
            self.train()

    def forget(self, key: str) -> None:
        """Unlearn a lesson. The concepts that only it knew of go too.

        Parameters
        ----------
        key : str
            As :meth:`learn` returned it.
        """
        with self.changing("forgetting a lesson") as contents:
            if not isinstance(key, str) or key not in contents.taught():
                raise SceneError(f"There is no lesson {key!r}.")
            contents.forget([key])

    def doubtful(self) -> list[Doubt]:
        """The taught regions that the other lessons would name otherwise, the surest first.

        Returns
        -------
        list of (lesson's key, region's id, taught name, better name, weight)
        """
        while True:
            contents, memory = self._contents, self.memory
            if contents is self._contents:
                return doubtful(memory, contents.taught())

    # Images

    def prepare(self, image: ImageSource | Scene, *, to_interpret: bool = True) -> None:
        """Compute an image's features and keep them on disk, so that nothing else waits for them.

        Any thread may call it. It also brings the matchers up to date after a load or an edit.

        Parameters
        ----------
        image : array, PIL image, path or Scene
        to_interpret : bool
            False does only what :meth:`learn` needs, which is less.
        """
        memory = self.train() if to_interpret else None
        viewport = self.strategies.viewport(_read(image), memory)
        self.strategies.prepare(viewport.picture, to_interpret=to_interpret)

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
        settings, memory = self.strategies.parameters.replace(**parameters), self.memory
        viewport = self.strategies.viewport(pixels_of(scene), memory)
        return rank_names(scene, viewport, memory, settings, as_taught=as_taught)

    def interpret(
        self,
        image: ImageSource | Scene,
        *,
        within: Region | None = None,
        window: Box | None = None,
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
        window : (top, left, bottom, right), optional
            Find only what belongs to this one of :meth:`windows`. A region on its edge may
            belong to the next one too.
        run : bool
            False leaves it at the start, to be taken one :meth:`Interpretation.step` at a time.
        **parameters
            Any fields of :class:`Parameters`.
        """
        settings = self.strategies.parameters.replace(**parameters)
        if self.lessons:
            self.check_can_propose()
        viewport = self.strategies.viewport(_read(image), self.train())
        whole = None if within is None else (_seen(within, viewport.shape), self._wholes(within))
        result = Interpretation(self, viewport, settings, whole, window)
        return result.run() if run else result

    def check_can_propose(self) -> None:
        """Raise an error that says what it needs in order to propose, if it needs anything.

        :meta private:
        """
        if not (lessons := self.lessons.values()):
            raise SceneError("Nothing has been learned yet. Finish an image and mark it as done.")
        if all(map(self.strategies.is_outdated, lessons)):
            raise SceneError(
                "This knowledge base was taught by an earlier scenetree. It can name regions, but "
                "to propose them it needs a finished image: run `scenetree learn` on the folder "
                "that has its photos, or mark an image as done."
            )

    def windows(self, image: ImageSource | Scene) -> list[Box]:
        """The boxes in which :meth:`interpret` searches an image: several if that is large.

        Parameters
        ----------
        image : array, PIL image, path or Scene
        """
        viewport = self.strategies.viewport(_read(image), self.memory)
        return list(viewport.windows)

    def _wholes(self, region: Region) -> list[int]:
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
        return concepts

    def find_like(
        self,
        scene: Scene,
        region: Region | Iterable[Region],
        *,
        rejected: Iterable[Mask | np.ndarray] = (),
        view: Box | None = None,
    ) -> list[tuple[Mask, float]]:
        """Other instances of a region in its image, with weights, best first.

        It uses these examples alone and stores nothing. Regions of their names are not found again.

        Parameters
        ----------
        scene : Scene
        region : Region or iterable of Region
            The example, or several.
        rejected : iterable of masks
            Things that are not wanted.
        view : (top, left, bottom, right), optional
            Of a very large image, search only around this box.
        """
        picture = self.strategies.viewport(pixels_of(scene)).picture
        regions = list(region) if isinstance(region, Iterable) else [region]
        if not (examples := [_example(each, scene.shape) for each in regions]):
            raise SceneError("Give one or more regions as examples.")
        ids, names = {r.id for r in regions}, {folded(r.name) for r in regions if r.name}
        alike = [each for each in scene.regions if each.id in ids or folded(each.name) in names]
        others = [r.visible_extent for r in scene.regions if r.name and folded(r.name) not in names]
        return self.strategies.find_like(
            picture,
            examples,
            rejected=[as_mask(each, scene.shape) for each in rejected],
            others=[each for each in others if each],
            known=Mask.union((each.extent for each in alike), scene.shape),
            view=view,
        )

    # Files

    def save(self, path: str | PathLike[str], *, split: bool = False) -> None:
        """Write it as JSON, atomically. Only a knowledge base's file is ever replaced.

        Lessons that were added to the file since this one read or wrote it are kept, and learned.
        A file that it has never seen is kept under ``.scenetree/versions/``.

        Parameters
        ----------
        path : path
        split : bool
            Keep the lessons in a folder beside it, named as the file with ``.lessons`` added.
            Saving again then writes only those that have changed.
        """
        path = Path(path).expanduser().resolve()
        if path not in self.stores and not isinstance(self.keeper, InMemory):
            # A copy of a folder's knowledge base never feeds back into it.
            Store(path, self.keeper.origins).save(self._contents, split=split)
            return
        store = self.stores.setdefault(path, Store(path))
        with self.keeper.exclusive():
            saved = store.save(self._contents, split=split)
            if saved is not self._contents:
                self.keeper.keep(saved, None)
                self.contents = saved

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
        store = Store(Path(path).expanduser().resolve())
        knowledge = _holding(store.read(strategies))
        for why in store.damaged.values():
            raise FileError(
                f"Cannot use the knowledge base {path}: {why}. "
                "`scenetree learn` on its folder teaches that image again."
            )
        knowledge.stores[store.path] = store
        return knowledge


def _holding(contents: KnowledgeContents) -> KnowledgeBase:
    knowledge = KnowledgeBase(contents.strategies)
    knowledge.contents = contents
    return knowledge


def _read(image: ImageSource | Scene) -> np.ndarray:
    return pixels_of(image) if isinstance(image, Scene) else shared_image(image)


def _example(region: Region, shape: tuple[int, int]) -> Mask:
    """A rectangle counts whole, even behind something, so that its likes are rectangles too."""
    seen, (top, left, bottom, right) = _seen(region, shape), region.extent.box
    return region.extent if region.extent.area == (bottom - top) * (right - left) else seen


def _seen(region: Region, shape: tuple[int, int]) -> Mask:
    """What is seen of a region, which must be something."""
    if not isinstance(region, Region):
        raise SceneError(f"This takes a Region of a scene, not a {type(region).__name__}.")
    if not (mask := as_mask(region.visible_extent, shape)):
        raise SceneError(f"Nothing of the region {region.name!r} is seen.")
    return mask
