/** Commands that choose a tool or steer it. */

import * as icons from "lucide-preact";
import { clamp } from "../masks/box";
import { BRUSH_SIZES, type ToolName } from "../settings";
import { TOOLS } from "../tools";
import type { Workspace } from "../workspace";
import { type Command, popup, repeating, some } from "./command";

const tool = (name: ToolName, label: string, key: string, icon: icons.LucideIcon): Command => ({
  label,
  keys: [key],
  icon,
  pressed: (w) => w.settings.tool.value === name,
  run: ({ settings, session }) => {
    if (settings.tool.value !== name) session.shape.apply();
    settings.tool.value = name;
    settings.erasing.value = false;
  },
});

export const TOOL_COMMANDS = {
  select: tool("select", "Select", "V", icons.MousePointer2),
  corners: tool("corners", "Drag corners", "Shift+P", icons.Spline),
  split: tool("split", "Split with a line", "Shift+K", icons.Scissors),
  snap: tool("snap", "Snapping brush", "S", icons.Magnet),
  click: tool("click", "Click to segment", "C", icons.WandSparkles),
  brush: tool("brush", "Round brush", "B", icons.Brush),
  rectangle: tool("rectangle", "Rectangle", "Shift+R", icons.Square),
  ellipse: tool("ellipse", "Ellipse", "Shift+E", icons.Circle),
  polygon: tool("polygon", "Polygon", "P", icons.Pentagon),
  lasso: tool("lasso", "Lasso", "L", icons.Lasso),
  fill: tool("fill", "Fill-in", "I", icons.PaintBucket),
  erase: {
    label: "Eraser",
    keys: ["E"],
    icon: icons.Eraser,
    pressed: (w) => w.settings.erasing.value,
    run: ({ settings }) => {
      settings.erasing.value = !settings.erasing.value;
      if (TOOLS[settings.tool.value].doing) settings.tool.value = "brush";
    },
  },
  grow: {
    label: "Let strokes grow the parents",
    keys: ["G"],
    icon: icons.Expand,
    pressed: (w) => w.settings.growing.value,
    run: ({ settings }) => {
      settings.growing.value = !settings.growing.value;
    },
  },
  everyPixel: {
    label: "Label every pixel: strokes take from siblings",
    keys: ["Shift+G"],
    run: toggleEveryPixel,
  },
  classes: { label: "Edit the classes", keys: ["Shift+V"], icon: icons.Tags, ...popup("classes") },
  smaller: {
    ...repeating("Smaller brush or segments", ["["], (w) => stepScale(w, false)),
    icon: icons.Minus,
  },
  larger: {
    ...repeating("Larger brush or segments", ["]"], (w) => stepScale(w, true)),
    icon: icons.Plus,
  },
  finish: { label: "Apply the shape, or rename", keys: ["Enter"], run: finish },
  escape: { label: "Cancel, drop the class, then deselect", keys: ["Escape"], run: cancel },
  // It has a key of its own: after one Esc too many, the next keys would edit the notebook.
  leave: { label: "Give the keys back to the notebook", keys: ["Shift+Escape"], run: leave },
} satisfies Record<string, Command>;

/** One step in the size of the round brush, or in the scale of the segment under the pointer. */
export function stepScale(workspace: Workspace, larger: boolean) {
  const { tool, brushSize, pieces } = workspace.settings;
  if (workspace.tool.value?.stepScale(larger)) return;
  if (tool.value === "brush") {
    const size = larger ? Math.ceil(brushSize.value * 1.25) : Math.floor(brushSize.value / 1.25);
    brushSize.value = clamp(size, BRUSH_SIZES.least, BRUSH_SIZES.most);
    return;
  }
  const point = workspace.pointer.value;
  const hierarchy = workspace.segmentsAt(point);
  if (!hierarchy) return;
  pieces.value =
    point && hierarchy.covers(point)
      ? hierarchy.step(point, pieces.value, larger)
      : clamp(Math.round(pieces.value * (larger ? 0.5 : 2)), 2, hierarchy.mostPieces);
}

function toggleEveryPixel(workspace: Workspace) {
  const { classes } = workspace;
  classes.setEveryPixel(!classes.everyPixel.value);
  workspace.say(
    classes.everyPixel.value
      ? "In this folder, a stroke now takes its pixels from siblings."
      : "In this folder, regions may now overlap.",
  );
}

function finish(workspace: Workspace) {
  const { shape } = workspace.session;
  const held = shape.held.value;
  if (held && !held.isReady) workspace.say("There is not enough of the shape to apply yet.");
  else if (shape.apply() || shape.awaited.value.length) return;
  else if (workspace.linking.value !== undefined)
    workspace.pick(workspace.outline.active.value?.id);
  else workspace.renaming.value = workspace.selectedIds[0];
}

/** End the innermost thing that is under way. */
function cancel(workspace: Workspace) {
  const { session, settings, classes, linking, cut } = workspace;
  const open = [settings.popup, session.versions, session.learning.why, linking].find(
    ({ value }) => value,
  );
  if (open) open.value = undefined;
  else if ([workspace.interruptPress(), session.shape.cancel()].some(Boolean)) return;
  else if (session.notice.value?.misfit) session.notice.value = undefined;
  else if (cut.value.length) {
    cut.value = [];
    session.notice.value = undefined;
  } else if (classes.current.value) classes.current.value = undefined;
  else if (some(workspace)) workspace.outline.select([]);
  else if (document.fullscreenElement) void document.exitFullscreen();
  else workspace.say("Shift+Esc, or a click outside, gives the keys back to the notebook.");
}

function leave(_: Workspace, root: HTMLElement) {
  root.querySelector<HTMLElement>(":focus")?.blur();
  root.blur();
  root.parentElement?.closest<HTMLElement>("[tabindex]")?.focus({ preventScroll: true });
}
