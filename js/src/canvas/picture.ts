/** What the overlay shows, and where two such pictures differ. */

import { around, type Box, NOWHERE } from "../masks/box";
import type { Mask } from "../masks/mask";
import { type Coat, coatsOf, depthOf, peeled } from "../scene/coats";
import { partsOf, type Region, type Scene } from "../scene/scene";
import type { View } from "../settings";
import type { Sketch } from "../tools/tool";
import type { Workspace } from "../workspace";

export interface Picture {
  scene: Scene;
  coats: Coat[];
  /** The depth of the nearest layer before any was peeled, so that colours hold still. */
  deepest: number;
  view: View;
  opacity: number;
  selected: Region[];
  allowed?: Mask;
  required: Region[];
  /** The colour that a stroke would paint in. */
  ink: string;
  preview?: { mask: Mask; color: string };
}

export function pictureOf(workspace: Workspace, scene: Scene): Picture {
  const { outline, settings } = workspace;
  const coats = scene === workspace.scene ? workspace.coats.value : coatsOf(scene, outline);
  const tinted = settings.view.value === "regions" || settings.view.value === "outlines";
  const edited = settings.tool.value === "select" ? undefined : outline.active.value;
  return {
    scene,
    // Figure/ground and the UCM are those of the annotation alone.
    coats: peeled(coats, outline.peel.value).filter(({ shown }) => tinted || !shown.proposed),
    deepest: depthOf(coats),
    view: settings.view.value,
    opacity: settings.opacity.value,
    selected: workspace.selectedIds.flatMap((id) => scene.regions.get(id) ?? []),
    allowed: edited && workspace.confinement?.mask,
    required: edited ? partsOf(scene, edited.id) : [],
    ink: edited?.color ?? workspace.nextColor,
  };
}

/** Add what changes with each move of the pointer. */
export function withSketch(picture: Picture, { stroke, preview }: Sketch): Picture {
  const color = preview?.erasing ? "#000000" : picture.ink;
  return {
    ...picture,
    coats: stroke?.appliedTo(picture.coats) ?? picture.coats,
    selected: stroke?.appliedTo(picture.selected) ?? picture.selected,
    preview: preview && { mask: preview.mask, color },
  };
}

/** A box of the image outside which two pictures look alike; undefined if there is none. */
export function changedBox(before: Picture, after: Picture): Box | undefined {
  const { view } = after;
  if (before.view !== view || before.opacity !== after.opacity) return;
  if (!before.allowed !== !after.allowed) return;
  if (view === "depth" && before.deepest !== after.deepest) return;
  if (
    view === "ucm" &&
    (before.scene !== after.scene || before.coats.length !== after.coats.length)
  )
    return;
  const sameColor = (a: Region, b: Region) =>
    a.id === b.id && a.color === b.color && a.proposed === b.proposed;
  const tintedAlike = () =>
    before.selected.length === after.selected.length &&
    sameColor(before.selected[0], after.selected[0]);
  const previews = ({ preview }: Picture) => (preview ? [preview] : []);
  return [
    changedInList(
      before.coats,
      after.coats,
      (a, b) => sameColor(a.shown, b.shown) && (view !== "depth" || a.depth === b.depth),
    ),
    changedInList(before.selected, after.selected, tintedAlike),
    changedInList(before.required, after.required, () => true),
    changedInList(previews(before), previews(after), (a, b) => a.color === b.color),
    before.allowed && after.allowed ? before.allowed.differenceBox(after.allowed) : NOWHERE,
  ].reduce(around);
}

/** Layers that pair up from either end count where their masks differ; the others count whole. */
function changedInList<T extends { mask: Mask }>(
  before: T[],
  after: T[],
  alike: (one: T, other: T) => boolean,
): Box {
  if (before === after) return NOWHERE;
  let box = NOWHERE;
  function pairs(one: T, other: T) {
    if (one === other) return true;
    if (!alike(one, other)) return false;
    box = around(box, one.mask.differenceBox(other.mask));
    return true;
  }
  const most = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < most && pairs(before[head], after[head])) head++;
  while (head + tail < most && pairs(before.at(-1 - tail) as T, after.at(-1 - tail) as T)) tail++;
  const unpaired = [before, after].flatMap((list) => list.slice(head, list.length - tail));
  return unpaired.map(({ mask }) => mask.box).reduce(around, box);
}
