/** Commands that select, copy, move and reshape many regions at once. */

import * as icons from "lucide-preact";
import type { Size } from "../masks/box";
import type { Mask } from "../masks/mask";
import { grown, shrunk, smoothed, withoutHoles } from "../masks/morphology";
import { ROOT } from "../scene/scene";
import { copy, moveBy, paste, repeat } from "../tools/arranging";
import { fillTheRest, reshapeSelected } from "../tools/reshaping";
import type { Workspace } from "../workspace";
import { type Command, repeating, some } from "./command";
import { moveInto } from "./tree";

/** One pixel of the screen, so that a step always shows; and never under one of the image. */
const stepOf = ({ unit }: Workspace) => Math.max(Math.round(unit), 1);

const reshaping = (verb: string, change: (mask: Mask, step: number, size: Size) => Mask) => ({
  enabled: some,
  run: (w: Workspace) => reshapeSelected(w, verb, (mask) => change(mask, stepOf(w), w.visit)),
});

const nudge = (way: string, x: number, y: number): Command => ({
  ...repeating(`Nudge ${way.toLowerCase()}`, [`Mod+Arrow${way}`], (w) =>
    moveBy(w, { x: x * stepOf(w), y: y * stepOf(w) }),
  ),
  enabled: some,
});

export const SHAPE_COMMANDS = {
  selectAll: { label: "Select all, or all of the current class", keys: ["Mod+A"], run: selectAll },
  selectSame: {
    label: "Select all of this class",
    keys: ["Shift+S"],
    icon: icons.SquareDashedMousePointer,
    enabled: some,
    run: ({ outline }) => outline.selectClasses(outline.selected.value.map(({ name }) => name)),
  },
  copy: { label: "Copy", keys: ["Mod+C"], enabled: some, run: copy },
  paste: {
    label: "Paste copies, or put into the selected whole",
    keys: ["Mod+V"],
    run: pasteOrPut,
  },
  duplicate: {
    ...repeating("Duplicate, by the last offset", ["Mod+D"], (w) => repeat(w, false)),
    icon: icons.Copy,
    enabled: some,
  },
  repeat: {
    label: "Repeat the last offset to the end",
    keys: ["Mod+Shift+D"],
    icon: icons.ChevronsRight,
    enabled: some,
    run: (w) => repeat(w, true),
  },
  nudgeLeft: nudge("Left", -1, 0),
  nudgeRight: nudge("Right", 1, 0),
  nudgeUp: nudge("Up", 0, -1),
  nudgeDown: nudge("Down", 0, 1),
  enlarge: {
    label: "Grow",
    keys: ["}"],
    icon: icons.Maximize2,
    repeats: true,
    ...reshaping("grow", grown),
  },
  shrink: {
    label: "Shrink",
    keys: ["{"],
    icon: icons.Minimize2,
    repeats: true,
    ...reshaping("shrink", shrunk),
  },
  smooth: {
    label: "Smooth",
    keys: ["Shift+M"],
    icon: icons.Squircle,
    ...reshaping("smooth", (mask, step, size) => smoothed(mask, 2 * step, size)),
  },
  fillHoles: {
    label: "Fill holes",
    keys: ["Shift+B"],
    icon: icons.CircleDot,
    ...reshaping("fill", (mask, _, size) => withoutHoles(mask, size)),
  },
  fillRest: {
    label: "Fill the rest",
    keys: ["Shift+I"],
    icon: icons.PaintRoller,
    run: fillTheRest,
  },
} satisfies Record<string, Command>;

function selectAll({ outline, classes }: Workspace) {
  const current = classes.current.value;
  if (current) outline.selectClasses([current]);
  else outline.select(outline.rows.value.map(({ region }) => region.id));
}

function pasteOrPut(workspace: Workspace) {
  const ids = workspace.cut.value.filter((id) => workspace.scene.regions.has(id));
  workspace.cut.value = [];
  if (ids.length) moveInto(workspace, ids, workspace.outline.active.value?.id ?? ROOT);
  else paste(workspace);
}
