"""What is interchangeable in the engine: segmenters, features and matchers."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol

import numpy as np

from scenetree.cite.lessons import Lesson
from scenetree.cite.parameters import Parameters
from scenetree.cite.picture import Outline, Picture
from scenetree.cite.taxonomy import Taxonomy
from scenetree.scene import Mask, SceneError

if TYPE_CHECKING:
    from scenetree.cite.memory import Memory
    from scenetree.cite.operators import Operator


class Feature(NamedTuple):
    """One entry of a feature vector.

    Attributes
    ----------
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


@dataclass(frozen=True)
class Strategies:
    """A named choice of features, matchers and segmenters.

    Attributes
    ----------
    matchers : mapping of name to factory
        A concept may name any of them; the first is what it inherits from the world.
    segmenters : sequence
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
    """The segmenter gives wholes with their parts, and a region's matches add up to at most 1."""
    working_pixels: ClassVar[int | None] = None
    """Larger images are reduced to about this."""
    sample_width: ClassVar[int] = 0
    """The bytes of each of a lesson's samples."""

    def operators(self) -> Sequence["Operator"]:
        from scenetree.cite.operators import OPERATORS

        return OPERATORS

    def remember(self, taxonomy: Taxonomy, lessons: Mapping[str, Lesson]) -> "Memory":
        from scenetree.cite.memory import Memory

        return Memory(taxonomy, self, lessons)

    def prepare(self, picture: Picture) -> None:
        """Compute what is slow and does not depend on any knowledge."""

    def find_like(self, picture: Picture, example: Mask, known: Mask) -> list[tuple[Mask, float]]:
        """Other instances outside what is ``known``, with weights, best first."""
        from scenetree.cite.review import segments_like

        return segments_like(picture, example, known, self)

    def complete_lesson(
        self, lesson: Lesson, picture: Picture, masks: Sequence[Mask], *, complete: bool
    ) -> Lesson:
        """Add what else is to be kept of a picture, given the mask of each example."""
        return lesson

    def complete_taxonomy(self, taxonomy: Taxonomy, lessons: Mapping[str, Lesson]) -> None:
        """Add the concepts that the lessons imply, and remove those that they no longer do."""


def _published() -> Strategies:
    from scenetree.cite.elg import LeastGeneralization
    from scenetree.cite.features import PublishedBinary, PublishedUnary
    from scenetree.cite.segmenters import PUBLISHED_SEGMENTERS

    matchers = {"elg": LeastGeneralization}
    return Strategies(
        "published", PublishedUnary(), PublishedBinary(), matchers, PUBLISHED_SEGMENTERS
    )


def _photos() -> Strategies:
    from scenetree.cite.photos.strategies import PhotoStrategies

    return PhotoStrategies()


_BUILT_IN: dict[str, Callable[[], Strategies]] = {"photos": _photos, "published": _published}


def find_strategies(choice: "str | Strategies") -> Strategies:
    if isinstance(choice, Strategies):
        return choice
    if choice not in _BUILT_IN:
        raise SceneError(
            f"There are no strategies called {choice!r}. "
            f"Choose from {', '.join(_BUILT_IN)}, or pass your own Strategies object."
        )
    return _BUILT_IN[choice]()
