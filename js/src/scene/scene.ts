/** The page's copy of a scene. Python owns the rules and the paint order; this only reads them. */

import type { NodeFields, ReviewState, Step } from "../kernel/protocol";
import type { Mask } from "../masks/mask";

export const ROOT = 0;

export interface Region extends NodeFields {
  mask: Mask;
  /** Its id in Python, or a guess at it until the kernel has answered. */
  number: number;
  /** Whether it is a proposal that waits for a decision, and so is not in Python's scene. */
  proposed: boolean;
}

/** Unlike a spread, it gives all regions one shape, which makes every loop over them faster. */
export const regionWith = (from: NodeFields, fields: Partial<Region>): Region => {
  const { id, key, name, color, parent, children, virtual, link, locked, attributes } = from;
  const { note, origin, mask, number, proposed } = from as Region;
  // biome-ignore format: a list of the fields
  const copy = {
    id, key, name, color, parent, children, virtual, link, locked, attributes,
    note, origin, mask, number, proposed,
  };
  return Object.assign(copy, fields);
};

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
  review: ReviewState;
}

export const titleOf = (region: Region) =>
  region.name || (region.proposed ? "unnamed" : `region ${region.number}`);

export function namesIn(scene: Scene): string[] {
  const names = new Set<string>();
  for (const { id, name } of scene.regions.values()) if (id) names.add(name);
  return [...names];
}

/** The regions of those ids that the scene has. */
export const regionsAt = ({ regions }: Scene, ids: number[]): Region[] =>
  ids.map((id) => regions.get(id)).filter((region) => !!region);

export const partsOf = (scene: Scene, id: number): Region[] =>
  regionsAt(scene, scene.regions.get(id)?.children ?? []);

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
