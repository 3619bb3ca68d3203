"""Giving a model's flat results their wholes, by what is known of which class is part of which."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from scenetree.cite.knowledge.names import folded, without_types
from scenetree.formats.predictions import Instance
from scenetree.formats.reading.drafts import NESTED_SHARE
from scenetree.learning.knowledge_file import KnowledgeFile, Unsaved
from scenetree.learning.overlap import MaskIndex
from scenetree.scene import Mask
from scenetree.storage.class_list import ClassList

# A part's name and its whole's. The whole of an object is "".
PartOf = set[tuple[str, str]]


class _Placed(NamedTuple):
    mask: Mask
    place: int


def taught_wholes(knowledge: KnowledgeFile | Unsaved, classes: ClassList) -> PartOf:
    """What the knowledge base's taxonomy and the class list say."""
    known = {(each.name, whole) for each in classes.classes for whole in each.wholes}
    if knowledge.stamp:
        from scenetree.cite.knowledge.taxonomy import WORLD

        taxonomy = knowledge.current().taxonomy
        known |= {
            (taxonomy.label(kind), "" if whole == WORLD else taxonomy.label(whole))
            for kind in taxonomy.graph
            for part in [kind, *taxonomy.generalizations(kind)]
            for whole in taxonomy.above(part, "part-of")
        }
    return known


def wholes_for(
    found: Sequence[Instance], known: PartOf, drawn: Sequence[Instance] = (), *, guess: bool = False
) -> list[int | None]:
    """The position of each one's whole: a larger one, of a class known for it, that holds most.

    Positions past the end of ``found`` are in ``drawn``, which also shows what is part of what.
    With ``guess``, one of an unknown class goes in the smallest that holds nearly all of it.
    """
    shown = {(each.name, "" if each.parent is None else drawn[each.parent].name) for each in drawn}
    wholes: dict[str, set[str]] = defaultdict(set)
    for part, whole in known | shown:
        if part:
            wholes[_key(part)].update([_key(whole)] if whole else [])
    keys = [_key(each.name) for each in (*found, *drawn)]
    sought = set().union(*wholes.values())
    index = MaskIndex(
        _Placed(each.mask, place)
        for place, each in enumerate((*found, *drawn))
        if not each.crowd and (guess or keys[place] in sought)
    )

    def whole_of(place: int) -> int | None:
        mask, kin = found[place].mask, wholes.get(keys[place])
        if not (kin or (guess and kin is None)):
            return None
        holders = [
            # Of those that hold it about equally well, the smallest is its own whole.
            (min(share, NESTED_SHARE), -other.mask.area, other.place)
            for other in index.near(mask)
            if kin is None or keys[other.place] in kin
            # A slightly larger namesake is another outline of the same thing.
            if other.mask.area > mask.area * (2 if keys[other.place] == keys[place] else 1)
            if (share := mask.shared_area(other.mask) / mask.area) > 0.5
            if kin or share >= NESTED_SHARE
        ]
        return max(holders)[2] if holders else None

    return [whole_of(place) for place in range(len(found))]


def _key(name: str) -> str:
    """A car that is seen from the side is a car."""
    return folded(without_types(name).partition(" @ ")[0])
