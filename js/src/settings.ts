import { signal } from "@preact/signals";
import type { View } from "./canvas/views";

export type ToolName =
  | "select"
  | "corners"
  | "split"
  | "snap"
  | "click"
  | "brush"
  | "rectangle"
  | "ellipse"
  | "polygon"
  | "lasso"
  | "fill";

export const BRUSH_SIZES = { least: 1, most: 200 };

const SUGGESTING = "scenetree.suggesting";

/** A sandboxed frame may have no storage. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {}
}

/** One view's tools and display. They last from image to image. */
export class Settings {
  readonly tool = signal<ToolName>("snap");
  readonly erasing = signal(false);
  /** Whether a stroke grows the wholes instead of being clipped to them. */
  readonly growing = signal(false);
  /** Across, in CSS pixels, so that zooming in makes the brush finer. */
  readonly brushSize = signal(24);
  /** The scale of snapping: about how many segments the picture is cut into. */
  readonly pieces = signal(60);
  readonly view = signal<View>("regions");
  readonly opacity = signal(0.4);
  readonly byClass = signal(true);
  /** Whether names are written on the canvas. */
  readonly names = signal(true);
  readonly popup = signal<string | undefined>(undefined);
  /** Whether Space is down, so that dragging pans. */
  readonly panning = signal(false);
  /** Whether more like a region are proposed as soon as it is drawn. The browser remembers it. */
  readonly suggesting = signal(withStorage((storage) => storage.getItem(SUGGESTING)) !== "false");

  toggleSuggesting() {
    this.suggesting.value = !this.suggesting.value;
    withStorage((storage) => storage.setItem(SUGGESTING, `${this.suggesting.value}`));
  }
}
