"""What is interchangeable in the engine: segmenters, features and matchers."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol

import numpy as np

from scenetree.cite.knowledge.lessons import Lesson
from scenetree.cite.knowledge.taxonomy import Taxonomy
from scenetree.cite.parameters import Parameters
from scenetree.cite.picture import Outline, Picture
from scenetree.cite.viewport import Viewport
from scenetree.scene import Mask, SceneError
from scenetree.scene.mask import Box
from scenetree.scene.runs import masks_by_label

if TYPE_CHECKING:
    from scenetree.cite.engine.operators import Operator
    from scenetree.cite.knowledge.memory import Memory


class Feature(NamedTuple):
    """One entry of a feature vector.

    Attributes
    ----------
    name : str
    tolerance : float
        How far past the taught values it can stray before a match suffers.
    geometric : bool
        It describes the whole region, and so says nothing about a fragment of one.
    contextual : bool
        It depends on the region's whole, and so is not known until that is.
    width : int
        Its columns: more than one for an embedding.
    handed : bool
        A mirror changes its sign.
    """

    name: str
    tolerance: float
    geometric: bool = False
    contextual: bool = False
    width: int = 1
    handed: bool = False


class UnaryFeatures(Protocol):
    @property
    def features(self) -> Sequence[Feature]: ...

    def measure(self, picture: Picture, region: Outline, whole: Outline | None) -> np.ndarray:
        """The vector of a region that is part of ``whole``, or with None, of the picture."""


class BinaryFeatures(Protocol):
    @property
    def features(self) -> Sequence[Feature]: ...

    def measure(self, picture: Picture, region: Outline, other: Outline) -> np.ndarray:
        """The vector of ``region`` with respect to ``other``."""


class Matcher(Protocol):
    """Learns one example at a time. One object serves all the labels that use its kind.

    A feature that is not known is NaN in the points to be matched.
    """

    def learn(self, label: Hashable, point: np.ndarray, positive: bool) -> None: ...

    def match(self, points: np.ndarray, labels: tuple[Hashable, ...]) -> np.ndarray:
        """Weights in [0, 1], (points, labels). Every label has had a positive example."""

    def mismatches(self, point: np.ndarray, label: Hashable) -> np.ndarray:
        """How much each feature counts against the label; 0 is a perfect fit."""


class Segmenter(Protocol):
    @property
    def name(self) -> str:
        """Names the method and its parameters; lessons record scores under it."""

    def __call__(self, picture: Picture, mask: Mask) -> np.ndarray:
        """Labels for ``mask.box``: 0 outside the mask, and a positive number for each region."""


def segment(picture: Picture, mask: Mask, segmenter: Segmenter) -> list[Mask]:
    """The regions that a segmenter finds in some pixels."""
    top, left = mask.box[:2]
    # An empty row below keeps runs from passing from one column into the next.
    labels = np.pad(segmenter(picture, mask), ((0, 1), (0, 0)))
    pieces = []
    for label, piece in masks_by_label(labels).items():
        if label:
            columns, rows = np.divmod(piece.edges, len(labels))
            edges = (columns + left) * picture.shape[0] + rows + top
            pieces.append(Mask.from_edges(edges, picture.shape))
    return pieces


@dataclass(frozen=True)
class Strategies:
    """A named choice of features, matchers and segmenters.

    Make your own with :func:`dataclasses.replace` on those from :func:`find_strategies`.

    Parameters
    ----------
    name : str
        Recorded in a saved knowledge base, which refuses to load with any other.
    unary, binary : object
        Each has ``features``, a sequence of :class:`Feature`, and gives their values with
        ``measure(picture, region, whole)`` or ``measure(picture, region, other)``.
    matchers : mapping of name to callable
        Each makes a matcher, such as :class:`LeastGeneralization`, from the features. A concept
        may name any of them; the first is what it inherits from the world.
    segmenters : sequence
        Each has a ``name``, and ``segmenter(picture, mask)`` labels the pixels of ``mask.box``.
        Learning tries them all on each taught object. The first serves until then.
    """

    name: str
    unary: UnaryFeatures
    binary: BinaryFeatures
    matchers: Mapping[str, Callable[[Sequence[Feature]], Matcher]]
    segmenters: Sequence[Segmenter]

    parameters: ClassVar[Parameters] = Parameters()
    """The defaults that suit them."""
    taught_segmenter: ClassVar[bool] = False
    """The segmenter learns from the lessons, and gives wholes with their parts."""
    matches_in_place: ClassVar[bool] = False
    """A region is measured in its whole before it is matched, and its matches add up to <= 1."""
    incremental: ClassVar[bool] = True
    """A lesson can be added to the matchers. Otherwise they are built anew."""
    working_pixels: ClassVar[int] = 640 * 640
    """Larger images are reduced to about this, which bounds the time and the number of regions."""
    keeps_pictures: ClassVar[bool] = False
    """What was measured in the latest few pictures is worth its memory."""

    def __post_init__(self) -> None:
        if not (self.matchers and self.segmenters):
            raise SceneError("Strategies need one or more matchers, and one or more segmenters.")

    # What the strategies for photos override.

    def operators(self) -> Sequence["Operator"]:
        from scenetree.cite.engine.operators import OPERATORS

        return OPERATORS

    def remember(self, taxonomy: Taxonomy, lessons: Mapping[str, Lesson]) -> "Memory":
        from scenetree.cite.knowledge.memory import Memory

        return Memory(taxonomy, self, lessons)

    def viewport(self, pixels: np.ndarray, memory: "Memory | None" = None) -> Viewport:
        """An image at the size at which it is analysed, given what has been taught.

        :meta private:
        """
        make = Viewport.recent if self.keeps_pictures else Viewport.reduced
        return make(pixels, self.working_pixels)

    def viewport_to_teach(self, pixels: np.ndarray, masks: Sequence[Mask]) -> Viewport:
        """An image at the size at which regions like these are learned.

        :meta private:
        """
        return self.viewport(pixels)

    def is_outdated(self, lesson: Lesson) -> bool:
        """Whether the segmenter can learn nothing from it until it is taught again.

        :meta private:
        """
        return False

    def check_lesson(self, lesson: Lesson) -> None:
        """Raise ValueError if what :meth:`complete_lesson` added to it is damaged.

        :meta private:
        """

    def prepare(self, picture: Picture, *, to_interpret: bool) -> None:
        """Compute what is slow and does not depend on any knowledge.

        :meta private:
        """

    def find_like(
        self,
        picture: Picture,
        examples: Sequence[Mask],
        *,
        rejected: Sequence[Mask] = (),
        others: Sequence[Mask] = (),
        known: Mask | None = None,
        view: Box | None = None,
    ) -> list[tuple[Mask, float]]:
        from scenetree.cite.published.likeness import find_like

        return find_like(self, picture, examples, rejected=rejected, known=known)

    def choose_examples(
        self, picture: Picture, masks: Sequence[Mask], names: Sequence[Hashable]
    ) -> Collection[int]:
        """The indices of the regions that a lesson is to keep one by one.

        :meta private:
        """
        return range(len(masks))

    def complete_lesson(
        self,
        lesson: Lesson,
        picture: Picture,
        masks: Sequence[Sequence[tuple[Mask, Mask]]],
        earlier: Collection[Lesson],
        *,
        complete: bool,
    ) -> Lesson:
        """Add what else is to be kept of a picture.

        ``masks`` has what is seen and the full extent of each region that an example stands for.

        :meta private:
        """
        return lesson

    def complete_taxonomy(self, taxonomy: Taxonomy, lessons: Mapping[str, Lesson]) -> None:
        """Add the concepts that the lessons imply, and remove those that they no longer do.

        :meta private:
        """


def find_strategies(choice: "str | Strategies") -> Strategies:
    """The built-in strategies of a name.

    Parameters
    ----------
    choice : {"photos", "published"} or Strategies
        Your own are returned as they are.
    """
    if isinstance(choice, Strategies):
        return choice
    if choice == "photos":
        from scenetree.cite.photos.strategies import PhotoStrategies

        return PhotoStrategies()
    if choice == "published":
        from scenetree.cite.published.strategies import PUBLISHED

        return PUBLISHED
    raise SceneError(
        f"There are no strategies called {choice!r}. "
        "Choose from photos, published, or pass your own Strategies object."
    )
