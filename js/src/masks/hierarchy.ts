import { type Box, holds, type Point } from "./box";
import { countUpTo, Mask, MaskBuilder } from "./mask";

export interface PackedHierarchy {
  starts: Int32Array;
  leaves: Int32Array;
  parents: Int32Array;
  altitudes: Float32Array;
}

const INSIDE = 1;
const OUTSIDE = 2;
/** A step in scale changes the segment's area by at least this factor, so that it shows. */
const NOTICEABLE = 1.25;

/**
 * The segments that the brush snaps to, over a window of the image.
 *
 * A scale is given as `pieces`: about how many segments the window is cut into.
 */
export class Hierarchy {
  readonly mostPieces: number;
  private readonly root: number;
  private readonly areas: Float64Array;
  /** How many pieces are left once a node has formed. */
  private readonly piecesLeft: Int32Array;
  /** Leaves are ranked so that those under a node are `leafCounts` in a row from `firstRanks`. */
  private readonly leafCounts: Int32Array;
  private readonly firstRanks: Int32Array;
  private readonly runRanks: Int32Array;
  private readonly firstRuns: Int32Array;
  private readonly lastRuns: Int32Array;
  private readonly masks = new Map<number, Mask>();

  constructor(
    private readonly packed: PackedHierarchy,
    readonly window: Box,
    private readonly imageHeight: number,
  ) {
    const { starts, leaves, parents, altitudes } = packed;
    const count = parents.length;
    this.root = count - 1;
    this.areas = new Float64Array(count);
    this.leafCounts = new Int32Array(count);
    this.firstRuns = new Int32Array(count).fill(starts.length);
    this.lastRuns = new Int32Array(count);
    for (let run = 0; run < starts.length; run++) {
      const leaf = leaves[run];
      this.areas[leaf] += this.stopOf(run) - starts[run];
      this.leafCounts[leaf] = 1;
      this.firstRuns[leaf] = Math.min(this.firstRuns[leaf], run);
      this.lastRuns[leaf] = run;
    }
    const merges = [...parents.keys()].filter((node) => this.leafCounts[node] === 0);
    for (let node = 0; node < this.root; node++) {
      const parent = parents[node];
      this.areas[parent] += this.areas[node];
      this.leafCounts[parent] += this.leafCounts[node];
      this.firstRuns[parent] = Math.min(this.firstRuns[parent], this.firstRuns[node]);
      this.lastRuns[parent] = Math.max(this.lastRuns[parent], this.lastRuns[node]);
    }

    this.firstRanks = new Int32Array(count);
    const handedOut = new Int32Array(count);
    for (let node = this.root - 1; node >= 0; node--) {
      this.firstRanks[node] = this.firstRanks[parents[node]] + handedOut[parents[node]];
      handedOut[parents[node]] += this.leafCounts[node];
    }
    this.runRanks = leaves.map((leaf) => this.firstRanks[leaf]);

    this.mostPieces = Math.max(merges.length + 1, 2);
    this.piecesLeft = new Int32Array(count).fill(this.mostPieces);
    merges.sort((a, b) => altitudes[b] - altitudes[a]);
    merges.forEach((node, rank) => {
      // Merges of one altitude happen together: their order means nothing.
      const tied = rank > 0 && altitudes[node] === altitudes[merges[rank - 1]];
      this.piecesLeft[node] = tied ? this.piecesLeft[merges[rank - 1]] : rank + 1;
    });
  }

  covers(point: Point) {
    return holds(this.window, point);
  }

  /** The segment under a point, at a scale. */
  segmentAt(point: Point, pieces: number): number | undefined {
    return this.ladder(point).findLast((node, rung) => !rung || this.piecesLeft[node] >= pieces);
  }

  /** The nearest scale at which the segment under a point is clearly larger or smaller. */
  step(point: Point, pieces: number, larger: boolean): number {
    const current = this.segmentAt(point, pieces);
    if (current === undefined) return pieces;
    const ladder = this.ladder(point);
    const area = this.areas[current];
    const next = larger
      ? (ladder.find((node) => this.areas[node] >= area * NOTICEABLE) ?? ladder.at(-1))
      : ladder.findLast(
          (node) =>
            this.areas[node] * NOTICEABLE <= area &&
            this.piecesLeft[node] > this.piecesLeft[this.packed.parents[node]],
        );
    return this.piecesLeft[next ?? ladder[0]];
  }

  mask(node: number): Mask {
    const known = this.masks.get(node);
    if (known) return known;
    const first = this.firstRanks[node];
    const stop = first + this.leafCounts[node];
    const mask = this.collect(
      this.firstRuns[node],
      this.lastRuns[node],
      (run) => this.runRanks[run] >= first && this.runRanks[run] < stop,
    );
    if (this.masks.size > 256) this.masks.clear();
    this.masks.set(node, mask);
    return mask;
  }

  /**
   * Spread marks through the tree: the largest segments that hold an inside mark and no outside
   * one. With no outside mark to stop them, they spread up to the scale `pieces`.
   */
  spread(inside: Point[], outside: Point[], pieces: number): Mask {
    const { parents, leaves } = this.packed;
    if (!outside.length) {
      const nodes = new Set(inside.flatMap((point) => this.segmentAt(point, pieces) ?? []));
      return Mask.union(
        [...nodes].map((node) => this.mask(node)),
        this.imageHeight,
      );
    }
    const marks = new Uint8Array(parents.length);
    const mark = (points: Point[], kind: number) => {
      for (const point of points) if (this.covers(point)) marks[this.leafAt(point)] |= kind;
    };
    mark(inside, INSIDE);
    mark(outside, OUTSIDE);
    for (let node = 0; node < this.root; node++) marks[parents[node]] |= marks[node];
    for (let node = this.root - 1; node >= 0; node--) marks[node] ||= marks[parents[node]];
    return this.collect(0, leaves.length - 1, (run) => marks[leaves[run]] === INSIDE);
  }

  private get windowHeight() {
    return this.window.bottom - this.window.top;
  }

  private stopOf(run: number) {
    const { starts } = this.packed;
    if (run + 1 < starts.length) return starts[run + 1];
    return this.windowHeight * (this.window.right - this.window.left);
  }

  private leafAt({ x, y }: Point): number {
    const { top, left } = this.window;
    const pixel = (Math.floor(x) - left) * this.windowHeight + Math.floor(y) - top;
    return this.packed.leaves[countUpTo(this.packed.starts, pixel) - 1];
  }

  /** The segments under a point, smallest first. The whole window is not one of them. */
  private ladder(point: Point): number[] {
    if (!this.covers(point)) return [];
    const { parents } = this.packed;
    const nodes = [this.leafAt(point)];
    for (let node = parents[nodes[0]]; node !== this.root; node = parents[node]) {
      if (this.piecesLeft[node] > 1) nodes.push(node);
    }
    return nodes;
  }

  private collect(first: number, last: number, wanted: (run: number) => boolean): Mask {
    const { top, left } = this.window;
    const height = this.windowHeight;
    const builder = new MaskBuilder(this.imageHeight);
    for (let run = first; run <= last; run++) {
      if (!wanted(run)) continue;
      const start = this.packed.starts[run];
      while (run < last && wanted(run + 1)) run++;
      const stop = this.stopOf(run);
      for (let column = Math.floor(start / height); column * height < stop; column++) {
        const from = Math.max(start - column * height, 0);
        builder.add(left + column, top + from, top + Math.min(stop - column * height, height));
      }
    }
    return builder.build();
  }
}
