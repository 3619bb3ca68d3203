/** Commands on the selected regions. */

import { isWithin, partsOf, type Region, ROOT } from "../scene/scene";
import type { Workspace } from "../workspace";

export function addRegion(workspace: Workspace, parent: number) {
  workspace.outline.peel.value = 0;
  workspace.edit({ action: "add", parent, color: workspace.nextColor }, undefined, true);
  const { tool, erasing } = workspace.settings;
  if (tool.value === "select") tool.value = "snap";
  erasing.value = false;
}

export function group(workspace: Workspace) {
  const parents = new Set(workspace.outline.selected.value.map((region) => region.parent));
  if (parents.size > 1) return workspace.say("Only regions with the same parent can be grouped.");
  const { selectedIds: regions, nextColor: color } = workspace;
  workspace.edit({ action: "group", regions, color }, undefined, true);
}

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

export function shift(workspace: Workspace, way: "nearer" | "farther" | "in" | "out") {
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

export function cut(workspace: Workspace) {
  workspace.cut.value = workspace.selectedIds;
  workspace.say("Select the new whole, or nothing for the top level, and paste.");
}

export function paste(workspace: Workspace) {
  const ids = workspace.cut.value.filter((id) => workspace.scene.regions.has(id));
  workspace.cut.value = [];
  if (ids.length) moveInto(workspace, ids, workspace.outline.active.value?.id ?? ROOT);
}

export function stepSelection({ outline }: Workspace, step: number, extend = false) {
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

export function fold({ outline }: Workspace, closing: boolean) {
  const region = outline.active.value;
  if (!region) return;
  const isOpen = region.children.length > 0 && !outline.collapsed.value.has(region.id);
  if (closing && !isOpen && region.parent) outline.select([region.parent]);
  else if (!closing && isOpen) outline.select([region.children[0]]);
  else if (region.children.length) outline.setCollapsed(region.id, closing);
}

export function toggleLink(workspace: Workspace) {
  const region = workspace.outline.active.value;
  if (region?.link) workspace.edit({ action: "link", regions: [region.id] });
  else workspace.linking.value = workspace.linking.value === undefined ? region?.id : undefined;
}

export function toggle(workspace: Workspace, flag: "virtual" | "locked", regions: Region[]) {
  const on = !regions.every((region) => region[flag]);
  workspace.edit({ action: `set_${flag}`, regions: regions.map(({ id }) => id), on });
}

export function toggleHidden({ outline }: Workspace) {
  const selected = outline.selected.value;
  const hide = !selected.every(({ id }) => outline.hidden.value.has(id));
  for (const { id } of selected) outline.setHidden(id, hide);
}

export function travel(workspace: Workspace, action: "undo" | "redo") {
  if (action === "undo" && workspace.tool.value?.stepBack()) return;
  const [step] = workspace.scene[action];
  if (step) workspace.edit({ action, token: step.token });
}
