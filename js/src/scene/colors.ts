import type { Workspace } from "../workspace";
import type { Region } from "./scene";

/** A region's colour on the canvas and in the tree. One with no name has no class to take it from. */
export const colorOf = (
  { settings, session }: Workspace,
  { name, color }: Pick<Region, "name" | "color">,
) => (settings.byClass.value && session.classes.get(name)?.color) || color;
