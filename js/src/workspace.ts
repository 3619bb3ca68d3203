import { batch, signal } from "@preact/signals";
import type { Camera } from "./canvas/camera";
import type { Command } from "./commands/command";
import type { Gesture } from "./kernel/protocol";
import type { Notice, Session } from "./kernel/session";
import type { Visit } from "./kernel/visit";
import type { Point } from "./masks/box";
import { colorOf } from "./scene/colors";
import type { Outline } from "./scene/outline";
import { type Region, ROOT, type Scene } from "./scene/scene";
import type { Settings } from "./settings";
import { TOOLS } from "./tools";
import { Prompts } from "./tools/prompts";
import type { Tool } from "./tools/tool";

/** A notice with buttons, by their labels. */
export interface Offer extends Notice {
  choices?: Record<string, () => void>;
}

/** One view of one image: what its canvas, its tree and its keys all work on. */
export class Workspace {
  readonly camera = signal<Camera | undefined>(undefined);
  readonly tool = signal<Tool | undefined>(undefined);
  readonly renaming = signal<number | undefined>(undefined);
  /** The region that waits for the user to pick the target of its virtual link. */
  readonly linking = signal<number | undefined>(undefined);
  /** The regions that wait to be pasted into a new whole. */
  readonly cut = signal<number[]>([]);
  /** Where the pointer is on the image, if it is over the canvas. */
  readonly pointer = signal<Point | undefined>(undefined);
  /** Whether Alt is down, or the pen is upside down. */
  readonly reversed = signal(false);
  /** Whether a press here would pick something up. */
  readonly canGrab = signal(false);
  readonly prompts = new Prompts(this);
  /** The regions last drawn or copied, how far they are from those before, and all those before. */
  lastMade: { ids: number[]; offset?: Point; run?: number[] } = { ids: [] };
  /** Counts the times that a command may have changed the tool's sketch. */
  readonly sketched = signal(0);
  lastCommand?: Command;
  /** Ends the press on the canvas with no effect. Returns whether there was one. */
  interruptPress = () => false;
  /** Whether the camera follows the size of the canvas. */
  fitted = true;

  constructor(
    readonly session: Session,
    readonly visit: Visit,
    readonly outline: Outline,
    readonly settings: Settings,
  ) {}

  get scene(): Scene {
    return this.visit.scene.value;
  }

  get selectedIds() {
    return this.outline.selected.value.map((region) => region.id);
  }

  get classes() {
    return this.session.classes;
  }

  get nextColor() {
    return this.colorAfter(0);
  }

  /** The colour of a new region, when `count` others are made before it. */
  colorAfter(count: number) {
    const { palette } = this.session;
    return palette[(this.scene.nextId - 1 + count) % palette.length];
  }

  /** The region that strokes add to. While a class is current, they make new ones instead. */
  get painted(): Region | undefined {
    const paints = !TOOLS[this.settings.tool.value].doing && !this.classes.current.value;
    return paints ? this.outline.active.value : undefined;
  }

  /** The colour of the next stroke. */
  get ink() {
    const name = this.classes.current.value ?? "";
    return colorOf(this, this.painted ?? { name, color: this.nextColor });
  }

  /** The whole that strokes are clipped to, if any. */
  get confinement(): Region | undefined {
    return this.confinementOf(this.painted);
  }

  confinementOf(region?: Region): Region | undefined {
    const parent = region?.parent;
    return parent && !this.settings.growing.value ? this.scene.regions.get(parent) : undefined;
  }

  /** How a region that gains pixels gets on with its whole and its siblings. */
  get fitting(): Pick<Gesture, "fit" | "take"> {
    return {
      fit: this.settings.growing.value ? "grow" : "clip",
      take: this.classes.everyPixel.value,
    };
  }

  /** Image pixels to one CSS pixel. */
  get unit() {
    return devicePixelRatio / (this.camera.value?.scale ?? 1);
  }

  /** The segments to snap to at a point: the finer ones, where they apply. */
  segmentsAt(point?: Point) {
    const { finer, segments } = this.visit.media;
    const within = this.visit.kernelId(this.confinement?.id ?? ROOT);
    const close = finer.value?.within === within ? finer.value.hierarchy : undefined;
    return close && (!point || close.covers(point)) ? close : segments.value;
  }

  regionAt(point: Point): Region | undefined {
    return this.outline.unpeeled.value.findLast((layer) => layer.mask.has(point))?.shown;
  }

  say(text: string, more?: Omit<Offer, "text">) {
    this.session.notice.value = { text, ...more };
  }

  /** Make one edit, and return its token. What was drawn on an image goes there, even once it is left. */
  edit(gestures: Gesture | Gesture[], label?: string): string | undefined {
    const { session, visit } = this;
    const all = [gestures].flat();
    if (!all.length) return;
    return session.current.peek()?.visit === visit
      ? session.edit(all, label)
      : visit.edit(all, label);
  }

  /** Make an edit, and select the regions that it makes. */
  make(gestures: Gesture[], ids: number[], label?: string): string | undefined {
    return batch(() => {
      const token = this.edit(gestures, label);
      if (token) this.outline.select(ids);
      return token;
    });
  }

  isSelection(ids: number[]) {
    return ids.join() === this.selectedIds.join();
  }

  /** A click on a region or its row. */
  pick(id: number | undefined, extend = false) {
    const linking = this.linking.value;
    this.linking.value = undefined;
    if (linking !== undefined && id !== undefined) {
      this.edit({ action: "link", regions: [linking], target: id });
      this.outline.select([linking]);
    } else if (id !== undefined && extend) this.outline.toggleSelected(id);
    else if (!extend) this.outline.select(id === undefined ? [] : [id]);
  }

  moveCamera(camera: Camera | undefined, fitted = false) {
    this.fitted = fitted;
    this.camera.value = camera;
  }
}
