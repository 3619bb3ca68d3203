/** Commands that move about the tree, and move regions in it. */

import { isWithin, partsOf, type Region, ROOT } from "../scene/scene";
import type { Workspace } from "../workspace";
import { type Command, repeating, some } from "./command";

const level = (count: number): Command => ({
  label: `Show ${count === 1 ? "objects only" : `${count} levels`}`,
  keys: [`${count}`],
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
  paste: { label: "Put into the selected whole", keys: ["Mod+V"], run: paste },
  level1: level(1),
  level2: level(2),
  level3: level(3),
  allLevels: { label: "Show all levels", keys: ["0"], run: (w) => w.outline.showLevels(Infinity) },
} satisfies Record<string, Command>;

/** Of some regions, those that are not inside another of them, in the order of their rows. */
function outermost({ scene, outline }: Workspace, ids: number[]): number[] {
  const chosen = new Set(ids);
  const found: number[] = [];
  for (const { region } of outline.rows.value) {
    const inLast = found.length > 0 && isWithin(scene, region.id, found[found.length - 1]);
    if (chosen.delete(region.id) && !inLast) found.push(region.id);
  }
  return [...found, ...[...chosen].filter((id) => !found.some((f) => isWithin(scene, id, f)))];
}

/** Make regions parts of `parent`, just in front of the sibling `before`, or else farthest. */
export function move(workspace: Workspace, ids: number[], parent: number, before?: number) {
  const regions = outermost(workspace, ids);
  const siblings = workspace.scene.regions.get(parent)?.children ?? [];
  const from = before === undefined ? siblings.length : siblings.indexOf(before);
  const target = siblings.slice(from).find((id) => !regions.includes(id));
  const others = siblings.filter((id) => !regions.includes(id));
  const at = target === undefined ? others.length : others.indexOf(target);
  if (others.toSpliced(at, 0, ...regions).join() === siblings.join()) return;
  workspace.outline.setCollapsed(parent, false);
  workspace.edit({ action: "move", regions, parent, target });
}

export const moveInto = (workspace: Workspace, ids: number[], parent: number) =>
  move(workspace, ids, parent, workspace.scene.regions.get(parent)?.children[0]);

function neighbours(workspace: Workspace, region: Region) {
  const siblings = partsOf(workspace.scene, region.parent).map(({ id }) => id);
  const index = siblings.indexOf(region.id);
  return (offset: number): number | undefined => siblings[index + offset];
}

function shift(workspace: Workspace, way: "nearer" | "farther" | "in" | "out") {
  const region = workspace.outline.active.value;
  if (!region) return;
  const sibling = neighbours(workspace, region);
  const whole = workspace.scene.regions.get(region.parent);
  const adjacent = sibling(-1) ?? sibling(1);
  const ids = [region.id];
  if (way === "nearer" && sibling(-1)) move(workspace, ids, region.parent, sibling(-1));
  if (way === "farther" && sibling(1)) move(workspace, ids, region.parent, sibling(2));
  if (way === "in" && adjacent) moveInto(workspace, ids, adjacent);
  if (way === "out" && whole?.id) move(workspace, ids, whole.parent, whole.id);
}

function cut(workspace: Workspace) {
  workspace.cut.value = workspace.selectedIds;
  workspace.say("Select the new whole, or nothing for the top level, and paste.");
}

function paste(workspace: Workspace) {
  const ids = workspace.cut.value.filter((id) => workspace.scene.regions.has(id));
  workspace.cut.value = [];
  if (ids.length) moveInto(workspace, ids, workspace.outline.active.value?.id ?? ROOT);
}

function stepSelection({ outline }: Workspace, step: number, extend = false) {
  const rows = outline.rows.value;
  const selected = outline.selected.value.map(({ id }) => id);
  const index = rows.findIndex(({ region }) => region.id === selected.at(-1));
  const id = (index < 0 ? rows.at(step > 0 ? 0 : -1) : rows[index + step])?.region.id;
  if (id === undefined) return;
  if (!extend) outline.select([id]);
  else
    outline.select(
      selected.at(-2) === id ? selected.slice(0, -1) : [...new Set([...selected, id])],
    );
}

function fold({ outline }: Workspace, closing: boolean) {
  const region = outline.active.value;
  if (!region) return;
  const isOpen = region.children.length > 0 && !outline.collapsed.value.has(region.id);
  if (closing && !isOpen && region.parent) outline.select([region.parent]);
  else if (!closing && isOpen) outline.select([region.children[0]]);
  else if (region.children.length) outline.setCollapsed(region.id, closing);
}

function selectRow({ outline }: Workspace, index: number) {
  const row = outline.rows.value.at(index);
  if (row) outline.select([row.region.id]);
}
