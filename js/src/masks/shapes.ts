/** Masks of drawn shapes. A pixel belongs to a shape if its centre does. */

import { type Box, boxOf, centerOf, distance, overlap, type Point, type Size } from "./box";
import { type Mask, MaskBuilder } from "./mask";

const pixelCenter = ({ x, y }: Point) => ({ x: Math.floor(x) + 0.5, y: Math.floor(y) + 0.5 });

/** What a round brush covers on its way between two points. It is never under a pixel wide. */
export function capsule(from: Point, to: Point, wantedRadius: number, size: Size): Mask {
  const radius = Math.max(wantedRadius, 0.5);
  const [a, b] = radius < 2 ? [pixelCenter(from), pixelCenter(to)] : [from, to];
  const length = distance(a, b) || 1;
  const normal = { x: ((a.y - b.y) * radius) / length, y: ((b.x - a.x) * radius) / length };
  const builder = new MaskBuilder(size.height);
  const last = Math.min(Math.max(a.x, b.x) + radius, size.width - 1);
  for (
    let column = Math.max(Math.floor(Math.min(a.x, b.x) - radius), 0);
    column <= last;
    column++
  ) {
    const x = column + 0.5;
    let top = Infinity;
    let bottom = -Infinity;
    for (const end of [a, b]) {
      const reach = Math.sqrt(radius ** 2 - (x - end.x) ** 2);
      if (Number.isNaN(reach)) continue;
      top = Math.min(top, end.y - reach);
      bottom = Math.max(bottom, end.y + reach);
    }
    for (const side of [1, -1]) {
      const along = (x - a.x - side * normal.x) / (b.x - a.x);
      if (!(along >= 0 && along <= 1)) continue;
      const y = a.y + side * normal.y + along * (b.y - a.y);
      top = Math.min(top, y);
      bottom = Math.max(bottom, y);
    }
    builder.add(column, Math.ceil(top - 0.5), Math.floor(bottom - 0.5) + 1);
  }
  return builder.build();
}

export function rectangle(box: Box, size: Size): Mask {
  const { top, left, bottom, right } = overlap(box, boxOf(size));
  const builder = new MaskBuilder(size.height);
  for (let column = left; column < right; column++) builder.add(column, top, bottom);
  return builder.build();
}

/** The ellipse that touches the four sides of a box. */
export function ellipse(box: Box, size: Size): Mask {
  const center = centerOf(box);
  const builder = new MaskBuilder(size.height);
  for (let column = Math.max(box.left, 0); column < Math.min(box.right, size.width); column++) {
    const across = (column + 0.5 - center.x) / (box.right - center.x);
    const reach = (box.bottom - center.y) * Math.sqrt(1 - across ** 2);
    builder.add(column, Math.ceil(center.y - reach - 0.5), Math.floor(center.y + reach - 0.5) + 1);
  }
  return builder.build();
}

/** The inside of a closed path. Where it winds round twice it is still inside. */
export const polygon = (points: Point[], size: Size) =>
  enclosed([points], size, (winding) => winding !== 0);

/** The pixels that closed paths go round clockwise, as `contoursOf` gives them. */
export const filled = (contours: Point[][], size: Size) =>
  enclosed(contours, size, (winding) => winding > 0);

function enclosed(paths: Point[][], size: Size, isInside: (winding: number) => boolean): Mask {
  const crossings = new Map<number, { y: number; turn: number }[]>();
  for (const points of paths)
    points.forEach((a, index) => {
      const b = points[(index + 1) % points.length];
      const stop = Math.min(Math.ceil(Math.max(a.x, b.x) - 0.5), size.width);
      for (let column = Math.max(Math.ceil(Math.min(a.x, b.x) - 0.5), 0); column < stop; column++) {
        const y = a.y + ((column + 0.5 - a.x) * (b.y - a.y)) / (b.x - a.x);
        if (!crossings.has(column)) crossings.set(column, []);
        crossings.get(column)?.push({ y, turn: Math.sign(b.x - a.x) });
      }
    });
  const builder = new MaskBuilder(size.height);
  for (const [column, found] of [...crossings].sort((a, b) => a[0] - b[0])) {
    let winding = 0;
    let top = 0;
    for (const { y, turn } of found.sort((a, b) => a.y - b.y)) {
      if (isInside(winding)) builder.add(column, Math.ceil(top - 0.5), Math.ceil(y - 0.5));
      winding += turn;
      top = y;
    }
  }
  return builder.build();
}

/** Points no more than `spacing` apart, from just after `from` up to `to`. */
export function between(from: Point, to: Point, spacing: number): Point[] {
  const count = Math.max(Math.ceil(distance(from, to) / spacing), 1);
  return Array.from({ length: count }, (_, index) => ({
    x: from.x + ((to.x - from.x) * (index + 1)) / count,
    y: from.y + ((to.y - from.y) * (index + 1)) / count,
  }));
}
