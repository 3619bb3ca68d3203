"""Left and right: a photo in a mirror is a second example, with the sides exchanged."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from scenetree.cite.knowledge.names import same
from scenetree.cite.knowledge.taxonomy import Taxonomy
from scenetree.cite.strategies import Feature

_PAIRS = [
    ("left", "right"),
    ("l", "r"),
    ("links", "rechts"),
    ("linker", "rechter"),
    ("linke", "rechte"),
    ("linkes", "rechtes"),
    ("gauche", "droit"),
    ("gauche", "droite"),
    ("izquierdo", "derecho"),
    ("izquierda", "derecha"),
    ("左", "右"),
]
_OPPOSITES = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}
_WORD = re.compile(r"[左右]|A+(?!a)|A?a+")
"""In a name whose capitals, in any alphabet, are written A and whose small letters a."""
_PAIRED = re.compile(
    r"(eye|ear|brow|shoulder|arm|elbow|wrist|hand|hip|leg|knee|ankle|foot|paw|horn|wing)$"
)


def other_side(name: str) -> str:
    """The name with left and right exchanged.

    Examples
    --------
    >>> other_side("front_left_door"), other_side("RightEye"), other_side("headlight")
    ('front_right_door', 'LeftEye', 'headlight')
    """

    def exchange(match: re.Match[str]) -> str:
        word = name[match.start() : match.end()]
        if (opposite := _OPPOSITES.get(word.lower())) is None:
            return word
        return (
            opposite.upper() if word.isupper() else opposite.title() if word.istitle() else opposite
        )

    cases = "".join("A" if each.isupper() else "a" if each.islower() else each for each in name)
    return _WORD.sub(exchange, cases)


def _opposite(name: str, other: str) -> bool:
    """Whether two names differ only in a word for their side."""
    exchanged = same(other_side(name), other) or same(other_side(other), name)
    return exchanged and not same(name, other)


def _initials(name: str, beside: Iterable[str]) -> set[str]:
    """The name that differs from this only in an initial for its side, as ``reye`` from ``leye``.

    A lone pair may be chance, as "lamp" and "ramp" are, unless it is of a paired part of a body.
    """
    names = {each.casefold() for each in beside}
    stems = {each[1:] for each in names if each[:1] == "l" and f"r{each[1:]}" in names}
    initial, stem = name[:1].lower(), name[1:].casefold()
    if initial in ("l", "r") and stem in stems and (len(stems) > 1 or _PAIRED.search(stem)):
        return {_OPPOSITES[initial] + stem}
    return set()


def twins(taxonomy: Taxonomy) -> dict[int, int | None]:
    """What each concept is in a mirror: itself, its twin, or None if the twin is not known."""
    found: dict[int, int | None] = {}
    graph = taxonomy.graph
    for concept in list(graph):
        name = taxonomy.name(concept)
        sided = other_side(name) != name
        found[concept] = None if sided else concept
        if sided or name[:1] in "lrLR":
            # The hand of a left arm is twin to that of the right arm, and is left to itself.
            beside = {e: taxonomy.name(e) for above in graph.pred[concept] for e in graph[above]}
            short = _initials(name, beside.values())
            opposites = (
                each
                for each, other in beside.items()
                if _opposite(name, other) or other.casefold() in short
            )
            found[concept] = next(opposites, found[concept])
    return found


def imply_twins(taxonomy: Taxonomy, taught: set[int]) -> None:
    """A whole taught with one left and right pair has the other side of its other parts too."""
    for whole in list(taxonomy.graph)[1:]:
        if whole not in taxonomy.graph:
            continue
        names = {part: taxonomy.name(part) for part in taxonomy.below(whole, "part-of")}
        sided = {part: name for part, name in names.items() if other_side(name) != name}
        seen = [name for part, name in sided.items() if part in taught]
        paired = any(_among(other_side(name), seen) for name in seen)
        for part, name in sided.items():
            if part not in taught:
                implied = paired and _among(other_side(name), seen)
                if not implied and taxonomy.graph.degree(part) == 1:
                    taxonomy.remove(part)
            elif paired and not taxonomy.graph[part]:
                # "Gauche" does not tell whether the other is "droit" or "droite".
                spelled = "gauche" not in name.casefold()
                if spelled and not _among(other_side(name), names.values()):
                    taxonomy.link(taxonomy.add(other_side(name)), whole, "part-of")


def _among(name: str, names: Iterable[str]) -> bool:
    return any(same(name, each) for each in names)


def mirror_signs(features: Sequence[Feature]) -> np.ndarray:
    """What a mirror multiplies each column by."""
    signs = [-1 if feature.handed else 1 for feature in features]
    return np.repeat(signs, [feature.width for feature in features]).astype(np.float32)
