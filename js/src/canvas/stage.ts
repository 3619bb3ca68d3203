import { effect, untracked } from "@preact/signals";
import { around, type Box, centerOf, isEmpty, NOWHERE } from "../masks/box";
import { coatsOf, depthOf, peeled } from "../scene/coats";
import { partsOf } from "../scene/scene";
import { TOOLS } from "../tools";
import type { Sketch } from "../tools/tool";
import type { Workspace } from "../workspace";
import { Camera } from "./camera";
import { drawGuides, type Guide } from "./guides";
import { lookOf, type Picture } from "./look";
import { Overlay } from "./overlay";
import { Photo } from "./photo";

export interface Layers {
  frame: HTMLElement;
  photo: HTMLCanvasElement;
  overlay: HTMLCanvasElement;
  guides: SVGSVGElement;
  cursor: HTMLElement;
}

/** Keeps the canvases showing a workspace, and redraws no more than has changed. */
export class Stage {
  /** Device pixels to one CSS pixel. */
  density = 1;
  /** Runs before a redraw that no pointer event caused, so that previews follow the change. */
  beforeFrame = () => {};
  private readonly photo: Photo;
  private readonly overlay: Overlay;
  private readonly stops: (() => void)[];
  private stale = { photo: false, overlay: false };
  private drawn: Sketch = {};
  private frame = 0;

  constructor(
    private readonly layers: Layers,
    private readonly workspace: Workspace,
  ) {
    const { visit, outline, settings, camera } = workspace;
    this.photo = new Photo(contextOf(layers.photo), () => this.invalidate("photo"));
    this.overlay = new Overlay(contextOf(layers.overlay));
    const observer = new ResizeObserver(() => this.resize());
    observer.observe(layers.frame);
    // Moving to another screen changes the density and not the size.
    const onZoom = () => this.resize();
    window.addEventListener("resize", onZoom);
    this.resize();

    const follow = (layer: "photo" | "overlay", read: () => unknown) =>
      effect(() => {
        read();
        this.invalidate(layer);
      });
    this.stops = [
      () => observer.disconnect(),
      () => window.removeEventListener("resize", onZoom),
      effect(() => {
        const { make } = TOOLS[settings.tool.value];
        const tool = untracked(() => new make(workspace));
        workspace.tool.value = tool;
        return () => tool.dispose();
      }),
      follow("photo", () => [camera.value, visit.media.preview.value, visit.media.tiles.value]),
      follow("overlay", () => [camera.value, workspace.tool.value, this.picture({})]),
      effect(() => {
        void [workspace.sketched.value, settings.pieces.value, workspace.segmentsAt()];
        this.requestFrame();
      }),
      effect(() => {
        const box = outline.revealed.value.map(({ mask }) => mask.box).reduce(around, NOWHERE);
        untracked(() => {
          const canvas = camera.value?.canvas;
          if (canvas && !isEmpty(box))
            workspace.moveCamera(Camera.framing(visit, canvas, box, 0.6));
        });
      }),
    ];
  }

  dispose() {
    for (const stop of this.stops) stop();
    cancelAnimationFrame(this.frame);
    this.photo.clear();
  }

  /** Bring the canvases up to date, now. */
  draw() {
    const { workspace, stale, drawn } = this;
    const camera = workspace.camera.peek();
    if (!camera) return;
    const sketch = workspace.tool.peek()?.sketch ?? {};
    if (stale.photo) {
      this.photo.draw(workspace.visit.media, camera);
      this.layers.overlay.dataset.camera = `${camera.scale} ${camera.x} ${camera.y}`;
    }
    let changed: Box = sketch.stroke?.takeChanged() ?? NOWHERE;
    if (sketch.preview !== drawn.preview) {
      const previews = [sketch.preview, drawn.preview];
      changed = previews.map((preview) => preview?.mask.box ?? NOWHERE).reduce(around, changed);
    }
    const everything = stale.overlay || (drawn.stroke && drawn.stroke !== sketch.stroke);
    if (everything || !isEmpty(changed)) {
      this.overlay.draw(lookOf(this.picture(sketch)), camera, everything ? undefined : changed);
    }
    drawGuides(
      this.layers.guides,
      [...this.links(), ...(sketch.guides ?? [])],
      camera,
      this.density,
    );
    this.stale = { photo: false, overlay: false };
    this.drawn = { ...sketch };
  }

  requestFrame() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.beforeFrame();
      this.draw();
    });
  }

  private invalidate(layer: "photo" | "overlay") {
    this.stale[layer] = true;
    this.requestFrame();
  }

  private picture({ stroke, preview }: Sketch): Picture {
    const { workspace } = this;
    const { outline, settings } = workspace;
    const scene = stroke?.appliedTo(workspace.scene) ?? workspace.scene;
    const coats = stroke ? coatsOf(scene, outline) : workspace.coats.value;
    const tinted = settings.view.value === "regions" || settings.view.value === "outlines";
    const edited = settings.tool.value === "select" ? undefined : outline.active.value;
    const color = preview?.erasing ? "#000000" : (edited?.color ?? workspace.nextColor);
    return {
      scene,
      // Figure/ground and the UCM are those of the annotation alone.
      coats: peeled(coats, outline.peel.value).filter(({ shown }) => tinted || !shown.proposed),
      deepest: depthOf(coats),
      view: settings.view.value,
      opacity: settings.opacity.value,
      selected: workspace.selectedIds.flatMap((id) => scene.regions.get(id) ?? []),
      allowed: edited && workspace.confinement?.mask,
      required: edited ? partsOf(scene, edited.id).map((part) => part.mask) : [],
      preview: preview && { mask: preview.mask, color },
    };
  }

  /** An arrow for each virtual link to or from the selected region. */
  private links(): Guide[] {
    const { regions } = this.workspace.scene;
    const id = this.workspace.outline.active.value?.id;
    const guides: Guide[] = [];
    for (const source of id ? regions.values() : []) {
      const target = source.link ? regions.get(source.link) : undefined;
      if (!target || (source.id !== id && target.id !== id)) continue;
      const boxes = [source.mask.box, target.mask.box];
      if (!boxes.some(isEmpty)) guides.push({ kind: "link", points: boxes.map(centerOf) });
    }
    return guides;
  }

  private resize() {
    const { layers, workspace } = this;
    const density = window.devicePixelRatio;
    const { width, height } = layers.frame.getBoundingClientRect();
    const size = { width: Math.floor(width * density), height: Math.floor(height * density) };
    const camera = workspace.camera.peek();
    const same = camera?.canvas.width === size.width && camera.canvas.height === size.height;
    if (!size.width || !size.height || (same && density === this.density)) return;
    for (const canvas of [layers.photo, layers.overlay]) {
      Object.assign(canvas, size);
      canvas.style.width = `${size.width / density}px`;
      canvas.style.height = `${size.height / density}px`;
    }
    workspace.camera.value =
      camera && !workspace.fitted
        ? camera.resized(size, density / this.density)
        : Camera.framing(workspace.visit, size);
    this.density = density;
    this.stale = { photo: true, overlay: true };
    this.draw();
  }
}

const contextOf = (canvas: HTMLCanvasElement) =>
  canvas.getContext("2d") as CanvasRenderingContext2D;
