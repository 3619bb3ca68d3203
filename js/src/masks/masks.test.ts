import fc from "fast-check";
import { expect, test } from "vitest";
import { boxFrom, cornersOfBox, distance } from "./box";
import { contoursOf, cornersOf } from "./contours";
import { Hierarchy } from "./hierarchy";
import { Mask, MaskBuilder } from "./mask";
import { cutOff, grown, piecesOf, shifted, shrunk, smoothed, withoutHoles } from "./morphology";
import { capsule, ellipse, filled, polygon, rectangle } from "./shapes";

fc.configureGlobal({ seed: 1 });

const SIZE = { width: 12, height: 9 };
const CENTERS = Array.from({ length: SIZE.width * SIZE.height }, (_, pixel) => ({
  x: Math.floor(pixel / SIZE.height) + 0.5,
  y: (pixel % SIZE.height) + 0.5,
}));
const pixelsOf = (mask: Mask) => CENTERS.map((center) => mask.has(center));
const somePixels = fc.array(fc.boolean(), { minLength: CENTERS.length, maxLength: CENTERS.length });
const coordinate = fc.integer({ min: -300, max: 1500 }).map((value) => value / 100 + 0.0037);
const somePoint = fc.record({ x: coordinate, y: coordinate });

function maskOf(pixels: boolean[]) {
  const builder = new MaskBuilder(SIZE.height);
  CENTERS.forEach(({ x, y }, index) => {
    if (pixels[index]) builder.add(x - 0.5, y - 0.5, y + 0.5);
  });
  return builder.build();
}

test("masks combine as their pixels do", () => {
  fc.assert(
    fc.property(somePixels, somePixels, (a, b) => {
      const expected = (keep: (one: boolean, other: boolean) => boolean) =>
        maskOf(a.map((one, index) => keep(one, b[index]))).edges;
      expect(maskOf(a).or(maskOf(b)).edges).toEqual(expected((one, other) => one || other));
      expect(maskOf(a).and(maskOf(b)).edges).toEqual(expected((one, other) => one && other));
      expect(maskOf(a).minus(maskOf(b)).edges).toEqual(expected((one, other) => one && !other));
    }),
  );
});

test("a round brush covers the pixels within its radius of the path", () => {
  fc.assert(
    fc.property(somePoint, somePoint, fc.integer({ min: 2, max: 6 }), (a, b, radius) => {
      const [dx, dy] = [b.x - a.x, b.y - a.y];
      const near = CENTERS.map(({ x, y }) => {
        const along = ((x - a.x) * dx + (y - a.y) * dy) / (dx * dx + dy * dy || 1);
        const t = Math.min(Math.max(along, 0), 1);
        return Math.hypot(x - a.x - t * dx, y - a.y - t * dy) <= radius;
      });
      expect(pixelsOf(capsule(a, b, radius, SIZE))).toEqual(near);
    }),
  );
});

test("a polygon that goes round twice is still filled", () => {
  const square = [2, 6, 6, 2].map((x, index) => ({ x, y: index < 2 ? -3 : 4 }));
  const mask = polygon([...square, ...square], SIZE);
  expect([mask.box, mask.area]).toEqual([boxFrom([0, 2, 4, 6]), 16]);
});

test("segments of a window land in the image, and equal altitudes merge together", () => {
  const packed = {
    starts: Int32Array.of(0, 4, 6, 8),
    leaves: Int32Array.of(0, 1, 2, 3),
    parents: Int32Array.of(4, 4, 5, 6, 5, 6, 6),
    altitudes: Float32Array.of(0, 0, 0, 0, 0.2, 1, 1),
  };
  const hierarchy = new Hierarchy(packed, boxFrom([3, 1, 5, 6]), SIZE.height);
  const point = { x: 1, y: 3 };
  expect(hierarchy.mask(0).box).toEqual(boxFrom([3, 1, 5, 3]));
  expect([4, 3, 2].map((pieces) => hierarchy.segmentAt(point, pieces))).toEqual([0, 4, 4]);
  expect(hierarchy.segmentAt({ x: 0, y: 0 }, 2)).toBeUndefined();
  expect(hierarchy.spread([point], [{ x: 5, y: 3 }], 4).area).toBe(8);
});

const someMask = somePixels.map(maskOf);
const small = fc.integer({ min: -14, max: 14 });
const box = (...sides: [number, number, number, number]) => rectangle(boxFrom(sides), SIZE);

test("an ellipse holds the pixels whose centres are inside it", () => {
  const side = fc.integer({ min: 1, max: 14 });
  fc.assert(
    fc.property(small, small, side, side, (top, left, height, width) => {
      const away = CENTERS.map(({ x, y }) =>
        Math.hypot((2 * (x - left)) / width - 1, (2 * (y - top)) / height - 1),
      );
      const drawn = pixelsOf(ellipse(boxFrom([top, left, top + height, left + width]), SIZE));
      expect(drawn.filter((has, i) => has !== away[i] < 1 && Math.abs(away[i] - 1) > 1e-9)).toEqual(
        [],
      );
    }),
  );
});

test("a moved mask keeps what stays on the image, also on one of another size", () => {
  fc.assert(
    fc.property(someMask, small, small, (mask, dx, dy) => {
      const expected = CENTERS.map(({ x, y }) => x > dx && mask.has({ x: x - dx, y: y - dy }));
      expect(shifted(mask, { x: dx, y: dy }, SIZE).edges).toEqual(maskOf(expected).edges);
      const larger = shifted(mask, { x: 3, y: 2 }, { width: 20, height: 20 });
      expect(shifted(larger, { x: -3, y: -2 }, SIZE).equals(mask)).toBe(true);
    }),
  );
});

test("growing and shrinking look at the pixels within reach", () => {
  const sparse = fc.tuple(someMask, someMask, someMask).map(([a, b, c]) => a.and(b).and(c));
  fc.assert(
    fc.property(sparse, fc.integer({ min: 1, max: 3 }), (mask, radius) => {
      const near = CENTERS.map((a) =>
        CENTERS.some((b) => mask.has(b) && distance(a, b) <= radius + 0.5),
      );
      const all = box(0, 0, 9, 12);
      expect(grown(mask, radius, SIZE).edges).toEqual(maskOf(near).edges);
      expect(shrunk(all.minus(mask), radius, SIZE).edges).toEqual(all.minus(maskOf(near)).edges);
      const island = box(1, 2, 9, 11).minus(mask.and(box(0, 0, 9, 5)));
      const inner = all.minus(grown(all.minus(island), radius, SIZE));
      expect(shrunk(island, radius, SIZE).edges).toEqual(inner.edges);
    }),
  );
});

test("smoothing fills a notch and trims a spur, and does not reach for the image's edge", () => {
  const plain = box(1, 1, 8, 8);
  const rough = plain.or(box(4, 8, 5, 11)).minus(box(1, 4, 4, 5));
  expect(smoothed(rough, 1, SIZE).edges).toEqual(plain.edges);
});

test("holes are filled, and bays are not", () => {
  const bay = box(1, 1, 8, 11).minus(box(1, 7, 5, 9));
  expect(withoutHoles(bay.minus(box(3, 3, 5, 5)), SIZE).edges).toEqual(bay.edges);
});

test("pieces share out a mask: each is connected, and none touches another", () => {
  const steps = [
    [0, 1],
    [1, 0],
    [0, -1],
    [-1, 0],
  ].map(([x, y]) => ({ x, y }));
  const spread = (mask: Mask) =>
    steps.reduce((all, step) => all.or(shifted(mask, step, SIZE)), mask);
  fc.assert(
    fc.property(someMask, (mask) => {
      const pieces = piecesOf(mask);
      expect(pieces.reduce((sum, piece) => sum + piece.area, 0)).toBe(mask.area);
      for (const piece of pieces) {
        let flood = new Mask(Int32Array.of(piece.edges[0], piece.edges[0] + 1), SIZE.height);
        for (let step = 0; step <= piece.area; step++) flood = spread(flood).and(mask);
        expect(flood.edges).toEqual(piece.edges);
      }
    }),
  );
});

test("a cut gives pieces of the mask that do not overlap, and leaves some of it", () => {
  fc.assert(
    fc.property(someMask, someMask, somePoint, somePoint, (a, b, from, to) => {
      const mask = a.or(b);
      const pieces = cutOff(mask, [from, to], SIZE);
      const left = mask.minus(Mask.union(pieces, SIZE.height));
      expect(pieces.reduce((sum, piece) => sum + piece.area, left.area)).toBe(mask.area);
      expect(left.isEmpty).toBe(mask.isEmpty);
    }),
  );
});

test("a line cuts only if it goes right across, or between pieces", () => {
  const down = (length: number) => [0, length].map((y) => ({ x: 7.5, y }));
  expect(cutOff(box(1, 1, 8, 11), down(9), SIZE).map((piece) => piece.box)).toEqual([
    boxFrom([1, 8, 8, 11]),
  ]);
  expect(cutOff(box(1, 1, 8, 11), down(5), SIZE)).toEqual([]);
  const apart = box(1, 1, 8, 6).or(box(2, 9, 4, 11));
  expect(cutOff(apart, down(9), SIZE).map((piece) => piece.area)).toEqual([4]);
});

test("contours give the mask back, and a rectangle has four corners", () => {
  fc.assert(
    fc.property(someMask, (mask) => {
      expect(filled(contoursOf(mask), SIZE).edges).toEqual(mask.edges);
    }),
  );
  const [contour] = contoursOf(box(2, 3, 7, 10));
  expect(cornersOf(contour, 1).map((index) => contour[index])).toEqual(
    cornersOfBox(boxFrom([2, 3, 7, 10])),
  );
});
