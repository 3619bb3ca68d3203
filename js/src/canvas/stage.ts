import { computed, effect, signal, untracked } from "@preact/signals";
import {
  areaOf,
  around,
  type Box,
  boxOf,
  centerOf,
  isEmpty,
  NOWHERE,
  overlap,
  widen,
} from "../masks/box";
import { TOOLS } from "../tools";
import type { Stroke } from "../tools/stroke";
import type { Workspace } from "../workspace";
import { Camera } from "./camera";
import { drawGuides, type Guide } from "./guides";
import { finish, Job } from "./job";
import { Names } from "./names";
import { type Picture, pictureOf, withStroke } from "./picture";
import { lineWidth, Preview } from "./preview";
import { Backdrop, Sheet, showBitmap } from "./sheet";
import { ToneFilter } from "./tone";

/** How long the camera must hold still before what it sees is drawn anew. */
const REST_MS = 100;
const BACKDROP_DELAY_MS = 300;
/** The side, in the image's pixels, that a speck is shown with: alone it cannot be judged. */
const LEAST_REVEALED = 48;

export interface Layers {
  frame: HTMLElement;
  photo: HTMLCanvasElement;
  overlay: HTMLCanvasElement;
  guides: SVGSVGElement;
  cursor: HTMLElement;
}

/**
 * Keeps the canvases showing a workspace. While the camera moves, what is already drawn slides
 * with it, so a frame costs the same however many regions there are.
 */
export class Stage {
  /** Device pixels to one CSS pixel. */
  density = 1;
  /** Runs before a redraw that no pointer event caused, so that previews follow the change. */
  beforeFrame = () => {};
  private readonly sheet: Sheet;
  private readonly backdrop: Backdrop;
  private readonly preview = new Preview();
  private readonly names = new Names();
  private readonly tone = new ToneFilter();
  private readonly stops: (() => void)[];
  private readonly stroke = signal<Stroke | undefined>(undefined);
  private readonly picture = computed(() =>
    pictureOf(this.workspace, this.stroke.value?.scene.value ?? this.workspace.scene),
  );
  private readonly links = computed(() => linkArrows(this.workspace));
  /** The camera that the canvases are placed for, which is not the sheet's while it moves. */
  private shown?: Camera;
  private drawn: unknown[] = [];
  private readonly sharpening = new Job();
  private readonly backdropping = new Job();
  private frame = 0;

  constructor(
    private readonly layers: Layers,
    private readonly workspace: Workspace,
  ) {
    const { visit, outline, settings, camera } = workspace;
    const { media } = visit;
    this.sheet = new Sheet(
      (bitmap) => showBitmap(layers.photo, bitmap),
      layers.overlay,
      () => this.invalidatePhoto(),
    );
    this.backdrop = new Backdrop(visit);
    const added = [
      this.backdrop.canvas,
      this.preview.canvas,
      this.names.element,
      this.tone.element,
    ];
    layers.overlay.after(...added);
    const observer = new ResizeObserver(() => this.resize());
    observer.observe(layers.frame);
    // Moving to another screen changes the density and not the size.
    const onZoom = () => this.resize();
    window.addEventListener("resize", onZoom);
    this.resize();

    this.stops = [
      ...added.map((element) => () => element.remove()),
      () => observer.disconnect(),
      () => window.removeEventListener("resize", onZoom),
      effect(() => {
        const { make } = TOOLS[settings.tool.value];
        const tool = untracked(() => new make(workspace));
        workspace.tool.value = tool;
        return () => tool.dispose();
      }),
      effect(() => {
        void [media.preview.value, media.tiles.value];
        this.backdrop.sheet.invalidatePhoto();
        this.invalidatePhoto();
      }),
      effect(() => {
        layers.photo.style.filter = this.tone.between(
          media.preview.value?.tone,
          media.display.value,
        );
      }),
      effect(() => {
        layers.frame.dataset.colors = settings.byClass.value ? "class" : "instance";
      }),
      effect(() => {
        void [this.picture.value, this.links.value, workspace.tool.value, settings.panning.value];
        void [workspace.sketched.value, settings.pieces.value, workspace.segmentsAt()];
        void [camera.value, settings.names.value, workspace.ink];
        this.requestFrame();
      }),
      effect(() => {
        const box = outline.revealed.value.map(({ mask }) => mask.box).reduce(around, NOWHERE);
        untracked(() => {
          const canvas = camera.value?.canvas;
          if (!canvas || isEmpty(box)) return;
          const side = Math.max(box.right - box.left, box.bottom - box.top);
          const margin = Math.max(0, LEAST_REVEALED - side) / 2;
          workspace.moveCamera(Camera.framing(visit, canvas, widen(box, margin), 0.6));
        });
      }),
    ];
  }

  dispose() {
    for (const stop of this.stops) stop();
    cancelAnimationFrame(this.frame);
    this.sharpening.cancel();
    this.backdropping.cancel();
    this.sheet.dispose();
  }

  /** Bring the canvases up to date, now. */
  draw() {
    const { workspace, layers, density } = this;
    const camera = workspace.camera.peek();
    if (!camera) return;
    const { stroke, preview, guides = [] } = workspace.tool.peek()?.sketch ?? {};
    this.stroke.value = stroke;
    if (camera !== this.shown) this.slideTo(camera);
    // Paint must show under the hand at once.
    if (stroke) this.rest();
    const isMoving = this.sharpening.isUnderWay;
    if (!isMoving) this.drawSheet(withStroke(this.picture.value, stroke), camera);
    const ink = preview?.erasing ? "#000000" : workspace.ink;
    this.preview.draw(isMoving ? undefined : preview?.mask, ink, camera, density);
    drawGuides(layers.guides, [...this.links.value, ...guides], camera, density);
  }

  requestFrame() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.beforeFrame();
      this.draw();
    });
  }

  private drawSheet(picture: Picture, camera: Camera) {
    const { visit, settings } = this.workspace;
    finish(this.sheet.draw(visit.media, picture, camera, lineWidth(this.density)));
    const { view } = picture;
    const hasNames = settings.names.value && (view === "regions" || view === "outlines");
    const wanted = [picture, camera, hasNames, visit.media.preview.value];
    if (this.stroke.value || wanted.every((value, index) => value === this.drawn[index])) return;
    this.drawn = wanted;
    this.names.draw(hasNames ? picture : undefined, camera, this.density);
    if (!shows(camera, boxOf(visit)))
      this.backdropping.start(
        this.backdrop.sheet.camera ? BACKDROP_DELAY_MS : 0,
        this.backdrop.draw(visit.media, picture),
      );
  }

  private slideTo(camera: Camera) {
    const { layers, backdrop, density } = this;
    const drawn = this.sheet.camera;
    this.shown = camera;
    layers.overlay.dataset.camera = `${camera.scale} ${camera.x} ${camera.y}`;
    if (drawn?.canvas !== camera.canvas) return this.rest();

    const transform = (from: Camera, unit: number) => {
      const zoom = camera.scale / from.scale;
      const [x, y] = [camera.x - from.x * zoom, camera.y - from.y * zoom].map(Math.round);
      return `translate(${x / density}px, ${y / density}px) scale(${zoom / unit})`;
    };
    for (const element of [layers.photo, layers.overlay])
      element.style.transform = transform(drawn, 1);
    // Until there is a backdrop at all, moving does not put it off.
    if (backdrop.sheet.camera) this.backdropping.cancel();
    backdrop.canvas.style.transform = transform(backdrop.camera, density);
    backdrop.canvas.hidden = shows(drawn, camera.visible);
    layers.frame.toggleAttribute("data-moving", true);
    this.sharpening.start(REST_MS, this.sharpen(camera), () => {
      this.rest();
      this.beforeFrame();
      this.draw();
    });
  }

  private *sharpen(camera: Camera) {
    const { media } = this.workspace.visit;
    yield* this.sheet.draw(media, this.picture.value, camera, lineWidth(this.density));
  }

  private rest() {
    this.sharpening.cancel();
    for (const element of [this.layers.photo, this.layers.overlay]) element.style.transform = "";
    this.layers.frame.toggleAttribute("data-moving", false);
  }

  private invalidatePhoto() {
    this.sheet.invalidatePhoto();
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

const shows = (camera: Camera, box: Box) => areaOf(overlap(camera.visible, box)) === areaOf(box);
