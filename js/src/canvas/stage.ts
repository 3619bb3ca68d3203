import { computed, effect, signal, untracked } from "@preact/signals";
import { around, centerOf, isEmpty, NOWHERE } from "../masks/box";
import { TOOLS } from "../tools";
import type { Stroke } from "../tools/stroke";
import type { Workspace } from "../workspace";
import { Camera } from "./camera";
import { drawGuides, type Guide } from "./guides";
import { lookOf } from "./look";
import { Overlay } from "./overlay";
import { Photo } from "./photo";
import { changedBox, type Picture, pictureOf, withSketch } from "./picture";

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
  private readonly stroke = signal<Stroke | undefined>(undefined);
  private readonly picture = computed(() =>
    pictureOf(this.workspace, this.stroke.value?.scene.value ?? this.workspace.scene),
  );
  private readonly links = computed(() => linkArrows(this.workspace));
  private photoIsStale = false;
  private drawn?: { camera: Camera; picture: Picture };
  private frame = 0;

  constructor(
    private readonly layers: Layers,
    private readonly workspace: Workspace,
  ) {
    const { visit, outline, settings, camera } = workspace;
    this.photo = new Photo(contextOf(layers.photo), () => this.invalidatePhoto());
    this.overlay = new Overlay(contextOf(layers.overlay));
    const observer = new ResizeObserver(() => this.resize());
    observer.observe(layers.frame);
    // Moving to another screen changes the density and not the size.
    const onZoom = () => this.resize();
    window.addEventListener("resize", onZoom);
    this.resize();

    this.stops = [
      () => observer.disconnect(),
      () => window.removeEventListener("resize", onZoom),
      effect(() => {
        const { make } = TOOLS[settings.tool.value];
        const tool = untracked(() => new make(workspace));
        workspace.tool.value = tool;
        return () => tool.dispose();
      }),
      effect(() => {
        void [camera.value, visit.media.preview.value, visit.media.tiles.value];
        this.invalidatePhoto();
      }),
      effect(() => {
        void [this.picture.value, this.links.value, workspace.tool.value, settings.panning.value];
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
    const { workspace, layers, drawn } = this;
    const camera = workspace.camera.peek();
    if (!camera) return;
    if (this.photoIsStale || camera !== drawn?.camera) {
      this.photo.draw(workspace.visit.media, camera);
      layers.overlay.dataset.camera = `${camera.scale} ${camera.x} ${camera.y}`;
    }
    const sketch = workspace.tool.peek()?.sketch ?? {};
    this.stroke.value = sketch.stroke;
    const picture = withSketch(this.picture.value, sketch);
    const changed = camera === drawn?.camera ? changedBox(drawn.picture, picture) : undefined;
    if (!changed || !isEmpty(changed)) this.overlay.draw(lookOf(picture), camera, changed);
    drawGuides(
      layers.guides,
      [...this.links.value, ...(sketch.guides ?? [])],
      camera,
      this.density,
    );
    this.photoIsStale = false;
    this.drawn = { camera, picture };
  }

  requestFrame() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.beforeFrame();
      this.draw();
    });
  }

  private invalidatePhoto() {
    this.photoIsStale = true;
    this.requestFrame();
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
    this.draw();
  }
}

/** An arrow for each virtual link to or from the selected region. */
function linkArrows({ scene: { regions }, outline }: Workspace): Guide[] {
  const id = outline.active.value?.id;
  const guides: Guide[] = [];
  for (const source of id ? regions.values() : []) {
    const target = source.link ? regions.get(source.link) : undefined;
    if (!target || (source.id !== id && target.id !== id)) continue;
    const boxes = [source.mask.box, target.mask.box];
    if (!boxes.some(isEmpty)) guides.push({ kind: "link", points: boxes.map(centerOf) });
  }
  return guides;
}

const contextOf = (canvas: HTMLCanvasElement) =>
  canvas.getContext("2d") as CanvasRenderingContext2D;
