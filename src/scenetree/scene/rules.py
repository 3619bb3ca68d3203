"""The rules that every scene keeps."""

from collections.abc import Iterable
from graphlib import CycleError
from itertools import islice, pairwise

from scenetree._support.errors import ContainmentError, LimitError, SceneError
from scenetree._support.limits import MAX_LEVELS, MAX_REGIONS
from scenetree.scene.order import placing_order
from scenetree.scene.tree import ROOT, Node, States, Tree


def check(tree: Tree, before: States) -> None:
    """Refuse a tree in which the nodes that were ``before`` now break a rule."""
    check_region_count(len(tree.nodes) - 1)
    relinked, rearranged = [], False
    for id, old in before.items():
        new = tree.nodes.get(id)
        if new is None:
            rearranged = True
        elif id != ROOT:
            _check_node(tree, old, new)
            rearranged |= old is not None and old.parent != new.parent
            if old is None or old.link != new.link:
                relinked.append(new)
    if broken := find_broken_link(tree, tree.linked() if rearranged else relinked):
        raise SceneError(f"{broken[0].title} cannot have that virtual link: {broken[1]}.")


def check_structure(tree: Tree, changed: States) -> None:
    """Refuse what is no tree. Edits always leave one, but two sets of edits together may not."""
    nodes = tree.nodes
    parts: dict[int, set[int]] = {}
    for id, old in changed.items():
        node = nodes.get(id)
        for each in {id, *(node.children if node else ()), *(old.children if old else ())} - {ROOT}:
            if part := nodes.get(each):
                if part.parent not in parts:
                    parts[part.parent] = set(getattr(nodes.get(part.parent), "children", ()))
                if each not in parts[part.parent]:
                    raise SceneError(f"{part.title} would be left without its whole.")
        if node and any(getattr(nodes.get(c), "parent", None) != id for c in node.children):
            raise SceneError(f"{node.title} would have a part that is gone.")
    for id in changed.keys() & nodes.keys():
        if any(islice(tree.ancestors(id), MAX_LEVELS, None)):
            raise SceneError(f"{tree[id].title} would be a part of itself.")


def check_region_count(count: int) -> None:
    if count > MAX_REGIONS:
        raise LimitError(f"A scene holds at most {MAX_REGIONS:,} regions.")


def check_locks(tree: Tree, before: States) -> None:
    """Refuse a change that reshapes or removes a locked region."""
    for id, old in before.items():
        new = tree.nodes.get(id)
        if old is not None and old.locked and (new is None or new.mask != old.mask):
            raise SceneError(f"{old.title} is locked. Unlock it to change it.")


def _check_node(tree: Tree, old: Node | None, new: Node) -> None:
    if new.virtual and new.parent == ROOT:
        raise SceneError(f"{new.title} cannot be virtual at the top level: it needs a real whole.")
    moved = old is None or old.parent != new.parent
    reshaped = old is not None and old.mask is not new.mask
    if moved:
        _check_nesting(tree, new)
    if (moved or reshaped) and new.parent != ROOT:
        _check_inside(new, tree[new.parent])
    if reshaped:
        for child in new.children:
            _check_inside(tree[child], new)


def _check_nesting(tree: Tree, node: Node) -> None:
    levels = sum(1 for _ in tree.ancestors(node.id))
    generation = [node]
    while generation:
        levels += 1
        if levels > MAX_LEVELS:
            raise LimitError(f"Parts nest at most {MAX_LEVELS} levels deep.")
        generation = [tree[child] for member in generation for child in member.children]


def _check_inside(part: Node, whole: Node) -> None:
    if not part.mask <= whole.mask:
        outside = (part.mask - whole.mask).area
        raise ContainmentError(
            f"{outside:,} of the {part.mask.area:,} pixels of {part.title} "
            f"would lie outside {whole.title}."
        )


def find_broken_link(tree: Tree, suspects: Iterable[Node]) -> tuple[Node, str] | None:
    """A region whose virtual link is not allowed, and why. Only the suspects can be the cause."""
    linked = [node for node in suspects if node.link is not None]
    for node in linked:
        if node.link is None or node.link == ROOT or node.link not in tree.nodes:
            return node, "its target is gone"
        if node.link == node.id:
            return node, "it points at itself"
        if any(whole.id == node.link for whole in tree.ancestors(node.id)):
            return node, f"it is a part of {tree[node.link].title}"
        if any(whole.id == node.id for whole in tree.ancestors(node.link)):
            return node, f"{tree[node.link].title} is one of its parts"
    if linked:
        try:
            placing_order(tree, (node.id for node in linked)).prepare()
        except CycleError as error:
            for target, id in pairwise(error.args[1]):
                if tree[id].link == target:
                    return tree[id], "the links go round in a cycle"
    return None
