"""The settings of an interpretation."""

from dataclasses import dataclass, field, fields
from typing import Any

from scenetree.scene import SceneError


def _setting(default: float, least: float, most: float, meaning: str) -> Any:
    return field(default=default, metadata={"range": (least, most), "meaning": meaning})


def _switch(meaning: str) -> Any:
    return field(default=True, metadata={"meaning": meaning})


@dataclass(frozen=True)
class Parameters:
    """The settings of an interpretation, as ``interpret``, ``name`` and ``configure`` take them.

    The defaults suit the 1998 strategies, and ``kb.strategies.parameters`` has those in use.
    Each field's ``metadata`` gives its meaning and range.

    Parameters
    ----------
    relaxation, binary_matching, resegmentation, connected_components, cliques : bool
        False switches that operator off.
    parent_share, support_floor, stray_part, relation_power, exclusion, damping : float
        How relaxation weighs the support of parents, children and siblings.
    unknown, confident, alone, missing_part : float
        The matches that a label, a finished segment, a whole and an incomplete whole go by.
    least_weight : float
        With the photo strategies, the chance of being right that an outline needs.
    hypotheses, neighbors, resegmentations, steps : int
        Limits on work.
    segmenter : str, optional
        The first segmenter, by name. By default, the best learned.
    """

    relaxation: bool = _switch("Let parents, children and siblings revise each weight")
    binary_matching: bool = _switch("Match the relations between parts")
    resegmentation: bool = _switch("Segment doubtful regions again, as their hypotheses suggest")
    connected_components: bool = _switch("Group regions that touch")
    cliques: bool = _switch("Group regions that could be the parts of a known whole")
    parent_share: float = _setting(0.7, 0.05, 0.95, "α: the parents' share of a label's support")
    support_floor: float = _setting(0.003, 1e-4, 1, "Support for a label that nothing supports")
    stray_part: float = _setting(0, 0, 1, "Support for a part that is in no known whole")
    relation_power: float = _setting(1, 0, 10, "How strongly siblings' relations bear on a label")
    exclusion: float = _setting(0, 0, 20, "How strongly siblings compete for a part that is single")
    damping: float = _setting(0.5, 0, 0.9, "How much of its weight a hypothesis keeps each round")
    unknown: float = _setting(0.004, 1e-5, 0.5, "The match that a label must beat")
    confident: float = _setting(0.3, 0.01, 1, "A match this good is not segmented again")
    alone: float = _setting(0.1, 0.001, 1, "Objects whose relations match better form a whole")
    missing_part: float = _setting(0.1, 0.001, 1, "What a whole keeps of its match without a part")
    least_weight: float = _setting(0.2, 0, 1, "For photos: less likely outlines are not proposed")
    hypotheses: int = _setting(8, 1, 100, "Labels kept for a region")
    neighbors: int = _setting(8, 2, 100, "Nearest regions considered for a clique or a relation")
    resegmentations: int = _setting(12, 0, 100, "Rounds of resegmentation")
    steps: int = _setting(2000, 1, 1_000_000, "The most operators to run")
    segmenter: str | None = field(
        default=None,
        metadata={"meaning": "The first segmenter, by name; None for the best learned"},
    )

    def __post_init__(self) -> None:
        for setting in fields(self):
            if setting.type is bool and (value := getattr(self, setting.name)) not in (True, False):
                raise SceneError(f"{setting.name} is True or False, not {value!r}.")
            if "range" in setting.metadata:
                least, most = setting.metadata["range"]
                value = getattr(self, setting.name)
                kinds = (int,) if setting.type is int else (int, float)
                if not (isinstance(value, kinds) and least <= value <= most):
                    number = "a whole number" if setting.type is int else "a number"
                    raise SceneError(
                        f"{setting.name} is {number} from {least} to {most}, not {value!r}."
                    )

    def replace(self, **changes: Any) -> "Parameters":
        """A copy with the settings in ``changes``."""
        if strange := changes.keys() - vars(self).keys():
            raise SceneError(
                f"There is no parameter {min(strange)!r}. Choose from {', '.join(vars(self))}."
            )
        return Parameters(**vars(self) | changes)
