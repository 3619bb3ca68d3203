import type { Media } from "../kernel/media";
import { isEmpty, type Size } from "../masks/box";
import { Camera } from "./camera";
import { lookOf } from "./look";
import { Overlay } from "./overlay";
import { Photo } from "./photo";
import { changedBox, type Picture } from "./picture";

const BACKDROP_SIDE = 1024;

/** The photo and the regions over it, as one camera sees them. Only what changed is redrawn. */
export class Sheet {
  camera?: Camera;
  private picture?: Picture;
  private readonly photo: Photo;
  private readonly overlay: Overlay;
  private photoIsStale = false;

  constructor(
    private readonly showPhoto: (bitmap: ImageBitmap) => void,
    overlay: HTMLCanvasElement,
    onStale?: () => void,
  ) {
    this.photo = new Photo(onStale);
    this.overlay = new Overlay(overlay.getContext("2d") as CanvasRenderingContext2D);
  }

  /** It goes in steps, and only the last touches the canvases, so it can be given up. */
  *draw(media: Media, picture: Picture, camera: Camera, line: number) {
    const isSame = camera === this.camera;
    const changed = isSame && this.picture ? changedBox(this.picture, picture) : undefined;
    if (!changed || !isEmpty(changed))
      yield* this.overlay.draw(lookOf(picture), camera, line, changed);
    if (this.photoIsStale || !isSame) this.showPhoto(this.photo.draw(media, camera));
    Object.assign(this, { camera, picture, photoIsStale: false });
  }

  invalidatePhoto() {
    this.photoIsStale = true;
  }

  dispose() {
    this.photo.clear();
  }
}

/** The whole image, small. It fills in what a moving camera uncovers, until that is drawn. */
export class Backdrop {
  readonly canvas = document.createElement("canvas");
  readonly camera: Camera;
  private readonly overlay = document.createElement("canvas");
  private photo?: ImageBitmap;
  readonly sheet = new Sheet((bitmap) => {
    this.photo?.close();
    this.photo = bitmap;
  }, this.overlay);

  constructor(image: Size) {
    const scale = BACKDROP_SIDE / Math.max(image.width, image.height);
    const size = { width: Math.ceil(image.width * scale), height: Math.ceil(image.height * scale) };
    this.camera = new Camera(image, size, scale, 0, 0);
    for (const canvas of [this.canvas, this.overlay]) Object.assign(canvas, size);
    this.canvas.className = "st-backdrop-picture";
  }

  *draw(media: Media, picture: Picture) {
    yield* this.sheet.draw(media, picture, this.camera, 1);
    const both = new OffscreenCanvas(this.canvas.width, this.canvas.height);
    const context = both.getContext("2d", { alpha: false });
    for (const layer of [this.photo, this.overlay]) if (layer) context?.drawImage(layer, 0, 0);
    showBitmap(this.canvas, both.transferToImageBitmap());
  }
}

/** Without a GPU, Chromium copies a 2D canvas on every frame, changed or not; a bitmap only once. */
export const showBitmap = (canvas: HTMLCanvasElement, bitmap: ImageBitmap) =>
  canvas.getContext("bitmaprenderer")?.transferFromImageBitmap(bitmap);
