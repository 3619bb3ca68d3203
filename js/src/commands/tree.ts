/** Commands that move about the tree, and move regions in it. */

import { effect } from "@preact/signals";
import { isFold, type Line, regionsOf } from "../scene/rows";
import { partsOf, ROOT, wholesOf } from "../scene/scene";
import type { Workspace } from "../workspace";
import { type Command, repeating, some } from "./command";

const level = (count: number): Command => ({
  label: `Show ${count === 1 ? "objects only" : `${count} levels`}`,
  keys: [`Alt+${count}`, `${count}`],
  run: (w) => w.outline.showLevels(count),
});

export const TREE_COMMANDS = {
  up: repeating("Select the row above", ["ArrowUp"], (w) => stepSelection(w, -1)),
  down: repeating("Select the row below", ["ArrowDown"], (w) => stepSelection(w, 1)),
  first: { label: "Select the first row", keys: ["Home"], run: (w) => selectRow(w, 0) },
  last: { label: "Select the last row", keys: ["End"], run: (w) => selectRow(w, -1) },
  extendUp: repeating("Extend upwards", ["Shift+ArrowUp"], (w) => stepSelection(w, -1, true)),
  extendDown: repeating("Extend downwards", ["Shift+ArrowDown"], (w) => stepSelection(w, 1, true)),
  collapse: repeating("Collapse", ["ArrowLeft"], (w) => fold(w, true)),
  expand: repeating("Expand", ["ArrowRight"], (w) => fold(w, false)),
  nearer: repeating("Bring nearer", ["Alt+ArrowUp"], (w) => shift(w, "nearer")),
  farther: repeating("Send farther", ["Alt+ArrowDown"], (w) => shift(w, "farther")),
  indent: {
    label: "Make part of the row beside",
    keys: ["Alt+ArrowRight"],
    run: (w) => shift(w, "in"),
  },
  outdent: {
    label: "Take out of its whole",
    keys: ["Alt+ArrowLeft"],
    run: (w) => shift(w, "out"),
  },
  cut: { label: "Pick up", keys: ["Mod+X"], enabled: some, run: cut },
  filter: { label: "Filter the tree", keys: ["/"], run: focusFilter },
  hideClass: { label: "Hide or show the class", keys: ["Alt+H"], run: toggleClasses },
  level1: level(1),
  level2: level(2),
  level3: level(3),
  allLevels: {
    label: "Show all levels",
    keys: ["Alt+0", "0"],
    run: (w) => w.outline.showLevels(Infinity),
  },
} satisfies Record<string, Command>;

/** Of some regions, those that are not inside another of them, nearest first. */
function outermost({ scene }: Workspace, ids: number[]): number[] {
  const chosen = new Set(ids);
  const under = (id: number): number[] =>
    chosen.has(id) ? [id] : (scene.regions.get(id)?.children.flatMap(under) ?? []);
  return under(ROOT);
}

/** Make regions parts of `parent`, just in front of the sibling `before`, or else farthest. */
export function move(workspace: Workspace, ids: number[], parent: number, before?: number) {
  const { scene, outline } = workspace;
  const regions = outermost(workspace, ids);
  const moved = new Set(regions);
  if (moved.has(parent) || wholesOf(scene, parent).some(({ id }) => moved.has(id)))
    return workspace.say("A region cannot be made a part of itself.");
  const siblings = scene.regions.get(parent)?.children ?? [];
  const from = before === undefined ? siblings.length : siblings.indexOf(before);
  const target = siblings.slice(from).find((id) => !moved.has(id));
  const others = siblings.filter((id) => !moved.has(id));
  const at = target === undefined ? others.length : others.indexOf(target);
  if (others.toSpliced(at, 0, ...regions).join() === siblings.join()) return;
  outline.setCollapsed(parent, false);
  workspace.edit({ action: "move", regions, parent, target });
}

export const moveInto = (workspace: Workspace, ids: number[], parent: number) =>
  move(workspace, ids, parent, workspace.scene.regions.get(parent)?.children[0]);

/** Move the selected rows, as one block. */
function shift(workspace: Workspace, way: "nearer" | "farther" | "in" | "out") {
  const { scene } = workspace;
  const ids = outermost(workspace, workspace.selectedIds);
  const parents = new Set(ids.map((id) => scene.regions.get(id)?.parent ?? ROOT));
  if (!ids.length) return workspace.say("Select the rows to move.");
  if (parents.size > 1) return workspace.say("Only parts of one whole can be moved together.");
  const [parent] = parents;
  const siblings = partsOf(scene, parent).flatMap(({ id, proposed }) =>
    proposed && !ids.includes(id) ? [] : id,
  );
  const [first, last] = [siblings.indexOf(ids[0]), siblings.indexOf(ids[ids.length - 1])];
  const isScattered = last - first >= ids.length;
  const these = ids.length === 1 ? "It is" : "They are";
  if (way === "nearer") {
    if (first > 0 || isScattered) move(workspace, ids, parent, siblings[Math.max(first - 1, 0)]);
    else workspace.say(`${these} already nearest.`);
  } else if (way === "farther") {
    if (last < siblings.length - 1 || isScattered) move(workspace, ids, parent, siblings[last + 2]);
    else workspace.say(`${these} already farthest.`);
  } else if (way === "in") {
    const moved = new Set(ids);
    const beside = siblings[first - 1] ?? siblings.find((id) => !moved.has(id));
    if (beside) moveInto(workspace, ids, beside);
    else workspace.say("There is no row beside to become a part of.");
  } else if (parent) move(workspace, ids, scene.regions.get(parent)?.parent ?? ROOT, parent);
  else workspace.say(`${these} already at the top level.`);
}

function cut(workspace: Workspace) {
  workspace.cut.value = workspace.selectedIds;
  workspace.say("Select the new whole, or nothing for the top level, and paste.");
}

const idsOf = (line: Line) => regionsOf(line).map(({ id }) => id);

function stepSelection({ outline }: Workspace, step: number, extend = false) {
  const lines = outline.lines.value;
  const index = outline.cursor.value;
  const here = lines[index];
  // Within a closed fold, the steps go from one of its regions to the next.
  const fold = lines.find((line) => isFold(line) && line.below.includes(here));
  const alike = fold?.below[fold.below.indexOf(here) + step];
  const ahead =
    step > 0 ? lines.slice(index + 1) : lines.slice(0, index < 0 ? undefined : index).reverse();
  const isOpenFold = (line: Line) => isFold(line) && outline.openFolds.value.has(line.key);
  const next = ahead.find((line) => !(extend && (isOpenFold(line) || line === fold)));
  const isInside = step > 0 ? here?.below.includes(next as Line) : next && next.level > here?.level;
  const line = (!isInside && alike) || next;
  if (!line) return;
  const ids = idsOf(line);
  if (!extend || !here) outline.select(ids);
  else if (outline.isSelected(line)) outline.setSelected(idsOf(here), false);
  else outline.setSelected(ids, true);
}

function fold({ outline }: Workspace, closing: boolean) {
  const lines = outline.lines.value;
  const line = lines[outline.cursor.value];
  if (!line) return;
  const isOpen = isFold(line) ? outline.openFolds.value.has(line.key) : line.below.length > 0;
  const above = lines.find((other) => other.below.includes(line));
  const opens = isFold(line) || line.region.children.length > 0;
  if (closing && !isOpen && above) outline.select(idsOf(above));
  else if (!closing && isOpen) outline.select(idsOf(line.below[0]));
  else if (isFold(line)) outline.setFoldOpen(line, !closing);
  else if (opens) outline.setCollapsed(line.region.id, closing);
}

function selectRow({ outline }: Workspace, index: number) {
  const line = outline.lines.value.at(index);
  if (line) outline.select(idsOf(line));
}

/** Select the first `most` regions that the filter lets through. */
export function selectMatches({ outline }: Workspace, most: number) {
  const matches = new Set(outline.matches.value);
  const rows = outline.rows.value.filter(({ region }) => matches.has(region));
  if (rows.length) outline.select(rows.slice(0, most).map(({ region }) => region.id));
}

function focusFilter({ outline }: Workspace, root: HTMLElement) {
  outline.filter.value ??= "";
  // After the render that may first put the field there, and before the next key.
  queueMicrotask(() => {
    const field = root.querySelector<HTMLInputElement>(".st-filter input");
    field?.focus();
    field?.select();
  });
}

/** Hide or show the classes of the selection. With none selected, show every class. */
function toggleClasses(workspace: Workspace) {
  const { outline } = workspace;
  const hidden = outline.hiddenClasses.value;
  const names = [...new Set(outline.selected.value.flatMap(({ name }) => name || []))];
  if (names.length) outline.setClassesHidden(names, !hidden.has(names[0]));
  else if (hidden.size) outline.setClassesHidden([...hidden], false);
  else workspace.say("Select a region of the class to hide.");
}

/** What is drawn must show: picking a hidden class shows it, and hiding the current one drops it. */
export function keepCurrentClassShown({ outline, classes: { current } }: Workspace): () => void {
  const stops = [
    effect(() => {
      if (current.value) outline.setClassesHidden([current.value], false);
    }),
    effect(() => {
      if (outline.hiddenClasses.value.has(current.peek() ?? "")) current.value = undefined;
    }),
  ];
  return () => {
    for (const stop of stops) stop();
  };
}
