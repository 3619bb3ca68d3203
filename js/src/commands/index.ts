/** The one table of commands. Keys, buttons and the list on `?` all come from it. */

import type { Workspace } from "../workspace";
import type { Command } from "./command";
import { DONE_COMMANDS } from "./done";
import { PROPOSAL_COMMANDS } from "./proposals";
import { REGION_COMMANDS } from "./regions";
import { SHAPE_COMMANDS } from "./shapes";
import { TOOL_COMMANDS } from "./tools";
import { TREE_COMMANDS } from "./tree";
import { VIEW_COMMANDS } from "./view";

export const GROUPS: Record<string, Record<string, Command>> = {
  Tools: TOOL_COMMANDS,
  Regions: REGION_COMMANDS,
  "Many at once": SHAPE_COMMANDS,
  Tree: TREE_COMMANDS,
  Proposals: PROPOSAL_COMMANDS,
  "View and images": { ...VIEW_COMMANDS, ...DONE_COMMANDS },
};

const ALL = {
  ...TOOL_COMMANDS,
  ...REGION_COMMANDS,
  ...TREE_COMMANDS,
  ...PROPOSAL_COMMANDS,
  ...VIEW_COMMANDS,
  ...SHAPE_COMMANDS,
  ...DONE_COMMANDS,
};
export type CommandName = keyof typeof ALL;
export const COMMANDS: Record<CommandName, Command> = ALL;

/** Commands that work on regions, and so first apply a waiting shape. The rest leave it in hand. */
const ON_REGIONS = new Set<Command>(
  [REGION_COMMANDS, SHAPE_COMMANDS, PROPOSAL_COMMANDS].flatMap(Object.values),
);
// These step through the shape instead.
for (const command of [ALL.remove, ALL.undo, ALL.redo]) ON_REGIONS.delete(command);

export function run(command: Command, workspace: Workspace, root: HTMLElement) {
  if (ON_REGIONS.has(command)) workspace.session.shape.apply();
  workspace.lastCommand = command;
  if (command.enabled?.(workspace) ?? true) command.run(workspace, root);
  // Tools keep their sketches outside the signals, for speed.
  workspace.sketched.value++;
}
