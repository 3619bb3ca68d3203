import { batch, computed, signal } from "@preact/signals";
import type { Camera } from "./canvas/camera";
import type { Gesture } from "./kernel/protocol";
import type { Session } from "./kernel/session";
import type { Visit } from "./kernel/visit";
import type { Point } from "./masks/box";
import type { Mask } from "./masks/mask";
import { coatsOf, peeled } from "./scene/coats";
import type { Outline } from "./scene/outline";
import { type Region, ROOT, type Scene } from "./scene/scene";
import type { Settings } from "./settings";
import type { Tool } from "./tools/tool";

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
  /** Counts the times that a command may have changed the tool's sketch. */
  readonly sketched = signal(0);
  readonly coats = computed(() => coatsOf(this.scene, this.outline));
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

  get nextColor() {
    const { palette } = this.session;
    return palette[(this.scene.nextId - 1) % palette.length];
  }

  /** The region that strokes add to. */
  get painted(): Region | undefined {
    return this.settings.tool.value === "select" ? undefined : this.outline.active.value;
  }

  /** The colour of the next stroke. */
  get ink() {
    return this.painted?.color ?? this.nextColor;
  }

  /** The whole that strokes are clipped to, if any. */
  get confinement(): Region | undefined {
    const parent = this.outline.active.value?.parent;
    return parent && !this.settings.growing.value ? this.scene.regions.get(parent) : undefined;
  }

  /** The segments to snap to at a point: the finer ones, where they apply. */
  segmentsAt(point?: Point) {
    const { finer, segments } = this.visit.media;
    const within = this.visit.kernelId(this.confinement?.id ?? ROOT);
    const close = finer.value?.within === within ? finer.value.hierarchy : undefined;
    return close && (!point || close.covers(point)) ? close : segments.value;
  }

  regionAt(point: Point): Region | undefined {
    const coats = peeled(this.coats.value, this.outline.peel.value);
    return coats.findLast((coat) => coat.mask.has(point))?.shown;
  }

  say(text: string) {
    this.session.notice.value = { text };
  }

  /** Make an edit. A region that it makes is selected, and with `rename`, offered for naming. */
  edit(gesture: Gesture, mask?: Mask, rename = false) {
    const made = this.visit.nextLocalId;
    batch(() => {
      if (!this.session.submit(gesture, mask)) return;
      if (gesture.action === "add" || gesture.action === "group") this.outline.select([made]);
      if (rename) this.renaming.value = made;
    });
  }

  /** A click on a region or its row. */
  pick(id: number | undefined, extend = false) {
    this.tool.value?.settle();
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
