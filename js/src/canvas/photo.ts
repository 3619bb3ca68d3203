import type { Media, Tile } from "../kernel/media";
import { type Box, boxOf, isEmpty, overlap } from "../masks/box";
import type { Camera } from "./camera";

const TILES_KEPT = 9;

/** Draws the picture: its preview, and over that the full-resolution tiles once they matter. */
export class Photo {
  private readonly decoded = new Map<Tile, ImageBitmap | undefined>();
  private readonly context = new OffscreenCanvas(1, 1).getContext(
    "2d",
  ) as OffscreenCanvasRenderingContext2D;

  /** `redraw` is called when a tile is ready. Without it, the preview alone is drawn. */
  constructor(private readonly redraw?: () => void) {}

  draw(media: Media, camera: Camera): ImageBitmap {
    const { canvas } = this.context;
    Object.assign(canvas, camera.canvas);
    this.paint(media, camera);
    return canvas.transferToImageBitmap();
  }

  private paint(media: Media, camera: Camera) {
    const { context } = this;
    const preview = media.preview.value;
    if (!preview) return;
    // From here on the user is looking at single pixels.
    context.imageSmoothingEnabled = camera.scale < 3;
    context.imageSmoothingQuality = camera.scale * preview.step < 0.5 ? "medium" : "low";
    const needsTiles = this.redraw && (preview.step === 1 || camera.scale * preview.step > 1);
    const tiles = media.tiles.value.filter(
      (tile) => needsTiles && !isEmpty(overlap(tile.box, camera.visible)),
    );
    this.put(preview.bitmap, boxOf(camera.image), preview.step, camera);
    for (const tile of tiles) {
      const bitmap = this.decoded.get(tile);
      if (bitmap) this.put(bitmap, tile.box, 1, camera);
      else if (!this.decoded.has(tile)) void this.decode(tile);
    }
    for (const tile of this.decoded.keys()) {
      const isSpare = this.decoded.size > TILES_KEPT && !tiles.includes(tile);
      if (isSpare || !media.tiles.value.includes(tile)) this.forget(tile);
    }
  }

  clear() {
    for (const tile of this.decoded.keys()) this.forget(tile);
  }

  private forget(tile: Tile) {
    this.decoded.get(tile)?.close();
    this.decoded.delete(tile);
  }

  private async decode(tile: Tile) {
    this.decoded.set(tile, undefined);
    const bitmap = await createImageBitmap(tile.blob);
    if (!this.decoded.has(tile)) return bitmap.close();
    this.decoded.set(tile, bitmap);
    this.redraw?.();
  }

  private put(bitmap: ImageBitmap, box: Box, step: number, camera: Camera) {
    const shown = overlap(box, camera.visible);
    const target = camera.project(shown);
    this.context.drawImage(
      bitmap,
      (shown.left - box.left) / step,
      (shown.top - box.top) / step,
      (shown.right - shown.left) / step,
      (shown.bottom - shown.top) / step,
      target.left,
      target.top,
      target.right - target.left,
      target.bottom - target.top,
    );
  }
}
