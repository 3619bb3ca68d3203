/** Commands that make, change and remove regions. */

import * as icons from "lucide-preact";
import type { Gesture } from "../kernel/protocol";
import { type Region, ROOT } from "../scene/scene";
import { TOOLS } from "../tools";
import type { Workspace } from "../workspace";
import { type Command, one, repeating, some } from "./command";

export const REGION_COMMANDS = {
  object: {
    label: "New object",
    keys: ["N"],
    icon: icons.Plus,
    run: (w) => addRegion(w, ROOT),
  },
  part: {
    label: "New part of the selected region",
    keys: ["Shift+N"],
    icon: icons.CornerDownRight,
    enabled: one,
    run: (w) => addRegion(w, w.selectedIds[0]),
  },
  sibling: {
    label: "New part of the same whole",
    keys: ["M"],
    icon: icons.ListPlus,
    enabled: one,
    run: (w) => addRegion(w, w.outline.selected.value[0].parent),
  },
  rename: {
    label: "Rename",
    keys: ["F2"],
    icon: icons.Pencil,
    enabled: some,
    run: (w) => {
      w.renaming.value = w.selectedIds[0];
    },
  },
  group: {
    label: "Group into a new whole",
    keys: ["Mod+G"],
    icon: icons.Group,
    enabled: some,
    run: (w) => group(w),
  },
  merge: {
    label: "Merge into the first selected",
    keys: ["Mod+E"],
    icon: icons.Merge,
    enabled: (w) => w.selectedIds.length > 1,
    run: (w) => w.edit({ action: "merge", regions: w.selectedIds }),
  },
  virtual: {
    label: "Virtual: no boundary against its whole",
    keys: ["U"],
    icon: icons.CircleDashed,
    enabled: some,
    pressed: (w) => some(w) && w.outline.selected.value.every((region) => region.virtual),
    run: (w) => toggle(w, "virtual", w.outline.selected.value),
  },
  link: {
    label: "Virtual link: draw in front of…",
    keys: ["K"],
    icon: icons.Link,
    enabled: one,
    pressed: (w) => w.linking.value !== undefined || !!w.outline.active.value?.link,
    run: toggleLink,
  },
  hide: { label: "Hide or show", keys: ["H"], enabled: some, run: toggleHidden },
  lock: {
    label: "Lock or unlock",
    keys: ["Shift+L"],
    enabled: some,
    run: (w) => toggle(w, "locked", w.outline.selected.value),
  },
  remove: {
    label: "Remove, with its parts",
    keys: ["Delete", "Backspace"],
    icon: icons.Trash2,
    run: remove,
  },
  ungroup: {
    label: "Remove, keeping its parts",
    keys: ["Shift+Delete", "Mod+Shift+G"],
    icon: icons.Ungroup,
    enabled: some,
    run: (w) => w.edit({ action: "remove", regions: w.selectedIds, on: true }),
  },
  undo: {
    ...repeating("Undo", ["Mod+Z"], (w) => travel(w, "undo")),
    icon: icons.Undo2,
  },
  redo: {
    ...repeating("Redo", ["Mod+Shift+Z", "Mod+Y"], (w) => travel(w, "redo")),
    icon: icons.Redo2,
  },
} satisfies Record<string, Command>;

function addRegion(workspace: Workspace, parent: number) {
  const { tool, erasing } = workspace.settings;
  workspace.outline.peel.value = 0;
  makeAndName(workspace, { action: "add", parent });
  if (TOOLS[tool.value].doing) tool.value = "snap";
  erasing.value = false;
  // The next strokes are for this region, and not for new ones.
  workspace.classes.current.value = undefined;
}

function group(workspace: Workspace) {
  const parents = new Set(workspace.outline.selected.value.map((region) => region.parent));
  if (parents.size > 1) return workspace.say("Only regions with the same parent can be grouped.");
  makeAndName(workspace, { action: "group", regions: workspace.selectedIds });
}

function makeAndName(workspace: Workspace, gesture: Gesture) {
  const id = workspace.visit.newId();
  if (workspace.make([{ ...gesture, id, color: workspace.nextColor }], [id]))
    workspace.renaming.value = id;
}

/** A shape stays in hand when its last step is gone, so one key too many removes no region. */
function remove(workspace: Workspace) {
  const shape = workspace.session.shape.held.value;
  if (!shape && some(workspace))
    workspace.edit({ action: "remove", regions: workspace.selectedIds });
  if (shape && !shape.stepBack()) workspace.say("Nothing is left of the shape. Esc puts it away.");
}

function toggleLink(workspace: Workspace) {
  const region = workspace.outline.active.value;
  if (region?.link) workspace.edit({ action: "link", regions: [region.id] });
  else workspace.linking.value = workspace.linking.value === undefined ? region?.id : undefined;
}

export function toggle(workspace: Workspace, flag: "virtual" | "locked", regions: Region[]) {
  const on = !regions.every((region) => region[flag]);
  workspace.edit({ action: `set_${flag}`, regions: regions.map(({ id }) => id), on });
}

function toggleHidden({ outline }: Workspace) {
  const selected = outline.selected.value;
  const hide = !selected.every(({ id }) => outline.hidden.value.has(id));
  outline.setHidden(
    selected.map(({ id }) => id),
    hide,
  );
}

function travel(workspace: Workspace, action: "undo" | "redo") {
  const { shape } = workspace.session;
  const held = shape.held.value;
  if (held && action === "redo") return held.stepForward();
  if (held?.stepBack()) return;
  shape.cancel();
  const awaited = shape.awaited.value.slice(-1);
  if (awaited.length && action === "undo") return shape.abandon(awaited);
  const [step] = workspace.scene[action];
  if (step) workspace.edit({ action, token: step.token });
}
