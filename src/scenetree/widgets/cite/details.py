"""The node display windows, as HTML."""

from collections.abc import Iterable
from html import escape

from scenetree.cite.engine.nodes import SceneNode, VisualNode
from scenetree.cite.explanation import Reason
from scenetree.cite.interpretation import Interpretation
from scenetree.widgets.cite.selection import Item

_HINT = "Click a region of the image, or a node of the graph below, to see why it has its label."


def details_html(result: Interpretation, item: Item | None) -> str:
    if item is None:
        return f'<p class="scenetree-cite-muted">{_HINT}</p>'
    if isinstance(item, SceneNode):
        return _scene_node(result, item)
    return _region(item) if isinstance(item, VisualNode) else _concept(result, item)


def _heading(title: str, note: str) -> str:
    return f'<h4>{escape(title)} <span class="scenetree-cite-muted">{escape(note)}</span></h4>'


def _reasons(title: str, reasons: Iterable[Reason]) -> str:
    rows = "".join(
        f"<tr><td>{escape(each.subject)}</td>"
        f'<td><span class="scenetree-cite-bar"><i style="width:{each.fit:.0%}"></i></span></td>'
        f'<td>{each.fit:.2f}</td><td class="scenetree-cite-muted">{escape(each.detail)}</td></tr>'
        for each in reasons
    )
    return f'<tr><th colspan="4">{title}</th></tr>{rows}'


def _facts(facts: dict[str, Iterable[str]]) -> str:
    texts = {title: "; ".join(values) for title, values in facts.items()}
    return "".join(f"<p><b>{title}</b> {escape(text)}</p>" for title, text in texts.items() if text)


def _scene_node(result: Interpretation, node: SceneNode) -> str:
    why = result.explain(node)
    note = f"scene node {node.id} · weight {why.weight:.2f} · match {why.evidence:.2f}"
    if node.role != "region":
        note = f"scene node {node.id} · weight {why.weight:.2f} · from the knowledge base"
    elif node not in result.nodes:
        note += f" · a rival clique, with belief {node.belief:.2f}"
    sections = "".join(_reasons(title, reasons) for title, reasons in why.sections().items())
    heading = _heading(node.given or why.label, note)
    return f"{heading}<table>{sections}</table>{_region(node.region)}"


def _region(region: VisualNode) -> str:
    heading = _heading(f"Visual node {region.id}", f"{region.outline.area:,} pixels")
    members = [str(member.id) for member in region.members]
    return heading + _facts({"Children": members, "Segmenters run": region.history})


def _concept(result: Interpretation, concept: int) -> str:
    memory = result.state.memory
    taxonomy = memory.taxonomy
    note = f"concept {concept} · {memory.records[concept].examples} examples"
    note += " · not always part-of" * taxonomy.not_always_part_of(concept)
    here = [f"node {node.id}" for node in result.nodes if node.best.concept == concept]
    return _heading(taxonomy.title(concept), note) + _facts(
        {
            "Type of": map(taxonomy.label, taxonomy.above(concept, "type-of")),
            "View of": map(taxonomy.label, taxonomy.above(concept, "view-of")),
            "Part of": map(taxonomy.label, taxonomy.wholes(concept)),
            "Types": map(taxonomy.name, taxonomy.below(concept, "type-of")),
            "Views": map(taxonomy.name, taxonomy.below(concept, "view-of")),
            "Parts": map(taxonomy.name, taxonomy.below(concept, "part-of")),
            "Matcher": [memory.kind(concept)],
            "Segmenters": [segmenter.name for segmenter in memory.segmenters(concept)],
            "Found as": here,
        }
    )
