/** Moving, growing, smoothing and dividing masks. All work on runs, so large regions cost little. */

import { type Box, centerOf, holds, type Point, type Size, widen } from "./box";
import { Mask, MaskBuilder } from "./mask";
import { capsule, rectangle } from "./shapes";

/** A cut leaves crumbs along its line. Pieces of fewer pixels than this are not regions. */
const CRUMB = 5;

/** The mask moved by whole pixels, on an image of `size`. What leaves the image is dropped. */
export function shifted(mask: Mask, { x, y }: Point, size: Size): Mask {
  const builder = new MaskBuilder(size.height);
  mask.forEachRun((column, top, bottom) => {
    if (column + x >= 0 && column + x < size.width) builder.add(column + x, top + y, bottom + y);
  });
  return builder.build();
}

/** Add the pixels within `radius` and a half of the mask. A radius of 1 keeps corners square. */
export function grown(mask: Mask, radius: number, size: Size): Mask {
  const { left, right } = mask.box;
  const columns: number[][] = Array.from({ length: right - left }, () => []);
  mask.forEachRun((column, top, bottom) => columns[column - left].push(top, bottom));
  const reaches = Array.from({ length: radius + 1 }, (_, x) =>
    Math.floor(Math.sqrt((radius + 0.5) ** 2 - x ** 2)),
  );
  const builder = new MaskBuilder(size.height);
  for (let x = Math.max(left - radius, 0); x < Math.min(right + radius, size.width); x++) {
    const spans: [top: number, bottom: number][] = [];
    for (let from = Math.max(x - radius, left); from < Math.min(x + radius + 1, right); from++) {
      const runs = columns[from - left];
      const reach = reaches[Math.abs(from - x)];
      for (let i = 0; i < runs.length; i += 2) {
        const top = runs[i] - reach;
        const bottom = runs[i + 1] + reach;
        const last = spans.at(-1);
        // Most runs overlap the one before, and joining them now leaves little to sort.
        if (last && top <= last[1] && bottom >= last[0]) {
          last[0] = Math.min(last[0], top);
          last[1] = Math.max(last[1], bottom);
        } else spans.push([top, bottom]);
      }
    }
    if (spans.length > 1) spans.sort((a, b) => a[0] - b[0]);
    for (const span of spans) builder.add(x, span[0], span[1]);
  }
  return builder.build();
}

/** The opposite of `grown`. The edge of the image is no outline, so nothing retreats from it. */
export function shrunk(mask: Mask, radius: number, size: Size): Mask {
  const outside = rectangle(widen(mask.box, 1), size).minus(mask);
  return mask.minus(grown(outside, radius, size));
}

/** Fill the notches, then trim the spurs, that a disc of `radius` does not fit. */
export function smoothed(mask: Mask, radius: number, size: Size): Mask {
  // With a margin, a region near the image's edge is not drawn out to it.
  const room = { width: size.width + 4 * radius, height: size.height + 4 * radius };
  const inRoom = shifted(mask, { x: 2 * radius, y: 2 * radius }, room);
  const closed = shrunk(grown(inRoom, radius, room), radius, room);
  const back = shifted(closed, { x: -2 * radius, y: -2 * radius }, size);
  return grown(shrunk(back, radius, size), radius, size);
}

export function withoutHoles(mask: Mask, size: Size): Mask {
  const { box } = mask;
  const isEnclosed = (gap: Box) =>
    gap.top > box.top && gap.left > box.left && gap.bottom < box.bottom && gap.right < box.right;
  const holes = piecesOf(rectangle(box, size).minus(mask)).filter((gap) => isEnclosed(gap.box));
  return Mask.union([mask, ...holes], size.height);
}

/** The connected pieces. Pixels that meet only at a corner are apart. */
export function piecesOf(mask: Mask): Mask[] {
  const runs: [column: number, top: number, bottom: number][] = [];
  mask.forEachRun((...run) => runs.push(run));
  const leaders = runs.map((_, index) => index);
  function leaderOf(run: number) {
    let at = run;
    while (leaders[at] !== at) at = leaders[at] = leaders[leaders[at]];
    return at;
  }
  let first = 0;
  runs.forEach(([column, top, bottom], index) => {
    while (runs[first][0] < column - 1 || (runs[first][0] < column && runs[first][2] <= top))
      first++;
    for (let left = first; runs[left][0] < column && runs[left][1] < bottom; left++)
      leaders[leaderOf(left)] = leaderOf(index);
  });
  const builders = new Map<number, MaskBuilder>();
  runs.forEach((run, index) => {
    const builder = builders.get(leaderOf(index)) ?? new MaskBuilder(mask.height);
    builders.set(leaderOf(index), builder);
    builder.add(...run);
  });
  return [...builders.values()].map((builder) => builder.build());
}

/** What a path cuts off a mask. The largest piece, and any that the path is not near, stay. */
export function cutOff(mask: Mask, path: Point[], size: Size): Mask[] {
  const strokes = path.map((to, index) => capsule(path[index - 1] ?? to, to, 0.75, size));
  const line = Mask.union(strokes, size.height);
  if (line.and(mask).isEmpty) return acrossGap(mask, path);
  const beside = grown(line, 1, size);
  const touched = piecesOf(mask.minus(line)).filter((piece) => !piece.and(beside).isEmpty);
  const pieces = touched.filter(({ area }) => area >= CRUMB).sort((a, b) => b.area - a.area);
  // The line's own pixels, and the crumbs, go to the pieces beside them.
  const crumbs = touched.filter(({ area }) => area < CRUMB);
  let loose = Mask.union([line.and(mask), ...crumbs], size.height);
  for (let round = 0; round < CRUMB && !loose.isEmpty; round++)
    pieces.forEach((piece, index) => {
      const gained = grown(piece, 1, size).and(loose);
      pieces[index] = piece.or(gained);
      loose = loose.minus(gained);
    });
  return pieces.slice(1);
}

/** A path that runs between a mask's pieces parts those on its left from those on its right. */
function acrossGap(mask: Mask, path: Point[]): Mask[] {
  const [from, to] = [path[0], path[path.length - 1]];
  const middle = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
  if (![...path, middle].some((point) => holds(mask.box, point))) return [];
  const isLeft = ({ x, y }: Point) =>
    (to.x - from.x) * (y - from.y) < (to.y - from.y) * (x - from.x);
  const pieces = piecesOf(mask).filter((piece) => isLeft(centerOf(piece.box)));
  const left = Mask.union(pieces, mask.height);
  const [smaller] = [left, mask.minus(left)].sort((a, b) => a.area - b.area);
  return smaller.isEmpty ? [] : [smaller];
}
