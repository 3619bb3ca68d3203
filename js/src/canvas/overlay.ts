import { type Box, boxOf, isEmpty, overlap, widen } from "../masks/box";
import type { Camera } from "./camera";
import { FLAG_BITS, type Look } from "./look";
import { Raster } from "./raster";

/** Columns drawn at a time: few enough for the processor's cache, and to stop between them. */
const BAND = 64;
/** Edge colours are remembered in a table of this many places, by a hash of the two values. */
const EDGE_BITS = 15;
/** Stands for a colour that is yet to be worked out. If a real one equals it, that is only slower. */
const UNKNOWN = 1;

/** Draws regions at the canvas's resolution, so that outlines are sharp at any zoom. */
export class Overlay {
  private readonly raster = new Raster();
  private readonly edgeKeys = new Int32Array(2 << EDGE_BITS);
  private readonly edgeColors = new Int32Array(2 << EDGE_BITS);
  private image?: ImageData;

  constructor(private readonly context: CanvasRenderingContext2D) {}

  /**
   * Redraw the pixels that show `changed`, a box of the image; without it, the whole canvas.
   * Outlines are `line` pixels wide. It goes in steps, and only the last touches the canvas.
   */
  *draw(look: Look, camera: Camera, line: number, changed?: Box): Generator<void> {
    const { width, height } = camera.canvas;
    if (this.image?.width !== width || this.image.height !== height)
      this.image = new ImageData(width, height);
    const { image } = this;
    const shown = overlap(camera.project(boxOf(camera.image)), boxOf(camera.canvas));
    const area = changed ? overlap(widen(camera.project(changed), line + 1), shown) : shown;
    const { top, left, bottom, right } = area;
    const pixels = new Int32Array(image.data.buffer);
    const insides = new Int32Array((look.slots + 1) << (FLAG_BITS + 1)).fill(UNKNOWN);
    this.edgeKeys.fill(0);
    for (let from = left; from < right && top < bottom; from += BAND) {
      const band = { top, bottom, left: from, right: Math.min(from + BAND, right) };
      // The margin tells which pixels are on an outline.
      this.raster.clear(widen(band, line), camera);
      look.paint(this.raster);
      this.color(look, band, line, pixels, width, insides);
      yield;
    }
    if (!changed) this.context.clearRect(0, 0, width, height);
    if (!isEmpty(area))
      this.context.putImageData(image, 0, 0, left, top, right - left, bottom - top);
  }

  private color(
    look: Look,
    band: Box,
    line: number,
    pixels: Int32Array,
    width: number,
    insides: Int32Array,
  ) {
    const { values, rows } = this.raster;
    const { edgeKeys, edgeColors } = this;
    const top = band.top | 0;
    const left = band.left | 0;
    const bottom = band.bottom | 0;
    const right = band.right | 0;
    const across = (line * rows) | 0;
    const dash = line > 1 ? 3 : 2;
    let known = -1;
    let plain = 0;
    let striped = 0;
    for (let y = top; y < bottom; y++) {
      let at = (across + y - top + line) | 0;
      const row = (y * width) | 0;
      for (let x = left; x < right; x++, at += rows) {
        const value = values[at];
        const before = values[at - across];
        const after = values[at + across];
        const above = values[at - line];
        const below = values[at + line];
        if (((value ^ before) | (value ^ after) | (value ^ above) | (value ^ below)) === 0) {
          if (value !== known) {
            if (insides[2 * value] === UNKNOWN) {
              insides[2 * value] = look.inside(value, false);
              insides[2 * value + 1] = look.inside(value, true);
            }
            known = value;
            plain = insides[2 * value];
            striped = insides[2 * value + 1];
          }
          pixels[row + x] = plain === striped || ((x + y) >> (dash - 1)) & 3 ? plain : striped;
          continue;
        }
        const other =
          value !== before ? before : value !== after ? after : value !== above ? above : below;
        const place =
          (Math.imul(Math.imul(value, 40503) + other, 0x9e3779b1) >>> (32 - EDGE_BITS)) << 1;
        if (edgeKeys[place] !== value || edgeKeys[place + 1] !== other) {
          edgeKeys[place] = value;
          edgeKeys[place + 1] = other;
          edgeColors[place] = look.edge(value, other, false);
          edgeColors[place + 1] = look.isDashed(value)
            ? look.edge(value, other, true)
            : edgeColors[place];
        }
        pixels[row + x] = edgeColors[place + (((x >> dash) + (y >> dash)) & 1)];
      }
    }
  }
}
