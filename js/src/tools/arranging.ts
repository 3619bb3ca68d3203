/** Moving and copying regions, with their parts. */

import type { Gesture } from "../kernel/protocol";
import { around, NOWHERE, type Point } from "../masks/box";
import type { Mask } from "../masks/mask";
import { shifted } from "../masks/morphology";
import { type Region, ROOT, type Scene, titleOf, wholesOf } from "../scene/scene";
import type { Workspace } from "../workspace";
import { holderOf, regionsNamed } from "./aim";
import { notListed, realPartsOf } from "./stroke";

/** Repeating stops at a copy that has less than this share inside the image and its whole. */
const STILL_FITS = 0.9;
const MOST_REPEATS = 2000;

/** Regions with the scene that they were in, which holds their parts and wholes. */
interface Clipping {
  image: string;
  scene: Scene;
  regions: Region[];
}

/** It serves every editor on the page. */
let clipboard: Clipping | undefined;

export const rounded = ({ x, y }: Point): Point => ({ x: Math.round(x), y: Math.round(y) });

/** The selected regions that are not inside another of them. */
export function outermostSelected({ scene, outline, selectedIds }: Workspace): Region[] {
  const chosen = new Set(selectedIds);
  return outline.selected.value.filter(
    ({ id }) => !wholesOf(scene, id).some((w) => chosen.has(w.id)),
  );
}

export const withParts = (scene: Scene, region: Region): Region[] => [
  region,
  ...realPartsOf(scene, region).flatMap((part) => withParts(scene, part)),
];

const clippingOf = (workspace: Workspace): Clipping => ({
  image: workspace.visit.image,
  scene: workspace.scene,
  regions: outermostSelected(workspace),
});

/** For a region of `scene` at a new place: the whole there that is named as its own was. */
function wholeFinder(workspace: Workspace, scene: Scene) {
  const named = new Map<string, Region[]>();
  return (region: Region, mask: Mask): Region | undefined => {
    const whole = scene.regions.get(region.parent);
    if (!whole?.id) return;
    const alike = named.get(whole.name) ?? regionsNamed(workspace, [whole.name]);
    named.set(whole.name, alike);
    const own = scene === workspace.scene ? [whole] : [];
    return holderOf(workspace, mask, own) ?? holderOf(workspace, mask, alike);
  };
}

export function moveBy(workspace: Workspace, offset: Point) {
  const { scene, visit, fitting, lastMade } = workspace;
  const findWhole = wholeFinder(workspace, scene);
  const moves: Gesture[] = [];
  const fits: Gesture[] = [];
  let cutOff: string | undefined;
  for (const region of offset.x || offset.y ? outermostSelected(workspace) : []) {
    const moved = shifted(region.mask, offset, visit);
    const whole = findWhole(region, moved) ?? wholesOf(scene, region.id).at(0);
    const mask = whole && fitting.fit === "clip" ? moved.and(whole.mask) : moved;
    const edge = whole && mask.area < moved.area ? titleOf(whole) : "the image";
    if (mask.area < region.mask.area / 2)
      return workspace.say(`${titleOf(region)} would lie outside ${edge}, so nothing was moved.`);
    if (mask.area < region.mask.area)
      cutOff = `${titleOf(region)} was cut off at the edge of ${edge}.`;
    for (const { id, mask: old, locked } of withParts(scene, region)) {
      if (locked) return workspace.say(`${titleOf(scene.regions.get(id) ?? region)} is locked.`);
      const own = id === region.id ? mask : shifted(old, offset, visit).and(mask);
      moves.push({ action: "reshape", regions: [id], mask: own });
    }
    const regions = [region.id];
    if (whole && whole.id !== region.parent)
      fits.push({
        action: "move",
        regions,
        parent: whole.id,
        target: whole.children[0],
        fit: fitting.fit,
      });
    if (fitting.take || fitting.fit === "grow")
      fits.push({ action: "paint", regions, mask, ...fitting });
  }
  if (!workspace.edit([...moves, ...fits], "shift")) return;
  if (cutOff) workspace.say(cutOff);
  // Putting a fresh copy in its place teaches the offset to repeat.
  if (lastMade.offset && workspace.isSelection(lastMade.ids))
    lastMade.offset = { x: lastMade.offset.x + offset.x, y: lastMade.offset.y + offset.y };
}

export function duplicateBy(workspace: Workspace, offset: Point) {
  place(workspace, clippingOf(workspace), offset);
}

/** Copy the selection by the last offset: once, or for as long as the copies fit. */
export function repeat(workspace: Workspace, toTheEnd: boolean) {
  const clipping = clippingOf(workspace);
  const { offset } = workspace.lastMade;
  if (offset && Math.hypot(offset.x, offset.y) >= 1) place(workspace, clipping, offset, toTheEnd);
  else if (!toTheEnd) place(workspace, clipping, beside(workspace, clipping));
  else
    workspace.say("First put one copy in its place, with Alt+drag. Its offset is then repeated.");
}

export function copy(workspace: Workspace) {
  clipboard = clippingOf(workspace);
  const { regions } = clipboard;
  workspace.cut.value = [];
  workspace.say(
    `Copied ${regions.length === 1 ? titleOf(regions[0]) : `${regions.length} regions`}.`,
  );
}

/** On another image the copies keep their place. On their own, they go to the pointer. */
export function paste(workspace: Workspace) {
  if (!clipboard) return workspace.say("Nothing has been copied.");
  if (clipboard.image !== workspace.visit.image) return place(workspace, clipboard, { x: 0, y: 0 });
  const { top, left, bottom, right } = boxAround(clipboard);
  const to = workspace.pointer.value;
  const offset = to && { x: to.x - (left + right) / 2, y: to.y - (top + bottom) / 2 };
  place(workspace, clipboard, offset ?? beside(workspace, clipboard));
}

const boxAround = ({ regions }: Clipping) =>
  regions.map(({ mask }) => mask.box).reduce(around, NOWHERE);

/** To the right if there is room, else below, else just enough to be seen. */
function beside({ visit, unit }: Workspace, clipping: Clipping): Point {
  const { top, left, bottom, right } = boxAround(clipping);
  const gap = Math.ceil(12 * unit);
  const [x, y] = [right - left + gap, bottom - top + gap];
  if (right + x <= visit.width) return { x, y: 0 };
  return bottom + y <= visit.height ? { x: 0, y } : { x: gap, y: gap };
}

function place(workspace: Workspace, { scene, regions }: Clipping, step: Point, toTheEnd = false) {
  const { visit, classes, fitting } = workspace;
  const all = regions.flatMap((region) => withParts(scene, region));
  const unlisted = all.find(({ name }) => !classes.allows(name));
  if (unlisted) return workspace.say(notListed(unlisted.name));
  const findWhole = wholeFinder(workspace, scene);
  const gestures: Gesture[] = [];
  const rows: number[][] = [];

  function add(
    region: Region,
    offset: Point,
    parent: number,
    { fit, take }: Partial<Gesture>,
  ): number {
    const { name, attributes } = region;
    const id = visit.newId();
    const mask = shifted(region.mask, offset, visit);
    const color = workspace.colorAfter(gestures.length);
    const virtual = region.virtual && parent !== ROOT;
    gestures.push({ action: "add", id, name, color, attributes, virtual, parent, mask, fit, take });
    for (const part of realPartsOf(scene, region).reverse()) add(part, offset, id, { fit: "clip" });
    return id;
  }

  do {
    const times = rows.length + 1;
    const offset = rounded({ x: step.x * times, y: step.y * times });
    const landings = regions.map((region) => {
      const mask = shifted(region.mask, offset, visit);
      const whole = findWhole(region, mask);
      const inside = region.parent === ROOT ? mask.area : (whole?.mask.and(mask).area ?? 0);
      return { region, whole, mask, fits: inside > 0 && inside >= STILL_FITS * region.mask.area };
    });
    const kept = landings.filter(({ mask }) => !mask.isEmpty);
    if (!kept.length || (toTheEnd && !landings.every(({ fits }) => fits))) break;
    rows.push(kept.map(({ region, whole }) => add(region, offset, whole?.id ?? ROOT, fitting)));
  } while (toTheEnd && gestures.length < MOST_REPEATS);

  if (!rows.length) return workspace.say("There is no room for a copy there.");
  // After a run, all of it is selected, ready to be repeated the other way.
  const before = workspace.lastMade.run ?? [];
  const run = [
    ...(workspace.isSelection(workspace.lastMade.ids) ? before : []),
    ...workspace.selectedIds,
  ];
  const ids = toTheEnd ? [...new Set([...run, ...rows.flat()])] : rows[0];
  if (workspace.make(gestures, ids, "copy"))
    workspace.lastMade = toTheEnd ? { ids: [] } : { ids, offset: step, run };
}
