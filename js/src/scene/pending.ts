/** What a scene will look like once the kernel has applied the edits that wait for it. */

import type { Gesture } from "../kernel/protocol";
import { Mask } from "../masks/mask";
import { isWithin, type Region, ROOT, type Scene, wholesOf } from "./scene";

export interface Pending {
  gesture: Gesture;
  mask: Mask;
  /** For the region that it makes, if any. */
  id: number;
  token: string;
}

/** `states` holds earlier scenes, by the token of the step that was last done in each. */
export function withPending(scene: Scene, states: Map<string, Scene>, edits: Pending[]): Scene {
  if (!edits.length) return scene;
  let { undo, redo } = scene;
  for (const { gesture, token } of edits) {
    if (gesture.action === "undo") [undo, redo] = [undo.slice(1), [...undo.slice(0, 1), ...redo]];
    else if (gesture.action === "redo")
      [undo, redo] = [[...redo.slice(0, 1), ...undo], redo.slice(1)];
    else [undo, redo] = [[{ token, action: gesture.action }, ...undo], []];
  }
  const standing = new Set(undo.map((step) => step.token));
  const pending = new Set(edits.map((edit) => edit.token));
  const base = states.get(undo.find(({ token }) => !pending.has(token))?.token ?? "") ?? scene;
  return foresee(
    { ...base, undo, redo, nextId: scene.nextId },
    edits.filter((edit) => standing.has(edit.token)),
  );
}

/** A guess, with no rules checked. What needs them, such as paint order, waits for the kernel. */
export function foresee(before: Scene, edits: Omit<Pending, "token">[]): Scene {
  const draft = new Draft(before);
  for (const edit of edits) draft.apply(edit);
  return draft.scene;
}

class Draft {
  private readonly regions: Map<number, Region>;
  readonly scene: Scene;

  constructor(before: Scene) {
    this.regions = new Map(before.regions);
    this.scene = { ...before, regions: this.regions };
  }

  apply({ gesture, mask, id }: Omit<Pending, "token">) {
    const { action, name = "", color = "#808080", on = false, parent = ROOT } = gesture;
    const targets = gesture.regions?.flatMap((target) => this.regions.get(target) ?? []) ?? [];
    if (action === "done") this.scene.done = on;
    if (action === "add" && this.regions.has(parent)) {
      this.make({ id, name, color, mask, parent }, this.frontOf(parent));
      this.place([id], parent, this.regions.get(parent)?.children[0]);
    }
    if (action === "group") this.group(id, color, targets);
    if (action === "move" && targets.every((region) => region.parent === parent))
      this.place(
        targets.map((region) => region.id),
        parent,
        gesture.target,
      );
    for (const region of targets) {
      if (action === "paint") this.update(region.id, { mask: region.mask.or(mask) });
      if (action === "erase") this.update(region.id, { mask: region.mask.minus(mask) });
      if (action === "rename") this.update(region.id, { name });
      if (action === "recolor") this.update(region.id, { color });
      if (action === "set_locked") this.update(region.id, { locked: on });
      if (action === "remove" || (action === "reject" && region.proposed))
        this.remove(region.id, on);
      for (const whole of action === "paint" && gesture.fit === "grow"
        ? wholesOf(this.scene, region.id)
        : [])
        this.update(whole.id, { mask: whole.mask.or(mask) });
    }
  }

  private update(id: number, fields: Partial<Region>) {
    const region = this.regions.get(id);
    if (region) this.regions.set(id, { ...region, ...fields });
  }

  private make(fields: Pick<Region, "id" | "name" | "color" | "mask" | "parent">, layer: number) {
    const { scene } = this;
    const blank = { children: [], virtual: false, link: null, locked: false, attributes: {} };
    this.regions.set(fields.id, {
      ...fields,
      ...blank,
      number: scene.nextId++,
      origin: null,
      proposed: false,
    });
    scene.layers = scene.layers.toSpliced(layer, 0, [fields.id, fields.id]);
  }

  /** Put regions under `parent`, just in front of the sibling `before`, or else farthest. */
  private place(ids: number[], parent: number, before?: number) {
    const others = this.regions.get(parent)?.children.filter((id) => !ids.includes(id)) ?? [];
    const index = before === undefined ? -1 : others.indexOf(before);
    this.update(parent, {
      children: others.toSpliced(index < 0 ? others.length : index, 0, ...ids),
    });
    for (const id of ids) this.update(id, { parent });
  }

  private detach(ids: number[], parent: number) {
    const children = this.regions.get(parent)?.children.filter((id) => !ids.includes(id));
    this.update(parent, { children });
  }

  private group(id: number, color: string, members: Region[]) {
    if (!members.length) return;
    const { parent } = members[0];
    const ids = this.regions
      .get(parent)
      ?.children.filter((child) => members.some((m) => m.id === child));
    if (ids?.length !== members.length) return;
    const mask = Mask.union(
      members.map((member) => member.mask),
      members[0].mask.height,
    );
    const layer = this.scene.layers.findIndex(([drawn]) => ids.includes(drawn));
    this.make({ id, name: "", color, mask, parent }, Math.max(layer, 0));
    this.place([id], parent, ids[0]);
    this.detach(ids, parent);
    this.place(ids, id);
  }

  private remove(id: number, keepParts: boolean) {
    const region = this.regions.get(id);
    if (!region || region.locked) return;
    if (keepParts) this.place(region.children, region.parent, id);
    else for (const child of region.children) this.remove(child, false);
    this.detach([id], region.parent);
    this.regions.delete(id);
  }

  /** A provisional place for a new part: just after all that its whole draws. */
  private frontOf(parent: number): number {
    const { scene } = this;
    const line = [this.regions.get(parent), ...wholesOf(scene, parent)];
    const whole = line.find((region) => !region?.virtual);
    if (!whole?.id) return scene.layers.length;
    return scene.layers.findLastIndex(([id]) => isWithin(scene, id, whole.id)) + 1;
  }
}
