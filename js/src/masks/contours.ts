/** A mask's outlines as closed paths along the edges of its pixels, and their corners. */

import { distance, type Point } from "./box";
import type { Mask } from "./mask";
import { shifted } from "./morphology";

/** Paths that `filled` turns back into the mask: clockwise round it, the other way round holes. */
export function contoursOf(mask: Mask): Point[][] {
  const size = { width: mask.box.right + 1, height: mask.height };
  const keyOf = ({ x, y }: Point) => x * (size.height + 1) + y;
  const sides = new Map<number, [from: Point, to: Point][]>();
  const side = (from: Point, to: Point) =>
    sides.set(keyOf(from), [...(sides.get(keyOf(from)) ?? []), [from, to]]);
  mask.forEachRun((x, top, bottom) => {
    side({ x, y: top }, { x: x + 1, y: top });
    side({ x: x + 1, y: bottom }, { x, y: bottom });
  });
  const next = shifted(mask, { x: 1, y: 0 }, size);
  mask.minus(next).forEachRun((x, top, bottom) => side({ x, y: bottom }, { x, y: top }));
  next.minus(mask).forEachRun((x, top, bottom) => side({ x, y: top }, { x, y: bottom }));

  const contours: Point[][] = [];
  for (const leaving of sides.values()) {
    while (leaving.length) {
      const points: Point[] = [];
      for (let at = leaving.pop(); at; at = sides.get(keyOf(at[1]))?.pop()) points.push(at[0]);
      contours.push(points);
    }
  }
  return contours;
}

/** The point of the line from `a` to `b` that is nearest to `point`. */
export function nearestOn(a: Point, b: Point, point: Point): Point {
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const along = ((point.x - a.x) * dx + (point.y - a.y) * dy) / (dx * dx + dy * dy || 1);
  const share = Math.min(Math.max(along, 0), 1);
  return { x: a.x + share * dx, y: a.y + share * dy };
}

/** The places in a contour of the few points that follow it within `tolerance` (Douglas–Peucker). */
export function cornersOf(contour: Point[], tolerance: number): number[] {
  const at = (index: number) => contour[index % contour.length];
  function farthest(from: number, to: number, a: Point, b: Point): [number, number] {
    let best: [number, number] = [from, 0];
    for (let index = from; index < to; index++) {
      const away = distance(at(index), nearestOn(a, b, at(index)));
      if (away > best[1]) best = [index, away];
    }
    return best;
  }
  const [start] = farthest(0, contour.length, at(0), at(0));
  const corners: number[] = [];
  const spans = [[start, start + contour.length]];
  for (let span = spans.pop(); span; span = spans.pop()) {
    const [from, to] = span;
    const [index, away] = farthest(from, to, at(from), at(to));
    if (away > tolerance) spans.push([from, index], [index, to]);
    else corners.push(from % contour.length);
  }
  return corners.sort((a, b) => a - b);
}
