"""Counts the scene elements that an interpretation got right."""

import math
from dataclasses import dataclass, field

from scenetree.cite.knowledge.names import same, without_types
from scenetree.scene import Region, Scene, SceneError
from scenetree.scene.matching import match_masks

_OVERLAP = math.nextafter(0.5, 1)


@dataclass
class Tally:
    """Names of elements, by outcome, as :func:`tally` gives them. Tallies add up with ``+``.

    Attributes
    ----------
    correct, missed, spurious : list of str
    wrong : list of str
        Found, but under another name or in another whole.
    """

    correct: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    spurious: list[str] = field(default_factory=list)

    @property
    def elements(self) -> int:
        """How many there are in all."""
        return sum(map(len, vars(self).values()))

    @property
    def share(self) -> float:
        """The share of elements that are correct; missed and spurious ones count against it."""
        return len(self.correct) / self.elements if self.elements else 1.0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{key: names + vars(other)[key] for key, names in vars(self).items()})


def tally(found: Scene, truth: Scene) -> Tally:
    """Compare every region, whole or part, with the ground truth.

    Regions pair off one to one where the intersection of what is seen of them is over half of
    its union. A pair is correct if the names agree, types aside, and their wholes are a correct
    pair too. So a wrong whole makes all its parts wrong.

    Parameters
    ----------
    found : Scene
        As from :meth:`Interpretation.to_scene`.
    truth : Scene
    """
    if not (isinstance(found, Scene) and isinstance(truth, Scene)):
        raise SceneError("found and truth must be Scenes. An interpretation has to_scene().")
    trues, others = [each for each in truth.regions if each.visible_extent], found.regions
    first, second = ([each.visible_extent for each in side] for side in (trues, others))

    def agree(one: int, other: int) -> bool:
        return same(_name(trues[one]), _name(others[other]))

    pairs = {one: other for one, other, _ in match_masks(first, second, _OVERLAP, agree)}
    result = Tally()
    correct: dict[int | None, int | None] = {None: None}
    for index, region in enumerate(trues):
        if (pair := pairs.get(index)) is None:
            result.missed.append(_name(region))
        elif agree(index, pair) and correct.get(_whole(region), -1) == _whole(others[pair]):
            correct[region.id] = others[pair].id
            result.correct.append(_name(region))
        else:
            result.wrong.append(_name(region))
    paired = set(pairs.values())
    result.spurious = [_name(each) for index, each in enumerate(others) if index not in paired]
    return result


def _name(region: Region) -> str:
    return without_types(region.name)


def _whole(region: Region) -> int | None:
    return region.parent.id if region.parent else None
