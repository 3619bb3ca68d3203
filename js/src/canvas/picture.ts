/** What the overlay shows, and where two such pictures differ. */

import { around, type Box, NOWHERE } from "../masks/box";
import type { Mask } from "../masks/mask";
import { colorOf } from "../scene/colors";
import { depthOf, labelledLayers, peeled, type VisibleLayer, visibleLayers } from "../scene/layers";
import { partsOf, type Region, regionsAt, type Scene, wholesOf } from "../scene/scene";
import { unlabelledMask } from "../scene/unlabelled";
import type { Stroke } from "../tools/stroke";
import type { Workspace } from "../workspace";
import type { View } from "./views";

export interface DrawnLayer extends VisibleLayer {
  color: string;
  /** A whole is faint behind its parts, and only an outline while it is being divided. */
  tint: "full" | "faint" | "none";
}

export interface Picture {
  scene: Scene;
  layers: DrawnLayer[];
  /** The depth of the nearest layer before any was peeled, so that colours hold still. */
  deepest: number;
  view: View;
  opacity: number;
  selected: Region[];
  selectionColor: string;
  /** The whole that strokes are clipped to. */
  allowed?: { mask: Mask; color: string };
  /** The parts that erasing must leave covered. */
  required: Region[];
  /** The unlabelled pixels, in the view of them. */
  gaps?: Mask;
}

export function pictureOf(workspace: Workspace, scene: Scene): Picture {
  const { outline, settings, painted } = workspace;
  const view = settings.view.value;
  const all = scene === workspace.scene ? outline.layers.value : visibleLayers(scene, outline);
  const selected = regionsAt(scene, workspace.selectedIds);
  const whole = painted && workspace.confinement;
  const divided = beingDivided(workspace, scene);
  const tintOf = ({ id, children }: Region) => {
    if (divided.has(id) && id !== painted?.id) return "none";
    const showsParts = children.length > 0 && !outline.collapsed.value.has(id);
    return showsParts && id !== painted?.id ? "faint" : "full";
  };
  // The other views are those of the annotation alone.
  const hasProposals = view === "regions" || view === "outlines";
  const layers = view === "unlabelled" ? labelledLayers(scene) : peeled(all, outline.peel.value);
  return {
    scene,
    layers: layers
      .filter(({ shown }) => hasProposals || !shown.proposed)
      .map(({ mask, shown, depth }) => {
        return { mask, shown, depth, color: colorOf(workspace, shown), tint: tintOf(shown) };
      }),
    deepest: depthOf(all),
    view,
    opacity: settings.opacity.value,
    selected,
    selectionColor: selected.length === 1 ? colorOf(workspace, selected[0]) : "#ffffff",
    allowed: whole && { mask: whole.mask, color: colorOf(workspace, whole) },
    required: painted ? partsOf(scene, painted.id) : [],
    gaps: view === "unlabelled" ? unlabelledMask(workspace.scene, workspace.visit) : undefined,
  };
}

/** The wholes of the selection, and those that the current class is drawn in. */
function beingDivided({ outline, session: { classes } }: Workspace, scene: Scene): Set<number> {
  const current = classes.get(classes.current.value);
  const regions = current ? [...scene.regions.values()] : [];
  const parts = [...outline.selected.value, ...regions.filter((r) => r.name === current?.name)];
  const wholes = [
    ...parts.flatMap(({ id }) => wholesOf(scene, id)),
    ...regions.filter(({ name }) => current?.wholes.includes(name)),
  ];
  return new Set(wholes.map(({ id }) => id));
}

/** Add what changes with each move of the pointer. */
export function withStroke(picture: Picture, stroke?: Stroke): Picture {
  if (!stroke) return picture;
  const { layers, selected } = picture;
  return {
    ...picture,
    layers: stroke.appliedTo(layers),
    selected: stroke.appliedTo(selected),
    gaps: undefined,
  };
}

/** A box of the image outside which two pictures look alike; undefined if there is none. */
export function changedBox(before: Picture, after: Picture): Box | undefined {
  if (before === after) return NOWHERE;
  const { view } = after;
  if (before.view !== view || before.opacity !== after.opacity) return;
  if (before.allowed?.color !== after.allowed?.color || before.gaps !== after.gaps) return;
  if (view === "depth" && before.deepest !== after.deepest) return;
  if (
    view === "ucm" &&
    (before.scene !== after.scene || before.layers.length !== after.layers.length)
  )
    return;
  const samePlace = (a: Region, b: Region) =>
    a.id === b.id && a.parent === b.parent && a.virtual === b.virtual && a.proposed === b.proposed;
  const sameLook = (a: DrawnLayer, b: DrawnLayer) =>
    samePlace(a.shown, b.shown) &&
    a.color === b.color &&
    a.tint === b.tint &&
    (view !== "depth" || a.depth === b.depth);
  const sameStripes = before.selectionColor === after.selectionColor;
  return [
    changedInList(before.layers, after.layers, sameLook),
    changedInList(before.selected, after.selected, (a, b) => sameStripes && samePlace(a, b)),
    changedInList(before.required, after.required, () => true),
    after.allowed ? (before.allowed?.mask.differenceBox(after.allowed.mask) ?? NOWHERE) : NOWHERE,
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
