import { type Box, NOWHERE, type Point } from "./box";

/** How many of the sorted values are at most `value`. */
export function countUpTo(sorted: Int32Array, value: number): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Results are worked out here, since making an array costs more than filling a small one. */
const SCRATCH = new Int32Array(1 << 16);

/** An immutable set of pixels, as in Python: starts and stops of runs, numbered down each column. */
export class Mask {
  private knownBox?: Box;
  private knownArea?: number;

  constructor(
    readonly edges: Int32Array,
    readonly height: number,
  ) {}

  static empty = (height: number) => new Mask(new Int32Array(), height);

  static union(masks: Mask[], height: number): Mask {
    if (masks.length < 2) return masks[0] ?? Mask.empty(height);
    const half = masks.length >> 1;
    return Mask.union(masks.slice(0, half), height).or(Mask.union(masks.slice(half), height));
  }

  get isEmpty() {
    return this.edges.length === 0;
  }

  get area(): number {
    if (this.knownArea !== undefined) return this.knownArea;
    const { edges } = this;
    let area = 0;
    for (let i = 0; i < edges.length; i += 2) area += edges[i + 1] - edges[i];
    this.knownArea = area;
    return area;
  }

  get box(): Box {
    this.knownBox ??= this.measure();
    return this.knownBox;
  }

  has({ x, y }: Point): boolean {
    if (y < 0 || y >= this.height) return false;
    return countUpTo(this.edges, Math.floor(x) * this.height + Math.floor(y)) % 2 === 1;
  }

  equals({ edges }: Mask): boolean {
    if (edges.length !== this.edges.length) return false;
    for (let i = 0; i < edges.length; i++) if (edges[i] !== this.edges[i]) return false;
    return true;
  }

  /** Visit the runs from left to right, each within one column. */
  forEachRun(visit: (column: number, top: number, bottom: number) => void) {
    const { edges, height } = this;
    for (let i = 0; i < edges.length; i += 2) {
      for (let column = Math.floor(edges[i] / height); column * height < edges[i + 1]; column++) {
        const first = column * height;
        visit(column, Math.max(edges[i] - first, 0), Math.min(edges[i + 1] - first, height));
      }
    }
  }

  or(other: Mask): Mask {
    if (other.isEmpty) return this;
    return this.isEmpty ? other : this.combine(other, 0b1110);
  }

  and(other: Mask): Mask {
    if (this.equals(other)) return this;
    return this.near(other).combine(other.near(this), 0b1000);
  }

  minus(other: Mask): Mask {
    return other.isEmpty ? this : this.combine(other.near(this), 0b0010);
  }

  /** The box round the pixels that are in just one of the two. */
  differenceBox(other: Mask): Box {
    return this === other || this.equals(other) ? NOWHERE : this.combine(other, 0b0110).box;
  }

  /** The runs between the other's first and last pixels, so that a small mask costs little. */
  private near({ edges: span }: Mask): Mask {
    const { edges, height } = this;
    const first = countUpTo(edges, span[0] ?? 0) & ~1;
    const stop = (countUpTo(edges, span[span.length - 1] ?? 0) + 1) & ~1;
    return stop - first === edges.length ? this : new Mask(edges.subarray(first, stop), height);
  }

  /** Bit `mine + 2 * theirs` of `table` says whether a pixel is kept. */
  private combine(other: Mask, table: number): Mask {
    const a = this.edges;
    const b = other.edges;
    const most = a.length + b.length;
    const edges = most <= SCRATCH.length ? SCRATCH : new Int32Array(most);
    let count = 0;
    for (let i = 0, j = 0; i < a.length || j < b.length; ) {
      const at = j === b.length || (i < a.length && a[i] < b[j]) ? a[i] : b[j];
      if (i < a.length && a[i] === at) i++;
      if (j < b.length && b[j] === at) j++;
      if (((table >> ((i & 1) + 2 * (j & 1))) & 1) !== (count & 1)) edges[count++] = at;
    }
    return new Mask(edges.slice(0, count), this.height);
  }

  private measure(): Box {
    const { edges, height } = this;
    if (this.isEmpty) return NOWHERE;
    let top = height;
    let bottom = 0;
    for (let i = 0; i < edges.length; i += 2) {
      const row = edges[i] % height;
      top = Math.min(top, row);
      bottom = Math.max(bottom, row + edges[i + 1] - edges[i]);
    }
    return {
      top: bottom > height ? 0 : top,
      left: Math.floor(edges[0] / height),
      bottom: Math.min(bottom, height),
      right: Math.ceil(edges[edges.length - 1] / height),
    };
  }
}

/** Collects runs in the order of their starts, joining those that touch or overlap. */
export class MaskBuilder {
  private edges: number[] = [];

  constructor(private height: number) {}

  add(column: number, top: number, bottom: number) {
    const start = column * this.height + Math.max(top, 0);
    const stop = column * this.height + Math.min(bottom, this.height);
    if (start >= stop) return;
    const { edges } = this;
    const last = edges.length - 1;
    if (last > 0 && edges[last] >= start) edges[last] = Math.max(edges[last], stop);
    else edges.push(start, stop);
  }

  build() {
    return new Mask(new Int32Array(this.edges), this.height);
  }
}
