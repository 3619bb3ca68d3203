import type { LucideIcon } from "lucide-preact";
import type { Workspace } from "../workspace";

export interface Command {
  label: string;
  /** `Mod` is Ctrl, or Cmd on a Mac. A command that only has a button has none. */
  keys: string[];
  run(workspace: Workspace, root: HTMLElement): void;
  icon?: LucideIcon;
  enabled?(workspace: Workspace): boolean;
  pressed?(workspace: Workspace): boolean;
  /** Whether holding its key down runs it again and again. */
  repeats?: boolean;
}

export const one = (w: Workspace) => !!w.outline.active.value;
export const some = (w: Workspace) => w.outline.selected.value.length > 0;

export const repeating = (label: string, keys: string[], run: Command["run"]): Command => ({
  label,
  keys,
  run,
  repeats: true,
});

export const popup = (name: string) => ({
  pressed: (w: Workspace) => w.settings.popup.value === name,
  run: ({ settings }: Workspace) => {
    settings.popup.value = settings.popup.value === name ? undefined : name;
  },
});
