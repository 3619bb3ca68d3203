/** Commands that choose a tool or steer it. */

import * as icons from "lucide-preact";
import type { ToolName } from "../settings";
import { type Command, repeating, some } from "./command";
import { stepScale } from "./view";

const tool = (name: ToolName, label: string, key: string, icon: icons.LucideIcon): Command => ({
  label,
  keys: [key],
  icon,
  pressed: (w) => w.settings.tool.value === name,
  run: ({ settings }) => {
    settings.tool.value = name;
    settings.erasing.value = false;
  },
});

export const TOOL_COMMANDS = {
  select: tool("select", "Select", "V", icons.MousePointer2),
  snap: tool("snap", "Snapping brush", "S", icons.Magnet),
  click: tool("click", "Click to segment", "C", icons.WandSparkles),
  brush: tool("brush", "Round brush", "B", icons.Brush),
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
      if (settings.tool.value === "select") settings.tool.value = "brush";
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
  smaller: {
    ...repeating("Smaller brush or segments", ["["], (w) => stepScale(w, false)),
    icon: icons.Minus,
  },
  larger: {
    ...repeating("Larger brush or segments", ["]"], (w) => stepScale(w, true)),
    icon: icons.Plus,
  },
  finish: {
    label: "Finish the shape, or rename",
    keys: ["Enter"],
    icon: icons.Check,
    run: (w) => {
      if (w.tool.value?.finish()) return;
      if (w.linking.value !== undefined) w.pick(w.outline.active.value?.id);
      else w.renaming.value = w.outline.active.value?.id;
    },
  },
  escape: {
    label: "Cancel, deselect, then leave",
    keys: ["Escape"],
    icon: icons.X,
    run: (w, root) => {
      const open = [w.settings.popup, w.session.versions, w.session.learning.why, w.linking].find(
        ({ value }) => value,
      );
      if (open) open.value = undefined;
      else if (w.tool.value?.cancel()) return;
      else if (w.session.notice.value?.misfit) w.session.notice.value = undefined;
      else if (some(w)) w.outline.select([]);
      else {
        root.querySelector<HTMLElement>(":focus")?.blur();
        root.blur();
        root.parentElement?.closest<HTMLElement>("[tabindex]")?.focus({ preventScroll: true });
      }
    },
  },
} satisfies Record<string, Command>;
