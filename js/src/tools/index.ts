import { effect, untracked } from "@preact/signals";
import type { ToolName } from "../settings";
import type { Workspace } from "../workspace";
import { RoundBrush, SnappingBrush } from "./brushes";
import { ClickToSegment } from "./click";
import { Corners } from "./corners";
import { FillIn } from "./fill";
import { Ellipse, Lasso, Polygon, Rectangle } from "./outlines";
import { Select } from "./select";
import { Split } from "./split";
import type { Tool } from "./tool";

interface ToolKind {
  make: new (workspace: Workspace) => Tool;
  hint: string;
  /** The hint while a class is current, where it differs. */
  classHint?: string;
  /** What the footer calls the work of a tool that does not paint. */
  doing?: string;
  /** Whether the eraser marks what to leave out, and erases nothing. */
  excludes?: boolean;
}

const BOXED = {
  hint: "Drag from corner to corner; Alt erases",
  classHint: "Drag one out, or click for another of the same size. Shift adds to the selected one",
};

export const TOOLS: Record<ToolName, ToolKind> = {
  select: {
    make: Select,
    doing: "Selected",
    hint: "Click or drag a frame; Shift adds. Drag the selection to move it, with Alt to copy it",
  },
  corners: {
    make: Corners,
    doing: "Reshaping",
    hint: "Click a region, then drag a corner or a side. Alt-click removes a corner",
  },
  split: {
    make: Split,
    doing: "Splitting",
    hint: "Drag right across a region; Shift keeps it straight",
  },
  snap: { make: SnappingBrush, hint: "Drag over segments. [ and ] change their scale; Alt erases" },
  click: {
    make: ClickToSegment,
    hint: "Click the thing or drag a box; Alt-click excludes. [ and ] pick part or whole",
    classHint: "Click or box each one. Shift-click, Alt-click, [ and ] correct the last",
    excludes: true,
  },
  brush: { make: RoundBrush, hint: "Drag to paint. [ and ] change the size; Alt erases" },
  rectangle: { make: Rectangle, ...BOXED },
  ellipse: { make: Ellipse, ...BOXED },
  polygon: { make: Polygon, hint: "Click the corners, then the first one again, or press Enter" },
  lasso: { make: Lasso, hint: "Drag round an area; Alt erases" },
  fill: {
    make: FillIn,
    hint: "Mark inside, Alt-drag to mark outside, then press Enter",
    excludes: true,
  },
};

/** Tools that share a button. The others of a family are offered while one is in use. */
export const FAMILIES: ToolName[][] = [
  ["select", "corners", "split"],
  ["snap"],
  ["click"],
  ["brush"],
  ["rectangle", "ellipse"],
  ["polygon", "lasso"],
  ["fill"],
];

/**
 * Apply the waiting shape whenever the user turns to another region, tool, image or page, by
 * whatever means. Returns a function that applies it a last time and stops.
 */
export function followTurns(workspace: Workspace): () => void {
  const { session, settings, classes } = workspace;
  const apply = () => void session.shape.apply();
  const stops = [
    onChange(() => `${settings.tool.value} ${workspace.selectedIds}`, apply),
    onChange(
      () => classes.current.value,
      () => {
        session.shape.held.value?.followClass();
        settings.erasing.value = false;
      },
    ),
    () => removeEventListener("pagehide", apply),
    apply,
    workspace.prompts.follow(),
  ];
  addEventListener("pagehide", apply);
  return () => {
    for (const stop of stops) stop();
  };
}

function onChange<T>(read: () => T, act: () => void): () => void {
  let last = untracked(read);
  return effect(() => {
    const now = read();
    if (now !== last) untracked(act);
    last = now;
  });
}
