"""What the segmenter tells apart, and what the examples of each have in common."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scenetree.cite.knowledge.lessons import NO_WHOLE, Lesson, unpack
from scenetree.cite.photos.features import PhotoUnary, columns
from scenetree.cite.photos.forms import usual_form
from scenetree.cite.photos.samples import shown

Lineage = tuple[str, ...]
"""A family of concepts, after the families of its wholes. It is empty for the background."""

_EXAMPLES_KEPT = 200


@dataclass(frozen=True, eq=False)
class Kind:
    """A family of concepts in one family of wholes: a concept, its twin and its views.

    Attributes
    ----------
    most : int
        The most that were taught in one whole or picture.
    broken : float
        The share of its examples that are seen in several pieces.
    scattered : bool
        It is taught as one region however many pieces show, as sky is.
    form : str
    sam_fit : float
        The IoU that SAM typically reaches from an example's box.
    shapes : (examples, 3) array
        The log of each one's share of its tile, the log ratio of its axes, and the share of its
        ellipse that it fills.
    looks : (examples, channels) array
    """

    lineage: Lineage
    most: int
    broken: float
    scattered: bool
    form: str
    sam_fit: float
    shapes: np.ndarray
    looks: np.ndarray

    @property
    def family(self) -> str:
        return self.lineage[-1]

    @property
    def is_single_part(self) -> bool:
        """A whole has one of it, or one on each side, so those that touch are one."""
        return self.most <= 2 and len(self.lineage) > 1


def lineages(lessons: Sequence[Lesson], family_of: Mapping[int, str]) -> list[list[Lineage]]:
    """That of each example of each lesson; empty for one that the segmenter has nothing of.

    A part that was drawn alone before its whole was first used counts as a part of that whole.
    """
    found: list[list[Lineage]] = []
    for lesson in lessons:
        own: list[Lineage] = []
        found.append(own)
        for each in lesson.examples:
            above = () if each.whole == NO_WHOLE else own[each.whole]
            own.append((*above, family_of[each.concept]) if each.shares else ())
    first_lesson: dict[str, int] = {}
    for number, own in enumerate(found):
        first_lesson = {each[-1]: number for each in own if each} | first_lesson
    nested = {each[-1]: each for own in found for each in own if each[1:]}
    for number, own in enumerate(found):
        for index, lineage in enumerate(own):
            if lineage and lineage[0] in nested and first_lesson[nested[lineage[0]][-2]] > number:
                own[index] = nested[lineage[0]] + lineage[1:]
    return found


def find_kinds(lessons: Sequence[Lesson], taught: Sequence[Sequence[Lineage]]) -> list[Kind]:
    """Wholes come before their parts. ``taught`` is from :func:`lineages`."""
    examples, most = defaultdict(list), Counter[Lineage]()
    for lesson, own in zip(lessons, taught, strict=True):
        pairs = [pair for pair in zip(own, lesson.examples, strict=True) if pair[0]]
        for lineage, example in pairs:
            examples[lineage].append(example)
        for (lineage, _), count in Counter((key, each.whole) for key, each in pairs).items():
            most[lineage] = max(most[lineage], count)
    shape, look, pieces = (
        columns(PhotoUnary.features, *names)
        for names in (("stretch", "fill"), ("look",), ("pieces",))
    )
    kinds: list[Kind] = []
    for lineage in sorted(examples, key=len):
        kept = examples[lineage][:: len(examples[lineage]) // _EXAMPLES_KEPT + 1]
        table = np.array([unpack(each.features) for each in kept])
        shares, sam_fits, fits, _ = zip(*filter(None, map(shown, kept)), strict=True)
        broken = float((table[:, pieces] > 1).mean())
        scattered = most[lineage] == 1 and broken > (0.6 if lineage[1:] else 0.25)
        form = "free outline" if scattered else usual_form(np.array(fits))
        shapes = np.column_stack((np.log(shares), table[:, shape]))
        sam_fit = float(np.median([each for each in sam_fits if each] or [0]))
        kinds.append(
            Kind(lineage, most[lineage], broken, scattered, form, sam_fit, shapes, table[:, look])
        )
    # Where most objects are scattered, the user paints classes and not instances.
    singles = [kind for kind in kinds if kind.most == 1 and not kind.lineage[1:]]
    if 2 * sum(kind.scattered for kind in singles) > len(singles):
        painted = {kind.lineage for kind in singles}
        return [
            replace(kind, scattered=True, form="free outline") if kind.lineage in painted else kind
            for kind in kinds
        ]
    return kinds
