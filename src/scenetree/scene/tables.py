"""A scene as a graph and as a table."""

import copy
from typing import TYPE_CHECKING, Any

from scenetree.scene.tree import ROOT

if TYPE_CHECKING:
    import networkx
    import pandas

    from scenetree.scene.scene import Scene

COLUMNS = (
    "id", "name", "parent", "index", "level", "area", "visible_area", "top", "left", "bottom",
    "right", "virtual", "in_front_of", "locked", "color", "attributes",
)  # fmt: skip


def region_rows(scene: "Scene") -> list[dict[str, Any]]:
    """One dict of :data:`COLUMNS` for each region."""
    rendering = scene.rendering
    tree = rendering.tree
    nodes = list(tree.descendants())
    index = {id: i for node in tree.nodes.values() for i, id in enumerate(node.children)}
    seen = {id: mask.area for id, mask in rendering.regions().masks().items()}
    for node in reversed(nodes):
        seen[node.parent] = seen.get(node.parent, 0) + seen.setdefault(node.id, 0)
    rows = (
        (
            node.id,
            node.name,
            node.parent or None,
            index[node.id],
            len(tree.real_path(node.id)),
            node.mask.area,
            rendering.visible(node.id).area if node.virtual else seen[node.id],
            *node.mask.box,
            node.virtual,
            node.link,
            node.locked,
            node.color,
            copy.deepcopy(node.attributes),
        )
        for node in nodes
    )
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]


def region_table(scene: "Scene") -> "pandas.DataFrame":
    import pandas

    table = pandas.DataFrame(region_rows(scene), columns=list(COLUMNS))
    return table.astype({"parent": "Int64", "in_front_of": "Int64"}).set_index("id")


def tree_graph(scene: "Scene") -> "networkx.DiGraph":
    import networkx

    graph = networkx.DiGraph(name=scene.name)
    graph.add_node(ROOT, name="scene", level=0)
    for row in region_rows(scene):
        id, parent = row.pop("id"), row.pop("parent")
        graph.add_node(id, **row)
        graph.add_edge(parent or ROOT, id, index=row["index"])
    return graph
