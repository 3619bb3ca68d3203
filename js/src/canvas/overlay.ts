import { type Box, boxOf, isEmpty, overlap, widen } from "../masks/box";
import { countUpTo, type Mask } from "../masks/mask";
import type { Camera } from "./camera";
import type { Look } from "./look";

/** Columns coloured at a time: few enough to stay in the processor's cache. */
const STRIP = 64;

/**
 * Draws regions straight from their runs, at the canvas's resolution. The cost follows the
 * changed part of the screen, whatever the size of the image, and outlines are always sharp.
 */
export class Overlay {
  private values = new Int32Array();
  private image?: ImageData;

  constructor(private readonly context: CanvasRenderingContext2D) {}

  /** Redraw the pixels that show `changed`, a box of the image; without it, the whole canvas. */
  draw(look: Look, camera: Camera, changed?: Box) {
    const { width, height } = camera.canvas;
    if (this.image?.width !== width || this.image.height !== height) {
      this.image = new ImageData(width, height);
      this.values = new Int32Array((width + 2) * (height + 2));
    }
    const shown = overlap(camera.project(boxOf(camera.image)), boxOf(camera.canvas));
    const area = changed ? overlap(widen(camera.project(changed), 1), shown) : shown;
    if (!changed) this.context.clearRect(0, 0, width, height);
    if (isEmpty(area)) return;

    // One pixel more on each side tells which pixels are on an outline.
    const frame = widen(area, 1);
    this.values.fill(0, 0, (frame.right - frame.left) * (frame.bottom - frame.top));
    for (const { mask, value } of look.fills) this.paint(mask, value, false, frame, camera);
    for (const { mask, value } of look.flags) this.paint(mask, value, true, frame, camera);
    this.color(look, frame, new Int32Array(this.image.data.buffer), width);
    const { top, left, bottom, right } = area;
    this.context.putImageData(this.image, 0, 0, left, top, right - left, bottom - top);
  }

  private paint(mask: Mask, value: number, isFlag: boolean, frame: Box, camera: Camera) {
    const { top, left, bottom, right } = overlap(camera.project(mask.box), frame);
    if (top >= bottom) return;
    const { values } = this;
    const { edges, height } = mask;
    const { scale } = camera;
    const shift = camera.y - 0.5;
    const rows = frame.bottom - frame.top;
    for (let x = left; x < right; x++) {
      const first = Math.floor((x + 0.5 - camera.x) / scale) * height;
      const offset = (x - frame.left) * rows - frame.top;
      for (let i = countUpTo(edges, first) & ~1; i < edges.length; i += 2) {
        if (edges[i] >= first + height) break;
        const from = offset + Math.max(Math.ceil((edges[i] - first) * scale + shift), top);
        const to = offset + Math.min(Math.ceil((edges[i + 1] - first) * scale + shift), bottom);
        if (isFlag) for (let at = from | 0; at < to; at++) values[at] |= value;
        else if (from < to) values.fill(value, from, to);
      }
    }
  }

  private color(look: Look, frame: Box, pixels: Int32Array, width: number) {
    const { values } = this;
    const rows = (frame.bottom - frame.top) | 0;
    const columns = (frame.right - frame.left) | 0;
    let known = -1;
    let color = 0;
    for (let strip = 1; strip < columns - 1; strip += STRIP) {
      const stop = Math.min(strip + STRIP, columns - 1);
      for (let y = 1; y < rows - 1; y++) {
        let at = strip * rows + y;
        let out = ((frame.top + y) * width + frame.left + strip) | 0;
        let before = values[at - rows];
        let value = values[at];
        for (let x = strip; x < stop; x++, out++, at += rows) {
          const after = values[at + rows];
          const above = values[at - 1];
          const below = values[at + 1];
          const other =
            value !== before ? before : value !== after ? after : value !== above ? above : below;
          if (value !== other) {
            const isGap = (((frame.left + x) >> 2) + ((frame.top + y) >> 2)) % 2 === 0;
            pixels[out] = look.edge(value, other, isGap);
          } else {
            if (value !== known) color = look.inside(value);
            known = value;
            pixels[out] = color;
          }
          before = value;
          value = after;
        }
      }
    }
  }
}
