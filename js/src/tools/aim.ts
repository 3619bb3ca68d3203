/** Which region a gesture's pixels go to, and which whole a new one belongs in. */

import type { Class } from "../classes/classes";
import { isEmpty, overlap } from "../masks/box";
import type { Mask } from "../masks/mask";
import { type Region, ROOT, wholesOf } from "../scene/scene";
import type { Workspace } from "../workspace";

/** How much of a shape must lie in a whole of a class that is known to hold it; of any other. */
const IN_KNOWN_WHOLE = 0.5;
const IN_ANY_WHOLE = 0.75;

/** What a gesture was begun for. It holds whatever is selected by the time that the gesture ends. */
export interface Aim {
  selected: number[];
  drawn?: Class;
}

/** With `adding`, the gesture goes to the selected region even while a class is current. */
export function aimOf(workspace: Workspace, adding = false): Aim {
  const { classes, selectedIds: selected } = workspace;
  const drawn = adding && selected.length === 1 ? undefined : classes.get(classes.current.value);
  return { selected, drawn };
}

/** The region that a gesture changes; none if it draws a class or a new object. */
export function regionFor({ scene }: Workspace, { selected, drawn }: Aim, erasing: boolean) {
  const region = selected.length === 1 ? scene.regions.get(selected[0]) : undefined;
  if (!drawn) return region;
  if (!erasing) return;
  if (drawn.counted || region?.name === drawn.name) return region;
  return [...scene.regions.values()].find(({ id, name }) => id && name === drawn.name) ?? region;
}

/** The class of what a gesture draws or changes; empty if it has none. */
export const nameFor = (workspace: Workspace, aim: Aim) =>
  aim.drawn?.name ?? regionFor(workspace, aim, false)?.name ?? "";

export const regionsNamed = ({ scene }: Workspace, names: string[]) =>
  [...scene.regions.values()].filter(({ id, name }) => id && names.includes(name));

/** The region of a class that was made last. */
export function latestOf(workspace: Workspace, name: string, except?: number): Region | undefined {
  return regionsNamed(workspace, [name])
    .filter(({ id, proposed, mask }) => id !== except && !proposed && !mask.isEmpty)
    .reduce<Region | undefined>((a, b) => (a && a.number > b.number ? a : b), undefined);
}

/** The classes that a class's regions go inside: as listed, or else as on this image so far. */
export function wholeNamesOf(workspace: Workspace, { name, wholes }: Class): string[] | undefined {
  if (wholes.length) return wholes;
  const others = regionsNamed(workspace, [name]).filter((region) => !region.proposed);
  if (!others.length) return;
  const parents = new Set(others.map(({ parent }) => parent).filter((id) => id !== ROOT));
  return [...parents].flatMap((id) => workspace.scene.regions.get(id)?.name ?? []);
}

/** The whole that a new region of a class falls in. */
export function wholeFor(workspace: Workspace, drawn: Class, mask: Mask): Region | undefined {
  const { scene, classes } = workspace;
  const names = wholeNamesOf(workspace, drawn);
  if (names) return holderOf(workspace, mask, regionsNamed(workspace, names));
  // A car stands on the road and is no part of it: only things that are counted have parts unasked.
  if (!drawn.counted || classes.everyPixel.value) return;
  const things = [...scene.regions.values()].filter(
    ({ id, name, proposed }) => id && !proposed && classes.get(name)?.counted !== false,
  );
  return holderOf(workspace, mask, things, IN_ANY_WHOLE);
}

/** Of the wholes that hold enough of a mask: the innermost, then the one that holds most. */
export function holderOf(
  { scene, outline }: Workspace,
  mask: Mask,
  wholes: Region[],
  share = IN_KNOWN_WHOLE,
): Region | undefined {
  const least = Math.max(share * mask.area, 1);
  return wholes
    .filter((whole) => !isEmpty(overlap(whole.mask.box, mask.box)) && !outline.isHidden(whole.id))
    .map((whole) => ({ whole, held: whole.mask.and(mask).area }))
    .filter(({ held }) => held >= least)
    .map((each) => ({ ...each, depth: wholesOf(scene, each.whole.id).length }))
    .sort((a, b) => b.depth - a.depth || b.held - a.held || a.whole.mask.area - b.whole.mask.area)
    .at(0)?.whole;
}
