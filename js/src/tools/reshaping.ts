/** Edits that give regions new outlines. */

import type { Gesture } from "../kernel/protocol";
import type { Point } from "../masks/box";
import { Mask } from "../masks/mask";
import { cutOff } from "../masks/morphology";
import { between } from "../masks/shapes";
import { type Region, ROOT, titleOf, wholesOf } from "../scene/scene";
import { unlabelledMask } from "../scene/unlabelled";
import type { Workspace } from "../workspace";
import { aimOf, regionsNamed, wholeNamesOf } from "./aim";
import { withParts } from "./arranging";
import { gestureOfClass, mayDraw, realPartsOf, underParts } from "./stroke";

/** Give each selected region a new mask. It keeps its parts' pixels, and is never emptied. */
export function reshapeSelected(workspace: Workspace, label: string, change: (mask: Mask) => Mask) {
  const { scene, outline, visit } = workspace;
  const { fit, take } = workspace.fitting;
  const selected = outline.selected.value;
  const locked = selected.find((region) => region.locked);
  if (locked) return workspace.say(`${titleOf(locked)} is locked.`);
  // Regions that take their pixels from siblings do not take them from each other.
  const own = (parent: number) =>
    Mask.union(
      selected.flatMap((region) => (region.parent === parent ? region.mask : [])),
      visit.height,
    );
  const parents = take ? [...new Set(selected.map(({ parent }) => parent))] : [];
  const spared = new Map(parents.map((parent) => [parent, own(parent)]));
  const gestures = selected.flatMap((region): Gesture[] => {
    const wanted = change(region.mask);
    const others = spared.get(region.parent)?.and(wanted).minus(region.mask);
    const changed = (others ? wanted.minus(others) : wanted).or(underParts(scene, region));
    const mask = workspace.confinementOf(region)?.mask.and(changed) ?? changed;
    if (mask.isEmpty || mask.equals(region.mask)) return [];
    return [{ action: "reshape", regions: [region.id], mask, fit, take }];
  });
  if (gestures.length) workspace.edit(gestures, label);
  else workspace.say(`There is nothing to ${label}.`);
}

/** Cut the selected regions along a path; if it cuts none, the region that it mostly runs over. */
export function split(workspace: Workspace, path: Point[]) {
  const { outline, visit, scene } = workspace;
  const cutsOf = (region: Region) => {
    const pieces = cutOff(region.mask, path, visit);
    return pieces.length ? [{ region, pieces }] : [];
  };
  let cuts = outline.selected.value.flatMap(cutsOf);
  for (const region of cuts.length ? [] : regionsAlong(workspace, path))
    if (!cuts.length) cuts = cutsOf(region);
  if (!cuts.length) return workspace.say("Draw the line right across a region.");
  // A part that is selected with its whole is cut along with it.
  const parts = new Set(cuts.flatMap(({ region }) => withParts(scene, region).slice(1)));
  const locked = [...cuts.map(({ region }) => region), ...parts].find((region) => region.locked);
  if (locked) return workspace.say(`${titleOf(locked)} is locked.`);

  const gestures: Gesture[] = [];
  const masks = new Map<number, Mask>();
  function divide(region: Region, piece: Mask, parent: number, place: Partial<Gesture>) {
    const { name, attributes, virtual } = region;
    const had = masks.get(region.id) ?? region.mask;
    const mask = had.and(piece);
    if (mask.isEmpty) return [];
    if (mask.equals(had)) {
      gestures.push({ action: "move", regions: [region.id], parent });
      for (const { id } of withParts(scene, region)) masks.set(id, Mask.empty(visit.height));
      return [];
    }
    const id = visit.newId();
    const color = workspace.colorAfter(gestures.length);
    gestures.push({ action: "add", id, name, color, attributes, virtual, parent, mask, ...place });
    for (const part of realPartsOf(scene, region)) divide(part, piece, id, { farthest: true });
    masks.set(region.id, had.minus(piece));
    gestures.push({ action: "reshape", regions: [region.id], mask: had.minus(piece) });
    return [id];
  }
  const made = cuts
    .filter(({ region }) => !parts.has(region))
    .flatMap(({ region, pieces }) =>
      pieces.flatMap((piece) => divide(region, piece, region.parent, { target: region.id })),
    );
  workspace.make(gestures, made, "split");
}

/** The regions that are seen along a path, those with most of it first. */
function regionsAlong(workspace: Workspace, path: Point[]): Region[] {
  const counts = new Map<Region, number>();
  const points = path.flatMap((to, index) =>
    between(path[index - 1] ?? to, to, 2 * workspace.unit),
  );
  for (const point of points) {
    const region = workspace.regionAt(point);
    if (region) counts.set(region, (counts.get(region) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1]).map(([region]) => region);
}

/** The pixels of a whole, or of the image, that none of its parts has. Proposals do not count. */
function restOf({ scene, visit }: Workspace, whole?: Region): Mask {
  if (!whole) return unlabelledMask(scene, visit);
  return whole.mask.minus(underParts(scene, whole));
}

/** Give what is left to the current class, or the selected region, or else a new one. */
export function fillTheRest(workspace: Workspace) {
  const { scene, visit, outline, nextColor: color } = workspace;
  const aim = aimOf(workspace);
  const { drawn } = aim;
  if (!mayDraw(workspace, false, aim)) return;
  const region = outline.active.value;
  const holders = drawn
    ? regionsNamed(workspace, wholeNamesOf(workspace, drawn) ?? [])
    : wholesOf(scene, region?.id ?? ROOT).slice(0, 1);
  const gestures = (holders.length ? holders : [undefined]).flatMap((whole): Gesture[] => {
    const mask = restOf(workspace, whole);
    if (mask.isEmpty) return [];
    if (drawn) return [{ ...gestureOfClass(workspace, drawn, mask, whole), farthest: true }];
    if (region) return [{ action: "paint", regions: [region.id], mask }];
    return [{ action: "add", id: visit.newId(), color, mask, farthest: true }];
  });
  if (!gestures.length) return workspace.say("No pixel is left to fill.");
  const ids = gestures.flatMap(({ id, regions = [] }) => id ?? regions);
  if (workspace.make(gestures, ids, "fill") && !drawn && !region) workspace.renaming.value = ids[0];
}
