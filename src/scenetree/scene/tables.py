"""The table of regions, for one scene or for a folder's, and a scene as a graph."""

import copy
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from scenetree.scene.rendering import Rendering
from scenetree.scene.tree import ROOT, Tree

if TYPE_CHECKING:
    import networkx
    import pandas

    from scenetree.scene.scene import Scene

NUMBERS = (
    "id", "parent", "index", "level", "area", "visible_area", "top", "left", "bottom", "right",
    "virtual", "in_front_of", "locked",
)  # fmt: skip


class Texts(msgspec.Struct, kw_only=True, array_like=True, gc=False):
    """The columns that are not numbers. ``wholes`` are the names above, innermost first."""

    names: list[str] = []
    wholes: list[tuple[str, ...]] = []
    colors: list[str] = []
    attributes: list[dict[str, Any]] = []
    notes: list[str] = []


def describe_regions(tree: Tree, visible_areas: Mapping[int, int], texts: Texts) -> np.ndarray:
    """Fill in ``texts``, and return a row of :data:`NUMBERS` for each region."""
    index = {id: place for node in tree.nodes.values() for place, id in enumerate(node.children)}
    levels, wholes, rows = {ROOT: 0}, {ROOT: tuple[str, ...]()}, []
    for node in tree.descendants():
        id, parent, mask = node.id, node.parent, node.mask
        levels[id] = levels[parent] + (not node.virtual)
        wholes[id] = (node.name, *wholes[parent])
        place, size = (id, parent, index[id], levels[id]), (mask.area, visible_areas[id], *mask.box)
        rows.append((*place, *size, node.virtual, node.link or ROOT, node.locked))
        texts.names.append(node.name)
        texts.wholes.append(wholes[parent])
        texts.colors.append(node.color)
        texts.notes.append(node.note)
        texts.attributes.append(dict(node.attributes))
    return np.array(rows, np.int32).reshape(-1, len(NUMBERS))


def regions_frame(texts: Sequence[Texts], numbers: Sequence[np.ndarray]) -> "pandas.DataFrame":
    """One row for each region of some scenes."""
    import pandas

    rows = np.concatenate([np.empty((0, len(NUMBERS)), np.int32), *numbers])
    columns: dict[str, Any] = dict(zip(NUMBERS, rows.T.astype(np.int64), strict=True))
    for name in ("parent", "in_front_of"):
        columns[name] = pandas.arrays.IntegerArray(columns[name], columns[name] == ROOT)
    for name in ("virtual", "locked"):
        columns[name] = columns[name].astype(bool)
    wholes, area = [names for each in texts for names in each.wholes], columns["area"]
    return pandas.DataFrame(
        {
            "id": columns.pop("id"),
            "name": [name for each in texts for name in each.names],
            "parent": columns.pop("parent"),
            "parent_name": [names[0] if names else None for names in wholes],
            "wholes": pandas.Series(wholes, dtype=object),
            "hidden": (area - columns["visible_area"]) / np.maximum(area, 1),
            **columns,
            "color": [color for each in texts for color in each.colors],
            "note": [note for each in texts for note in each.notes],
            "attributes": [copy.deepcopy(a) if a else {} for t in texts for a in t.attributes],
        }
    )


def scene_table(scene: "Scene", properties: Any, masks: Any, spacing: Any) -> "pandas.DataFrame":
    from scenetree.scene.properties import Measurement

    measurement, rendering = Measurement.checked(properties, masks, spacing), scene.rendering
    texts, numbers = _described(rendering)
    table = regions_frame([texts], [numbers]).set_index("id")
    measured = measurement.of(scene.detached(rendering.tree)) if measurement.properties else None
    return table if measured is None else measurement.added_to(table, measured.loc[table.index])


def tree_graph(scene: "Scene") -> "networkx.DiGraph":
    import networkx

    graph = networkx.DiGraph(name=scene.name)
    graph.add_node(ROOT, name="scene", level=0)
    texts, numbers = _described(scene.rendering)
    rows = zip(numbers.tolist(), texts.names, texts.colors, texts.attributes, strict=True)
    for values, name, color, attributes in rows:
        row = dict(zip(NUMBERS, values, strict=True))
        id, parent = row.pop("id"), row.pop("parent")
        row |= {flag: bool(row[flag]) for flag in ("virtual", "locked")}
        row |= {"in_front_of": row["in_front_of"] or None, "attributes": copy.deepcopy(attributes)}
        graph.add_node(id, name=name, color=color, **row)
        graph.add_edge(parent, id, index=row["index"])
    return graph


def _described(rendering: Rendering) -> tuple[Texts, np.ndarray]:
    nodes = list(rendering.tree.descendants())
    seen = {id: mask.area for id, mask in rendering.regions().masks().items()}
    for node in reversed(nodes):
        seen[node.parent] = seen.get(node.parent, 0) + seen.setdefault(node.id, 0)
    seen |= {node.id: rendering.visible(node.id).area for node in nodes if node.virtual}
    return (texts := Texts()), describe_regions(rendering.tree, seen, texts)
