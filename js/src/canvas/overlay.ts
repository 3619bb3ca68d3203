import { type Box, boxOf, isEmpty, overlap, widen } from "../masks/box";
import type { Camera } from "./camera";
import { FLAG_BITS, type Look } from "./look";
import { Raster } from "./raster";

/** Columns coloured at a time: few enough to stay in the processor's cache. */
const STRIP = 64;
/** Edge colours are remembered in a table of this many places, by a hash of the two values. */
const EDGE_PLACES = 1 << 14;

/** Draws regions at the canvas's resolution, so that outlines are sharp at any zoom. */
export class Overlay {
  private readonly raster = new Raster();
  private readonly edgeKeys = new Int32Array(2 * EDGE_PLACES);
  private readonly edgeColors = new Int32Array(2 * EDGE_PLACES);
  private image?: ImageData;

  constructor(private readonly context: CanvasRenderingContext2D) {}

  /**
   * Redraw the pixels that show `changed`, a box of the image; without it, the whole canvas.
   * Outlines are `line` pixels wide.
   */
  draw(look: Look, camera: Camera, line: number, changed?: Box) {
    const { width, height } = camera.canvas;
    if (this.image?.width !== width || this.image.height !== height)
      this.image = new ImageData(width, height);
    const shown = overlap(camera.project(boxOf(camera.image)), boxOf(camera.canvas));
    const area = changed ? overlap(widen(camera.project(changed), line + 1), shown) : shown;
    if (!changed) this.context.clearRect(0, 0, width, height);
    if (isEmpty(area)) return;

    // The margin tells which pixels are on an outline.
    this.raster.clear(widen(area, line), camera);
    look.paint(this.raster);
    this.color(look, area, line, new Int32Array(this.image.data.buffer), width);
    const { top, left, bottom, right } = area;
    this.context.putImageData(this.image, 0, 0, left, top, right - left, bottom - top);
  }

  private color(look: Look, area: Box, line: number, pixels: Int32Array, width: number) {
    const { values, rows } = this.raster;
    const { edgeKeys, edgeColors } = this;
    const [top, left, bottom, right] = [
      area.top | 0,
      area.left | 0,
      area.bottom | 0,
      area.right | 0,
    ];
    const isKnown = new Uint8Array((look.slots + 1) << FLAG_BITS);
    const insides = new Int32Array(2 * isKnown.length);
    edgeKeys.fill(0);
    const across = line * rows;
    const dash = line > 1 ? 3 : 2;
    for (let strip = left; strip < right; strip += STRIP) {
      const stop = Math.min(strip + STRIP, right);
      for (let y = top; y < bottom; y++) {
        let at = (strip - left + line) * rows + y - top + line;
        for (let x = strip, out = y * width + strip; x < stop; x++, out++, at += rows) {
          const value = values[at];
          let other = values[at - across];
          if (other === value) other = values[at + across];
          if (other === value) other = values[at - line];
          if (other === value) other = values[at + line];
          if (other === value) {
            if (!isKnown[value]) {
              isKnown[value] = 1;
              insides[2 * value] = look.inside(value, false);
              insides[2 * value + 1] = look.inside(value, true);
            }
            const isStripe = ((x + y) >> (dash - 1)) & 3 ? 0 : 1;
            pixels[out] = insides[2 * value + isStripe];
            continue;
          }
          const place = (Math.imul(Math.imul(value, 40503) + other, 0x9e3779b1) >>> 18) << 1;
          if (edgeKeys[place] !== value || edgeKeys[place + 1] !== other) {
            edgeKeys[place] = value;
            edgeKeys[place + 1] = other;
            edgeColors[place] = look.edge(value, other, false);
            edgeColors[place + 1] = look.edge(value, other, true);
          }
          pixels[out] = edgeColors[place + (((x >> dash) + (y >> dash)) & 1)];
        }
      }
    }
  }
}
