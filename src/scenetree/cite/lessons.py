"""What one image taught. Matchers are derived from lessons, so dropping one unlearns it."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct, structs

NO_WHOLE = -1


class Example(Struct, frozen=True, omit_defaults=True):
    """One region that is, or is not, an instance of a concept.

    Attributes
    ----------
    features : bytes
        Little-endian float32.
    whole : int
        The index of the earlier example that this is a part of.
    scores : dict
        How well each segmenter reproduced it, from 0 to 1.
    region : int or None
        The id that it had in its scene.
    shares : bytes
        How much of each of the lesson's samples is its own, out of 255; empty for none.
    """

    concept: int
    features: bytes
    whole: int = NO_WHOLE
    positive: bool = True
    unbounded: bool = False
    scores: dict[str, float] = {}
    region: int | None = None
    shares: bytes = b""


class Relation(Struct, frozen=True, array_like=True):
    """The binary features of one example with respect to a sibling, both given by index."""

    first: int
    second: int
    features: bytes


class Lesson(Struct, frozen=True, omit_defaults=True):
    """``samples`` are patches of the image, coded by a segmenter that learns from them."""

    examples: list[Example]
    relations: list[Relation]
    samples: bytes = b""

    def renamed(self, concept_of: Callable[[int], int | None]) -> "Lesson":
        """The lesson with its concepts replaced, and without the examples that get None."""
        if all(concept_of(example.concept) == example.concept for example in self.examples):
            return self
        examples: list[Example] = []
        moved: dict[int, int] = {}
        for index, example in enumerate(self.examples):
            if (concept := concept_of(example.concept)) is not None:
                moved[index] = len(examples)
                whole = moved.get(example.whole, NO_WHOLE)
                examples.append(structs.replace(example, concept=concept, whole=whole))
        relations = [
            Relation(moved[relation.first], moved[relation.second], relation.features)
            for relation in self.relations
            if {relation.first, relation.second, self.examples[relation.first].whole}
            <= moved.keys()
        ]
        return Lesson(examples, relations, self.samples)


def pack(vector: np.ndarray) -> bytes:
    return vector.astype("<f4").tobytes()


def unpack(features: bytes) -> np.ndarray:
    return np.frombuffer(features, "<f4")
