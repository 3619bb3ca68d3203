import type { ToolName } from "../settings";
import type { Workspace } from "../workspace";
import { RoundBrush, SnappingBrush } from "./brushes";
import { ClickToSegment } from "./click";
import { FillIn } from "./fill";
import { Lasso, Polygon } from "./outlines";
import { Select } from "./select";
import type { Tool } from "./tool";

interface ToolKind {
  make: new (workspace: Workspace) => Tool;
  hint: string;
  /** Whether its shape waits for Enter. */
  needsFinishing?: boolean;
}

export const TOOLS: Record<ToolName, ToolKind> = {
  select: { make: Select, hint: "Click to select, Shift-click for several, double-click to open" },
  snap: { make: SnappingBrush, hint: "Drag over segments. [ and ] change their scale; Alt erases" },
  click: {
    make: ClickToSegment,
    hint: "Click the thing or drag a box; Alt-click excludes. [ and ] pick part or whole",
    needsFinishing: true,
  },
  brush: { make: RoundBrush, hint: "Drag to paint. [ and ] change the size; Alt erases" },
  polygon: {
    make: Polygon,
    hint: "Click the corners, then the first one again, or press Enter",
    needsFinishing: true,
  },
  lasso: { make: Lasso, hint: "Drag round an area; Alt erases" },
  fill: {
    make: FillIn,
    hint: "Mark inside, Alt-drag to mark outside, then press Enter",
    needsFinishing: true,
  },
};
