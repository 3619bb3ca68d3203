/** The one table of commands. Keys, buttons and the list on `?` all come from it. */

import * as icons from "lucide-preact";
import { ROOT } from "../scene/scene";
import type { ToolName } from "../settings";
import type { Workspace } from "../workspace";
import * as proposals from "./proposals";
import * as tree from "./tree";
import * as view from "./view";

export interface Command {
  label: string;
  /** `Mod` is Ctrl, or Cmd on a Mac. */
  keys: string[];
  run(workspace: Workspace, root: HTMLElement): void;
  icon?: icons.LucideIcon;
  enabled?(workspace: Workspace): boolean;
  pressed?(workspace: Workspace): boolean;
  /** Whether holding its key down runs it again and again. */
  repeats?: boolean;
}

const one = (w: Workspace) => !!w.outline.active.value;
const some = (w: Workspace) => w.outline.selected.value.length > 0;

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

const repeating = (label: string, keys: string[], run: Command["run"]): Command => ({
  label,
  keys,
  run,
  repeats: true,
});

const level = (count: number): Command => ({
  label: `Show ${count === 1 ? "objects only" : `${count} levels`}`,
  keys: [`${count}`],
  run: (w) => w.outline.showLevels(count),
});

const popup = (name: "keys" | "images" | "learning") => ({
  pressed: (w: Workspace) => w.settings.popup.value === name,
  run: ({ settings }: Workspace) => {
    settings.popup.value = settings.popup.value === name ? undefined : name;
  },
});

const TOOLS = {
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
    ...repeating("Smaller brush or segments", ["["], (w) => view.stepScale(w, false)),
    icon: icons.Minus,
  },
  larger: {
    ...repeating("Larger brush or segments", ["]"], (w) => view.stepScale(w, true)),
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
        (document.activeElement as HTMLElement | null)?.blur();
        root.parentElement?.closest<HTMLElement>("[tabindex]")?.focus({ preventScroll: true });
      }
    },
  },
} satisfies Record<string, Command>;

const REGIONS = {
  object: {
    label: "New object",
    keys: ["N"],
    icon: icons.Plus,
    run: (w) => tree.addRegion(w, ROOT),
  },
  part: {
    label: "New part of the selected region",
    keys: ["Shift+N"],
    icon: icons.CornerDownRight,
    enabled: one,
    run: (w) => tree.addRegion(w, w.selectedIds[0]),
  },
  sibling: {
    label: "New part of the same whole",
    keys: ["M"],
    icon: icons.ListPlus,
    enabled: one,
    run: (w) => tree.addRegion(w, w.outline.selected.value[0].parent),
  },
  rename: {
    label: "Rename",
    keys: ["F2"],
    icon: icons.Pencil,
    enabled: one,
    run: (w) => {
      w.renaming.value = w.selectedIds[0];
    },
  },
  group: {
    label: "Group into a new whole",
    keys: ["Mod+G"],
    icon: icons.Group,
    enabled: some,
    run: (w) => tree.group(w),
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
    run: (w) => tree.toggle(w, "virtual", w.outline.selected.value),
  },
  link: {
    label: "Virtual link: draw in front of…",
    keys: ["K"],
    icon: icons.Link,
    enabled: one,
    pressed: (w) => w.linking.value !== undefined || !!w.outline.active.value?.link,
    run: tree.toggleLink,
  },
  hide: { label: "Hide or show", keys: ["H"], enabled: some, run: tree.toggleHidden },
  lock: {
    label: "Lock or unlock",
    keys: ["Shift+L"],
    enabled: some,
    run: (w) => tree.toggle(w, "locked", w.outline.selected.value),
  },
  remove: {
    label: "Remove, with its parts",
    keys: ["Delete", "Backspace"],
    icon: icons.Trash2,
    run: (w) => {
      if (!w.tool.value?.stepBack() && some(w))
        w.edit({ action: "remove", regions: w.selectedIds });
    },
  },
  ungroup: {
    label: "Remove, keeping its parts",
    keys: ["Shift+Delete", "Mod+Shift+G"],
    icon: icons.Ungroup,
    enabled: some,
    run: (w) => w.edit({ action: "remove", regions: w.selectedIds, on: true }),
  },
  undo: {
    ...repeating("Undo", ["Mod+Z"], (w) => tree.travel(w, "undo")),
    icon: icons.Undo2,
  },
  redo: {
    ...repeating("Redo", ["Mod+Shift+Z", "Mod+Y"], (w) => tree.travel(w, "redo")),
    icon: icons.Redo2,
  },
} satisfies Record<string, Command>;

const learns = (w: Workspace) => !!w.session.learning.state.value;
const anyWaiting = (w: Workspace) => proposals.waiting(w).length > 0;

const PROPOSALS = {
  accept: {
    label: "Accept the proposal or name",
    keys: ["Y"],
    run: (w) => proposals.decide(w, "accept"),
  },
  acceptParts: {
    label: "Accept with its parts",
    keys: ["Shift+Y"],
    icon: icons.ListChecks,
    enabled: (w) => some(w) && anyWaiting(w),
    run: (w) => proposals.decide(w, "accept", true),
  },
  acceptAll: {
    label: "Accept all",
    keys: ["Shift+A"],
    icon: icons.CheckCheck,
    enabled: anyWaiting,
    run: (w) => proposals.decideAll(w, "accept"),
  },
  reject: { label: "Reject", keys: ["X"], run: (w) => proposals.decide(w, "reject") },
  rejectAll: {
    label: "Reject all",
    keys: ["Shift+X"],
    icon: icons.X,
    enabled: anyWaiting,
    run: (w) => proposals.decideAll(w, "reject"),
  },
  propose: {
    label: "Propose parts, or with nothing selected, everything",
    keys: ["R"],
    icon: icons.Sparkles,
    enabled: learns,
    run: (w) => proposals.askAboutSelected(w, "propose"),
  },
  like: {
    label: "Find more like this",
    keys: ["T"],
    icon: icons.ScanSearch,
    enabled: (w) => learns(w) && one(w),
    run: (w) => proposals.askAboutSelected(w, "like"),
  },
  why: {
    label: "Why was this proposed?",
    keys: ["W"],
    icon: icons.CircleHelp,
    enabled: (w) => learns(w) && !!w.outline.active.value?.origin,
    run: (w) => proposals.ask(w, "why", w.selectedIds[0]),
  },
  learning: {
    label: "What has been learned",
    keys: ["Q"],
    icon: icons.GraduationCap,
    enabled: (w) => !!w.session.learning.state.value?.folder,
    ...popup("learning"),
  },
} satisfies Record<string, Command>;

const TREE = {
  up: repeating("Select the row above", ["ArrowUp"], (w) => tree.stepSelection(w, -1)),
  down: repeating("Select the row below", ["ArrowDown"], (w) => tree.stepSelection(w, 1)),
  extendUp: repeating("Extend upwards", ["Shift+ArrowUp"], (w) => tree.stepSelection(w, -1, true)),
  extendDown: repeating("Extend downwards", ["Shift+ArrowDown"], (w) =>
    tree.stepSelection(w, 1, true),
  ),
  collapse: repeating("Collapse", ["ArrowLeft"], (w) => tree.fold(w, true)),
  expand: repeating("Expand", ["ArrowRight"], (w) => tree.fold(w, false)),
  nearer: repeating("Bring nearer", ["Alt+ArrowUp"], (w) => tree.shift(w, "nearer")),
  farther: repeating("Send farther", ["Alt+ArrowDown"], (w) => tree.shift(w, "farther")),
  indent: {
    label: "Make part of the row beside",
    keys: ["Alt+ArrowRight"],
    run: (w) => tree.shift(w, "in"),
  },
  outdent: {
    label: "Take out of its whole",
    keys: ["Alt+ArrowLeft"],
    run: (w) => tree.shift(w, "out"),
  },
  cut: { label: "Pick up", keys: ["Mod+X"], enabled: some, run: tree.cut },
  paste: { label: "Put into the selected whole", keys: ["Mod+V"], run: tree.paste },
  level1: level(1),
  level2: level(2),
  level3: level(3),
  allLevels: { label: "Show all levels", keys: ["0"], run: (w) => w.outline.showLevels(Infinity) },
} satisfies Record<string, Command>;

const VIEW = {
  zoomIn: { ...repeating("Zoom in", ["+", "="], (w) => view.zoom(w, 1.5)), icon: icons.ZoomIn },
  zoomOut: { ...repeating("Zoom out", ["-"], (w) => view.zoom(w, 1 / 1.5)), icon: icons.ZoomOut },
  fit: { label: "Fit the image", keys: ["F"], icon: icons.Scan, run: view.fit },
  reveal: {
    label: "Zoom to the selection",
    keys: ["Z"],
    run: (w) => w.outline.select(w.selectedIds, true),
  },
  view: { label: "Next view", keys: ["O"], run: view.nextView },
  peel: repeating("Peel a layer off", ["."], (w) => view.stepPeel(w, 1)),
  unpeel: repeating("Put a layer back", [","], (w) => view.stepPeel(w, -1)),
  fullScreen: {
    label: "Full screen",
    keys: ["Shift+F"],
    icon: icons.Maximize,
    run: (_, root) => view.toggleFullScreen(root),
  },
  previous: {
    ...repeating("Previous image", ["A"], (w) => view.stepImage(w, -1)),
    icon: icons.ChevronLeft,
    enabled: ({ session }) => session.destination > 0,
  },
  next: {
    ...repeating("Next image", ["D"], (w) => view.stepImage(w, 1)),
    icon: icons.ChevronRight,
    enabled: ({ session }) => session.destination < session.names.value.length - 1,
  },
  images: { label: "List of images", keys: ["J"], ...popup("images") },
  done: {
    label: "Mark as done",
    keys: ["Shift+D"],
    icon: icons.CircleCheck,
    pressed: (w) => w.scene.done,
    run: (w) => w.edit({ action: "done", on: !w.scene.done }),
  },
  versions: {
    label: "Earlier versions",
    keys: ["Shift+H"],
    icon: icons.History,
    enabled: (w) => w.session.status.value?.state !== "no file",
    run: (w) => w.session.recover("list"),
  },
  keys: { label: "Keys", keys: ["?"], icon: icons.Keyboard, ...popup("keys") },
} satisfies Record<string, Command>;

export const GROUPS: Record<string, Record<string, Command>> = {
  Tools: TOOLS,
  Regions: REGIONS,
  Tree: TREE,
  Proposals: PROPOSALS,
  "View and images": VIEW,
};

const ALL = { ...TOOLS, ...REGIONS, ...TREE, ...PROPOSALS, ...VIEW };
export type CommandName = keyof typeof ALL;
export const COMMANDS: Record<CommandName, Command> = ALL;

/** The commands that can be used in the middle of a shape. Any other settles it first. */
const MID_SHAPE = new Set<Command>([
  ...[ALL.erase, ALL.smaller, ALL.larger, ALL.finish, ALL.escape, ALL.remove, ALL.undo, ALL.keys],
  ...[ALL.zoomIn, ALL.zoomOut, ALL.fit, ALL.view, ALL.fullScreen],
]);

export function run(command: Command, workspace: Workspace, root: HTMLElement) {
  if (!MID_SHAPE.has(command)) workspace.tool.value?.settle();
  if (command.enabled?.(workspace) ?? true) command.run(workspace, root);
  // Tools keep their sketches outside the signals, for speed.
  workspace.sketched.value++;
}
