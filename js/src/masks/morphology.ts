/** Moving, growing, smoothing and dividing masks. All work on runs, so large regions cost little. */

import { type Box, centerOf, holds, type Point, type Size } from "./box";
import { Mask, MaskBuilder } from "./mask";
import { capsule, rectangle } from "./shapes";

/** A cut leaves crumbs along its line. Pieces of fewer pixels than this are not regions. */
const CRUMB = 5;

/** The mask moved by whole pixels, on an image of `size`. What leaves the image is dropped. */
export function shifted(mask: Mask, { x, y }: Point, size: Size): Mask {
  const { top, left, bottom, right } = mask.box;
  const stays =
    top + y >= 0 && left + x >= 0 && bottom + y <= size.height && right + x <= size.width;
  if (stays && size.height === mask.height) {
    const edges = mask.edges.slice();
    for (let i = 0; i < edges.length; i++) edges[i] += x * size.height + y;
    return new Mask(edges, size.height);
  }
  const builder = new MaskBuilder(size.height);
  mask.forEachRun((column, top, bottom) => {
    if (column + x >= 0 && column + x < size.width) builder.add(column + x, top + y, bottom + y);
  });
  return builder.build();
}

/** Each run's top and bottom, and where in that list each column of the mask's box begins. */
function columnsOf(mask: Mask) {
  // With `| 0`, the loops run on integers, which is twice as fast.
  const [left, right] = [mask.box.left | 0, mask.box.right | 0];
  const runs: number[] = [];
  const starts: number[] = [];
  mask.forEachRun((column, top, bottom) => {
    while (starts.length <= column - left) starts.push(runs.length);
    runs.push(top | 0, bottom | 0);
  });
  starts.push(runs.length);
  return { left, right, runs, starts };
}

/** How far a disc reaches up and down, in each column from its middle. */
function reachesOf(radius: number): number[] {
  const reaches: number[] = [];
  for (let x = 0; x <= radius; x++) reaches.push(Math.sqrt((radius + 0.5) ** 2 - x * x) | 0);
  return reaches;
}

/** Add the pixels within `radius` and a half of the mask. A radius of 1 keeps corners square. */
export function grown(mask: Mask, radius: number, size: Size): Mask {
  const { left, right, runs, starts } = columnsOf(mask);
  const reaches = reachesOf(radius);
  const farthest = reaches.length - 1;
  const width = Math.min(right + farthest, size.width) | 0;
  const builder = new MaskBuilder(size.height);
  const spans: number[] = [];
  for (let x = Math.max(left - farthest, 0); x < width; x++) {
    const stop = Math.min(x + farthest + 1, right);
    let from = Math.max(x - farthest, left);
    // Mostly each column has one run, and all of them make one span.
    let first = 0;
    let last = 0;
    let count = 0;
    for (let i = starts[from - left]; from < stop; from++, i += 2) {
      if (starts[from - left + 1] !== i + 2) break;
      const reach = reaches[from < x ? x - from : from - x];
      const top = runs[i] - reach;
      const bottom = runs[i + 1] + reach;
      if (count && (top > last || bottom < first)) break;
      first = count && first < top ? first : top;
      last = count && last > bottom ? last : bottom;
      count = 2;
    }
    spans[0] = first;
    spans[1] = last;
    for (; from < stop; from++) {
      const reach = reaches[from < x ? x - from : from - x];
      const end = starts[from - left + 1];
      // The column's runs are in order, so one pass joins them to the spans so far.
      for (let at = 0, i = starts[from - left]; i < end; i += 2) {
        const top = runs[i] - reach;
        const bottom = runs[i + 1] + reach;
        while (at < count && spans[at + 1] < top) at += 2;
        if (at < count && spans[at] <= top && bottom <= spans[at + 1]) continue;
        count = join(spans, count, at, top, bottom);
      }
    }
    for (let at = 0; at < count; at += 2) builder.add(x, spans[at], spans[at + 1]);
  }
  return builder.build();
}

/** Put a span at `at` among `count` ends of spans, with those that it meets. Returns the new count. */
function join(spans: number[], count: number, at: number, top: number, bottom: number): number {
  let past = at;
  while (past < count && spans[past] <= bottom) past += 2;
  const first = past > at ? Math.min(spans[at], top) : top;
  const last = past > at ? Math.max(spans[past - 1], bottom) : bottom;
  if (past < count && past !== at + 2) {
    spans.length = count;
    spans.splice(at, past - at, first, last);
  }
  spans[at] = first;
  spans[at + 1] = last;
  return count + at + 2 - past;
}

/** The opposite of `grown`. The edge of the image is no outline, so nothing retreats from it. */
export function shrunk(mask: Mask, radius: number, size: Size): Mask {
  const { left, right, runs, starts } = columnsOf(mask);
  const reaches = reachesOf(radius);
  const farthest = reaches.length - 1;
  const [height, width] = [size.height | 0, size.width | 0];
  const builder = new MaskBuilder(height);

  /** Keep the rows of a span in column `x` that the columns from `next` to `stop` cover too. */
  function keep(x: number, top: number, bottom: number, next: number, stop: number) {
    let first = top;
    let last = bottom;
    for (let from = next; from < stop; from++) {
      const reach = reaches[from < x ? x - from : from - x];
      const end = starts[from - left + 1];
      let keptFirst = 0;
      let keptLast = 0;
      for (let i = starts[from - left]; i < end; i += 2) {
        const start = Math.max(first, runs[i] ? runs[i] + reach : 0);
        const finish = Math.min(last, runs[i + 1] < height ? runs[i + 1] - reach : height);
        if (start >= finish) continue;
        if (keptLast) keep(x, keptFirst, keptLast, from + 1, stop);
        keptFirst = start;
        keptLast = finish;
      }
      if (!keptLast) return;
      first = keptFirst;
      last = keptLast;
    }
    builder.add(x, first, last);
  }

  const end = right < width ? right - farthest : right;
  for (let x = left ? left + farthest : 0; x < end; x++)
    keep(x, 0, height, Math.max(x - farthest, 0), Math.min(x + farthest + 1, width));
  return builder.build();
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
