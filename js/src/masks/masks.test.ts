import fc from "fast-check";
import { expect, test } from "vitest";
import { boxFrom } from "./box";
import { Hierarchy } from "./hierarchy";
import { type Mask, MaskBuilder } from "./mask";
import { capsule, polygon } from "./shapes";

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
