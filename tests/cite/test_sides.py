"""Which names are the two sides of one thing."""

import pytest

from scenetree.cite.knowledge.taxonomy import WORLD, Taxonomy
from scenetree.cite.photos.sides import imply_twins, other_side, twins


def mirrored(*names):
    """What each part of a whole that was taught with these is called in a mirror."""
    taxonomy = Taxonomy()
    whole = taxonomy.resolve("whole", WORLD)
    imply_twins(taxonomy, {whole, *(taxonomy.resolve(name, whole) for name in names)})
    found = twins(taxonomy)
    parts = taxonomy.below(whole, "part-of")
    return {taxonomy.name(part): found[part] and taxonomy.name(found[part]) for part in parts}


def both_ways(*pairs):
    return {one: other for pair in pairs for one, other in (pair, pair[::-1])}


@pytest.mark.parametrize("name", ["Rückspiegel", "Lèvre", "TÜR", "Räder 2"])
def test_a_capital_beside_an_accent_is_no_side(name):
    assert other_side(name) == name


@pytest.mark.parametrize(
    "pairs",
    [
        [("Tür links", "Tür rechts"), ("Rückspiegel", "Rückspiegel")],
        [("Rücklicht links", "Rücklicht rechts")],
        [("main gauche", "main droite"), ("bras gauche", "bras droit")],
        [("左眼", "右眼"), ("armL", "armR")],
        [("leye", "reye")],
        [("lfho", "rfho"), ("lbho", "rbho")],
        [("lamp", "lamp"), ("ramp", "ramp")],
    ],
)
def test_twins_are_found_and_none_are_made_up(pairs):
    assert mirrored(*both_ways(*pairs)) == both_ways(*pairs)
