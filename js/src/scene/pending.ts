/** What a scene will look like once the kernel has applied the edits that wait for it. */

import type { Gesture } from "../kernel/protocol";
import type { Mask } from "../masks/mask";
import { isWithin, type Region, ROOT, type Scene, wholesOf } from "./scene";

export interface Pending {
  gesture: Gesture;
  mask: Mask;
  /** For the region that it makes, if any. */
  id: number;
  token: string;
}

export function withPending(scene: Scene, edits: Pending[]): Scene {
  if (!edits.length) return scene;
  let { undo, redo } = scene;
  for (const { gesture, token } of edits) {
    if (gesture.action === "undo") [undo, redo] = [undo.slice(1), [...undo.slice(0, 1), ...redo]];
    else if (gesture.action === "redo")
      [undo, redo] = [[...redo.slice(0, 1), ...undo], redo.slice(1)];
    else [undo, redo] = [[{ token, action: gesture.action }, ...undo], []];
  }
  const standing = new Set(undo.map((step) => step.token));
  return foresee(
    { ...scene, undo, redo },
    edits.filter((edit) => standing.has(edit.token)),
  );
}

/** Strokes, names and the like show at once. Changes of structure wait for the kernel's rules. */
export function foresee(before: Scene, edits: Omit<Pending, "token">[]): Scene {
  const regions = new Map(before.regions);
  const scene = { ...before, regions };
  const update = (region: Region, fields: Partial<Region>) =>
    regions.set(region.id, { ...region, ...fields });
  const grow = (id: number, mask: Mask) => {
    for (const whole of wholesOf(scene, id)) update(whole, { mask: whole.mask.or(mask) });
  };

  for (const { gesture, mask, id } of edits) {
    const { action, name = "", color = "#808080", on = false } = gesture;
    const parent = regions.get(gesture.parent ?? ROOT);
    if (action === "done") scene.done = on;
    if (action === "add" && parent) {
      const fields = { id, name, color, mask, number: scene.nextId++, parent: parent.id };
      const blank = { children: [], virtual: false, link: null, locked: false, attributes: {} };
      regions.set(id, { ...fields, ...blank });
      update(parent, { children: [id, ...parent.children] });
      scene.layers = scene.layers.toSpliced(frontOf(scene, parent), 0, [id, id]);
      if (gesture.fit === "grow") grow(id, mask);
    }
    for (const region of gesture.regions?.flatMap((target) => regions.get(target) ?? []) ?? []) {
      if (action === "paint") update(region, { mask: region.mask.or(mask) });
      if (action === "paint" && gesture.fit === "grow") grow(region.id, mask);
      if (action === "erase") update(region, { mask: region.mask.minus(mask) });
      if (action === "rename") update(region, { name });
      if (action === "recolor") update(region, { color });
      if (action === "set_locked") update(region, { locked: on });
    }
  }
  return scene;
}

/** A provisional place for a new part: just after all that its whole draws. */
function frontOf(scene: Scene, parent: Region): number {
  const whole = [parent, ...wholesOf(scene, parent.id)].find((region) => !region.virtual);
  if (!whole?.id) return scene.layers.length;
  return scene.layers.findLastIndex(([id]) => isWithin(scene, id, whole.id)) + 1;
}
