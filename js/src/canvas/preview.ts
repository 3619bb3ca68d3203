import { type Box, boxOf, isEmpty, overlap, widen } from "../masks/box";
import type { Mask } from "../masks/mask";
import type { Camera } from "./camera";
import { eachRun } from "./raster";
import { MARKED, pack, rgb, withAlpha } from "./rgba";

/**
 * The shape that a gesture would give. It changes with every move of the pointer, so it has a
 * canvas of its own size, and takes time by its outline and not by its area.
 */
export class Preview {
  readonly canvas = document.createElement("canvas");
  private drawn: unknown[] = [];
  private buffer = new Int32Array();

  constructor() {
    this.canvas.className = "st-preview";
    this.canvas.hidden = true;
  }

  draw(mask: Mask | undefined, color: string, camera: Camera, density: number) {
    const wanted = mask ? [mask, color, camera] : [];
    if (wanted.length === this.drawn.length && wanted.every((x, i) => x === this.drawn[i])) return;
    this.drawn = wanted;
    const line = lineWidth(density);
    // An outline that the canvas's edge cuts must fall outside it.
    const inView = widen(boxOf(camera.canvas), line);
    const box = mask && overlap(camera.project(mask.box), inView);
    const { canvas } = this;
    canvas.hidden = !box || isEmpty(box);
    if (!mask || !box || canvas.hidden) return;

    const frame = widen(box, line);
    const [width, height] = [frame.right - frame.left, frame.bottom - frame.top];
    if (this.buffer.length < width * height) this.buffer = new Int32Array(width * height);
    paintPreview(this.buffer, mask, camera, frame, line, pack(withAlpha(rgb(color), 0.4)));
    Object.assign(canvas, { width, height });
    Object.assign(canvas.style, {
      width: `${width / density}px`,
      height: `${height / density}px`,
      transform: `translate(${frame.left / density}px, ${frame.top / density}px)`,
    });
    const bytes = new Uint8ClampedArray(this.buffer.buffer, 0, 4 * width * height);
    canvas.getContext("2d")?.putImageData(new ImageData(bytes, width, height), 0, 0);
  }
}

/** The width of outlines, in device pixels. */
export const lineWidth = (density: number) => Math.max(Math.round(density), 1);

/** Draw a mask into the pixels of a frame of the canvas, whose margin is for the outline. */
export function paintPreview(
  pixels: Int32Array,
  mask: Mask,
  camera: Camera,
  frame: Box,
  line: number,
  color: number,
) {
  const columns = columnsOf(mask, camera, widen(frame, -line), frame);
  fill(pixels, columns, frame.bottom - frame.top, color);
  outline(pixels, columns, line);
}

/** For each column of the frame, the rows at which the mask starts and stops. */
function columnsOf(mask: Mask, camera: Camera, box: Box, frame: Box): number[][] {
  const columns = Array.from({ length: frame.right - frame.left }, (): number[] => []);
  eachRun(mask, camera, box, (x, top, bottom) => {
    const column = columns[x - frame.left];
    if (column.at(-1) === top - frame.top) column.pop();
    else column.push(top - frame.top);
    column.push(bottom - frame.top);
  });
  return columns;
}

/** Each row is a copy of the one above, but for the columns that start or stop in it. */
function fill(pixels: Int32Array, columns: number[][], height: number, color: number) {
  const width = columns.length;
  const turns = Array.from({ length: height }, (): number[] => []);
  for (let x = 0; x < width; x++) for (const y of columns[x]) turns[y].push(x);
  pixels.fill(0, 0, width);
  for (let y = 1; y < height; y++) {
    pixels.copyWithin(y * width, (y - 1) * width, y * width);
    for (const x of turns[y]) pixels[y * width + x] ^= color;
  }
}

function outline(pixels: Int32Array, columns: number[][], line: number) {
  const width = columns.length;
  /** Mark both sides of the border before the pixel `at`; `step` crosses it. */
  function cross(at: number, step: number) {
    for (let i = -line; i < line; i++) {
      const here = at + i * step;
      const pixel = pixels[here];
      if (pixel !== MARKED.outer) pixels[here] = pixel ? MARKED.inner : MARKED.outer;
    }
  }
  for (let x = 1; x < width; x++) {
    const [before, after] = [columns[x - 1], columns[x]];
    for (const y of after) cross(y * width + x, width);
    // Taken together in order, the two columns' rows bound the stretches in which they differ.
    for (let i = 0, j = 0, from = 0; i < before.length || j < after.length; ) {
      const isBefore = j === after.length || (i < before.length && before[i] < after[j]);
      const to = isBefore ? before[i++] : after[j++];
      if ((i + j) % 2) from = to;
      else for (let y = from; y < to; y++) cross(y * width + x, 1);
    }
  }
}
