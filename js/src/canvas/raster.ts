/** From a mask's runs to the canvas's pixels. The cost follows the screen, not the image. */

import { type Box, overlap } from "../masks/box";
import { countUpTo, type Mask } from "../masks/mask";
import type { Camera } from "./camera";

type Visitor = (x: number, top: number, bottom: number) => void;

/** Visit the runs of canvas pixels, within a frame, whose centres lie in a mask. */
export function eachRun(mask: Mask, camera: Camera, frame: Box, visit: Visitor) {
  const { edges, height, box } = mask;
  const { scale } = camera;
  if (box.right * scale + camera.x < frame.left || box.left * scale + camera.x > frame.right)
    return;
  const { top, left, bottom, right } = overlap(camera.project(box), frame);
  if (top >= bottom) return;
  const shift = camera.y - 0.5;
  const startOf = (x: number) => Math.floor((x + 0.5 - camera.x) / scale) * height;
  let start = countUpTo(edges, startOf(left)) & ~1;
  for (let x = left | 0; x < right; x++) {
    const first = startOf(x);
    while (start < edges.length && edges[start + 1] <= first) start += 2;
    for (let i = start; i < edges.length && edges[i] < first + height; i += 2) {
      const from = Math.max(Math.ceil((edges[i] - first) * scale + shift), top) | 0;
      const to = Math.min(Math.ceil((edges[i + 1] - first) * scale + shift), bottom) | 0;
      if (from < to) visit(x, from, to);
    }
  }
}

/** As `eachRun`, for every canvas pixel that the mask touches, so that no speck is lost. */
export function eachTouchedRun(mask: Mask, camera: Camera, frame: Box, visit: Visitor) {
  if (camera.scale >= 1) return eachRun(mask, camera, frame, visit);
  const { edges, height } = mask;
  const { scale } = camera;
  const [first, last] = [frame.left, frame.right].map((x) => ((x - camera.x) / scale) * height);
  for (let i = countUpTo(edges, first - height) & ~1; edges[i] < last + height; i += 2) {
    for (let column = Math.floor(edges[i] / height); column * height < edges[i + 1]; column++) {
      const x = Math.floor((column + 0.5) * scale + camera.x);
      if (x < frame.left || x >= frame.right) continue;
      const top = Math.max(edges[i] - column * height, 0);
      const bottom = Math.min(edges[i + 1] - column * height, height);
      const from = Math.max(Math.floor(top * scale + camera.y), frame.top);
      const to = Math.min(Math.ceil(bottom * scale + camera.y), frame.bottom);
      if (from < to) visit(x, from, to);
    }
  }
}

/** A number for each pixel of a frame of the canvas, column by column. */
export class Raster {
  values = new Int32Array();
  rows = 0;
  columns = 0;
  private frame!: Box;
  private camera!: Camera;

  clear(frame: Box, camera: Camera) {
    Object.assign(this, { frame, camera });
    this.rows = (frame.bottom - frame.top) | 0;
    this.columns = (frame.right - frame.left) | 0;
    const size = this.rows * this.columns;
    if (this.values.length < size) this.values = new Int32Array(size);
    else this.values.fill(0, 0, size);
  }

  fill(mask: Mask, value: number) {
    const { values, rows, frame } = this;
    eachRun(mask, this.camera, frame, (x, top, bottom) => {
      const offset = (x - frame.left) * rows - frame.top;
      values.fill(value, offset + top, offset + bottom);
    });
  }

  flag(mask: Mask, bit: number, runs = eachRun) {
    const { values, rows, frame } = this;
    runs(mask, this.camera, frame, (x, top, bottom) => {
      const offset = ((x - frame.left) * rows - frame.top) | 0;
      for (let at = offset + top; at < offset + bottom; at++) values[at] |= bit;
    });
  }
}
