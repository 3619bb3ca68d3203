/** The one table of commands. Keys, buttons and the list on `?` all come from it. */

import type { Workspace } from "../workspace";
import type { Command } from "./command";
import { PROPOSAL_COMMANDS } from "./proposals";
import { REGION_COMMANDS } from "./regions";
import { TOOL_COMMANDS } from "./tools";
import { TREE_COMMANDS } from "./tree";
import { VIEW_COMMANDS } from "./view";

export const GROUPS: Record<string, Record<string, Command>> = {
  Tools: TOOL_COMMANDS,
  Regions: REGION_COMMANDS,
  Tree: TREE_COMMANDS,
  Proposals: PROPOSAL_COMMANDS,
  "View and images": VIEW_COMMANDS,
};

const ALL = {
  ...TOOL_COMMANDS,
  ...REGION_COMMANDS,
  ...TREE_COMMANDS,
  ...PROPOSAL_COMMANDS,
  ...VIEW_COMMANDS,
};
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
