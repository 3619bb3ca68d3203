"""The paper's text descriptions, of an interpretation and of a knowledge base."""

from collections.abc import Iterator

from scenetree._support.errors import printable
from scenetree.cite.engine.nodes import SceneNode
from scenetree.cite.engine.state import State
from scenetree.cite.knowledge.taxonomy import UNKNOWN, WORLD, Link, Taxonomy

_HEADINGS: dict[Link, str] = {
    "type-of": "Of Types:",
    "view-of": "With Views:",
    "part-of": "Constructed from:",
}


def describe_knowledge(taxonomy: Taxonomy) -> str:
    """As in Figure 18. A shared concept is spelled out once."""
    lines, seen = [f"World[{WORLD}] Consisting of:"], set()
    pending: list[tuple[int | str, int]] = [(concept, 1) for concept in taxonomy.roots()[::-1]]
    while pending:
        concept, depth = pending.pop()
        if isinstance(concept, str):
            lines.append("  " * depth + concept)
            continue
        below: list[tuple[int | str, int]] = []
        for link, heading in _HEADINGS.items() if concept not in seen else ():
            if children := taxonomy.below(concept, link):
                below += [(heading, depth), *((child, depth + 1) for child in children)]
        seen.add(concept)
        star = "*" * taxonomy.not_always_part_of(concept)
        first_heading = f" {below.pop(0)[0]}" if below else ""
        lines.append(f"{'  ' * depth}{star}{taxonomy.name(concept)}[{concept}]{first_heading}")
        pending += below[::-1]
    return "\n".join(map(printable, lines))


def describe_scene(state: State) -> str:
    """As in Figure 7: each winner under its types and views, with the weight of its label."""
    lines = ["World[0] (1.000) Consisting of:"]
    for node in state.top():
        lines += _lines(state, node, 1, alone=True)
    return "\n".join(map(printable, lines))


def _lines(state: State, node: SceneNode, depth: int, *, alone: bool) -> Iterator[str]:
    taxonomy, parts = state.memory.taxonomy, state.graphs.parts(node)
    chain = [node] if node.given else [*state.graphs.levels(node)[::-1], node]
    for each, below in zip(chain, [*chain[1:], None], strict=True):
        concept = each.best.concept
        if below is not None:
            is_view = taxonomy.above(below.best.concept, "view-of")
            ending = " Of View:" if is_view else " Of Type:"
        else:
            ending = " Constructed from:" * bool(parts) + " missing" * (node.role == "missing")
        star = "*" * (alone and concept != UNKNOWN and taxonomy.not_always_part_of(concept))
        name = each.given or star + taxonomy.name(concept)
        weight = "given" if each.given else f"{each.best.weight:.3f}"
        yield f"{'  ' * depth}{name}[{each.id}] ({weight}){ending}"
        depth += 1
    for part in parts:
        yield from _lines(state, part, depth, alone=False)
