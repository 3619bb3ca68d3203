/** The page's copy of a scene. Python owns the rules and the paint order; this only reads them. */

import type { NodeFields, Step } from "../kernel/protocol";
import type { Mask } from "../masks/mask";

export const ROOT = 0;

export interface Region extends NodeFields {
  mask: Mask;
  /** Its id in Python, or a guess at it until the kernel has answered. */
  number: number;
  /** Whether it is a proposal that waits for a decision, and so is not in Python's scene. */
  proposed: boolean;
}

export type Layer = [region: number, shownAs: number];

export interface Scene {
  regions: ReadonlyMap<number, Region>;
  /** Far to near. */
  layers: Layer[];
  /** Latest first. */
  undo: Step[];
  redo: Step[];
  nextId: number;
  done: boolean;
}

export const titleOf = (region: Region) =>
  region.name || (region.proposed ? "unnamed" : `region ${region.number}`);

export const namesIn = (scene: Scene): string[] =>
  [...scene.regions.values()].flatMap(({ id, name }) => (id ? name : []));

export const partsOf = (scene: Scene, id: number): Region[] =>
  scene.regions.get(id)?.children.flatMap((child) => scene.regions.get(child) ?? []) ?? [];

/** The regions that hold one, innermost first, without the root. */
export function wholesOf(scene: Scene, id: number): Region[] {
  const whole = scene.regions.get(scene.regions.get(id)?.parent ?? ROOT);
  return whole?.id ? [whole, ...wholesOf(scene, whole.id)] : [];
}

export const isWithin = (scene: Scene, id: number, whole: number) =>
  id === whole || wholesOf(scene, id).some((region) => region.id === whole);

/** Done, started or new, as the kernel spells them. */
export const progressLetter = (scene: Scene) =>
  scene.done ? "d" : partsOf(scene, ROOT).some((region) => !region.proposed) ? "s" : "n";
