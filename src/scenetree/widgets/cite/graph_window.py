"""The data graph: knowledge base, scene interpretation and visual interpretation, with links."""

from collections.abc import Iterator
from itertools import pairwise

from scenetree.cite.engine.nodes import SceneNode, VisualNode
from scenetree.cite.knowledge.taxonomy import UNKNOWN
from scenetree.widgets.cite.forest import Branch, pack
from scenetree.widgets.cite.selection import Item, Selection
from scenetree.widgets.cite.surface import ACCENT, PILL_HEIGHT, Pill, Surface, concept_color
from scenetree.widgets.plots.theme import MUTED

_WIDTH, _MARGIN, _HEADING = 1140, 10, 26
_MOST_CONCEPTS = 400
_DASHES = {"part-of": [], "type-of": [4, 3], "view-of": [1, 3]}
_WEAKEST_LINK = 0.02


class GraphWindow(Surface):
    """Each object is a small tree, and the trees wrap, so hundreds of nodes stay legible."""

    def __init__(self, selection: Selection) -> None:
        super().__init__("graph", self.click)
        self.selection, self.result = selection, selection.result
        self.all_links = False
        self.rivals = False
        self.pills: dict[Item, Pill] = {}
        self._branches: list[Branch] = []
        self._panels: list[tuple[str, float]] = []

    def click(self, x: float, y: float) -> None:
        self.selection.pick(next((b.item for b in self._branches if b.pill.holds(x, y)), None))

    def lay_out(self) -> None:
        graphs = self.result.state.graphs
        top = self.result.objects
        winners = set(self.result.nodes)
        losers = [node for node in graphs.elements.values() if node not in winners and self.rivals]
        unmirrored = [region for region in graphs.regions() if region not in graphs.elements]
        loose = [node.region for node in losers] + unmirrored
        title, concepts = self._concept_trees()
        scene = [
            *map(self._scene_tree, top),
            *(Branch(n, self._scene_pill(n, True)) for n in losers),
        ]
        visual = [self._visual_tree(node.region) for node in top]
        visual += [Branch(each, self._visual_pill(each, bool(each.members))) for each in loose]
        self._branches, self._panels, y = [], [], 0.0
        for name, trees in (
            (title, concepts),
            ("Scene interpretation", scene),
            ("Visual interpretation", visual),
        ):
            self._panels.append((name, y))
            y = pack(trees, _MARGIN, y + _HEADING, _WIDTH - _MARGIN) + 4
            self._branches += [branch for tree in trees for branch in tree.walk()]
        self.pills = {branch.item: branch.pill for branch in self._branches[::-1]}
        right = max((pill.x + pill.width for pill in self.pills.values()), default=0)
        self.size = (max(_WIDTH, int(right) + _MARGIN), int(y))

    def _concept_trees(self) -> tuple[str, list[Branch]]:
        taxonomy = self.result.state.memory.taxonomy
        elements = self.result.state.graphs.elements.values()
        found = {node.best.concept for node in self.result.nodes} - {UNKNOWN}
        found |= {general for concept in found for general in taxonomy.generalizations(concept)}
        title = "Knowledge base"
        trees: list[Branch] = []
        path: list[Branch] = []
        for concept, link, depth in taxonomy.outline():
            name = "*" * taxonomy.not_always_part_of(concept) + taxonomy.name(concept)
            pill = Pill(name, concept_color(concept), faint=bool(found) and concept not in found)
            branch = Branch(concept, pill, [], link)
            (path[depth - 1].children if depth else trees).append(branch)
            path[depth:] = [branch]
        if len(taxonomy.graph) > _MOST_CONCEPTS:
            likely = {h.concept for n in elements for h in n.labels() if h.weight > _WEAKEST_LINK}
            trees = [each for each in trees if any(b.item in likely for b in each.walk())]
            title += f" (what is hypothesised, of {len(taxonomy.graph) - 1:,} concepts)"
        return title, trees

    def _scene_pill(self, node: SceneNode, faint: bool = False) -> Pill:
        taxonomy, best = self.result.state.memory.taxonomy, node.best
        name = node.given or (taxonomy.name(best.concept) if node.hypotheses else "")
        text = f"{name} {'missing' if node.role == 'missing' else node.id}".strip()
        faint = faint or node.role == "missing"
        return Pill(text, concept_color(best.concept), weight=best.weight, faint=faint)

    def _scene_tree(self, node: SceneNode) -> Branch:
        graphs, concepts = self.result.state.graphs, self.result.state.memory.taxonomy.graph
        branch = Branch(node, self._scene_pill(node), [*map(self._scene_tree, graphs.parts(node))])
        for below, level in pairwise([node, *graphs.levels(node)]):
            branch.link = concepts[level.best.concept][below.best.concept]["link"]
            branch = Branch(level, self._scene_pill(level), [branch])
        return branch

    def _visual_pill(self, region: VisualNode, faint: bool = False) -> Pill:
        node = self.result.state.graphs.elements.get(region)
        return Pill(
            str(region.id), concept_color(node.best.concept if node else UNKNOWN), faint=faint
        )

    def _visual_tree(self, region: VisualNode) -> Branch:
        members = [self._visual_tree(member) for member in region.members]
        return Branch(region, self._visual_pill(region), members)

    def _hypothesis_links(self) -> Iterator[tuple[Item, Item, float, bool]]:
        """(upper item, lower item, weight, whether it belongs to the selection)."""
        chosen, concept = self.selection.nodes, self.selection.concept
        for node in (item for item in self.pills if isinstance(item, SceneNode)):
            selected = node in chosen
            for each in node.labels():
                marked = selected or each.concept == concept
                if each.weight > _WEAKEST_LINK and (marked or self.all_links):
                    yield each.concept, node, each.weight, marked
            if selected or self.all_links:
                yield node, node.region, 1.0, selected
            for member in node.members if self.pills[node].faint else ():
                if selected or member in chosen or self.all_links:
                    weight = self.result.scene_graph[node][member]["weight"]
                    yield node, member, weight, selected or member in chosen

    def paint(self) -> None:
        canvas = self.canvas
        canvas.stroke_style = canvas.fill_style = MUTED
        canvas.text_align, canvas.font = "left", "600 12px system-ui, sans-serif"
        for title, y in self._panels:
            canvas.fill_text(title, _MARGIN, y + _HEADING / 2)
            if y:
                # A thinner line would come and go as the canvas is scaled to the page.
                canvas.global_alpha = 0.3
                canvas.fill_rect(0, y, self.size[0], 1.5)
                canvas.global_alpha = 1.0
        canvas.text_align, canvas.font = "center", "11px system-ui, sans-serif"
        middle = PILL_HEIGHT / 2
        for link, dashes in _DASHES.items():
            canvas.set_line_dash(dashes)
            canvas.begin_path()
            for branch in self._branches:
                x, y = branch.pill.x + branch.pill.width, branch.pill.y + middle
                ends = [child.pill for child in branch.children if child.link == link]
                if ends and branch.frame:
                    canvas.move_to(x, y)
                    canvas.line_to(branch.frame[0], y)
                    canvas.rect(*branch.frame)
                    continue
                for end in ends:
                    canvas.move_to(x, y)
                    canvas.bezier_curve_to(
                        x + 9, y, end.x - 9, end.y + middle, end.x, end.y + middle
                    )
            canvas.stroke()
        canvas.set_line_dash([])

        linked: set[Item] = set(self.selection.items)
        for upper, lower, weight, marked in self._hypothesis_links():
            if upper in self.pills and lower in self.pills:
                linked.update((upper, lower) if marked else ())
                self._curve(self.pills[upper], self.pills[lower], weight, marked)
        for branch in self._branches:
            branch.pill.draw(canvas, selected=branch.item in linked)

    def _curve(self, upper: Pill, lower: Pill, weight: float, marked: bool) -> None:
        canvas = self.canvas
        canvas.stroke_style, canvas.global_alpha = (ACCENT, 0.9) if marked else (MUTED, 0.35)
        canvas.line_width = 0.5 + weight * (2 if marked else 0.7)
        start, end = upper.x + upper.width / 2, lower.x + lower.width / 2
        top, halfway = upper.y + PILL_HEIGHT / 2, (upper.y + lower.y + PILL_HEIGHT) / 2
        canvas.begin_path()
        canvas.move_to(start, top)
        canvas.bezier_curve_to(start, halfway, end, halfway, end, lower.y + PILL_HEIGHT / 2)
        canvas.stroke()
