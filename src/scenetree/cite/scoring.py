"""Counts the scene elements that an interpretation got right."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from scenetree.cite.knowledge.names import same, without_types
from scenetree.scene import Region, Scene, SceneError

_OVERLAP = 0.5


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
    result = Tally()
    unpaired = {region.id: region for region in found.regions}
    correct: dict[int | None, int | None] = {None: None}
    misnamed = []
    for region in (each for each in truth.regions if each.visible_extent):
        namesakes = [each for each in unpaired.values() if same(_name(each), _name(region))]
        if (pair := _partner(region, namesakes)) is None:
            misnamed.append(region)
            continue
        del unpaired[pair.id]
        if correct.get(_whole(region), -1) == _whole(pair):
            correct[region.id] = pair.id
        (result.correct if region.id in correct else result.wrong).append(_name(region))
    for region in misnamed:
        if (pair := _partner(region, list(unpaired.values()))) is not None:
            del unpaired[pair.id]
        (result.missed if pair is None else result.wrong).append(_name(region))
    result.spurious = [_name(region) for region in unpaired.values()]
    return result


def _partner(region: Region, others: Sequence[Region]) -> Region | None:
    mask = region.visible_extent
    return next((other for other in others if mask.iou(other.visible_extent) > _OVERLAP), None)


def _name(region: Region) -> str:
    return without_types(region.name)


def _whole(region: Region) -> int | None:
    return region.parent.id if region.parent else None
