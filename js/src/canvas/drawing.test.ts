import fc from "fast-check";
import { expect, test } from "vitest";
import { boxFrom, boxOf, type Sides, widen } from "../masks/box";
import { type Mask, MaskBuilder } from "../masks/mask";
import { Camera } from "./camera";
import { placeNames } from "./names";
import type { Picture } from "./picture";
import { paintPreview } from "./preview";
import { eachTouchedRun, Raster } from "./raster";
import { MARKED } from "./rgba";
import { toneCurve } from "./tone";

fc.configureGlobal({ seed: 1 });

function block(sides: Sides, height: number): Mask {
  const { top, left, bottom, right } = boxFrom(sides);
  const builder = new MaskBuilder(height);
  for (let x = left; x < right; x++) builder.add(x, top, bottom);
  return builder.build();
}

test("a preview has the mask's pixels, with a line on both sides of their border", () => {
  const image = { width: 9, height: 7 };
  const somePixels = fc.array(fc.boolean(), { minLength: 63, maxLength: 63 });
  fc.assert(
    fc.property(somePixels, fc.constantFrom(0.6, 1, 2.7), (chosen, scale) => {
      const builder = new MaskBuilder(image.height);
      for (const [i, isIn] of chosen.entries())
        if (isIn) builder.add(Math.floor(i / 7), i % 7, (i % 7) + 1);
      const mask = builder.build();
      const camera = new Camera(image, { width: 40, height: 40 }, scale, 3.31, 2.17);
      const frame = widen(camera.project(boxOf(image)), 1);
      const has = (x: number, y: number) => mask.has(camera.toImage({ x: x + 0.5, y: y + 0.5 }));
      const expected: number[] = [];
      for (let y = frame.top; y < frame.bottom; y++)
        for (let x = frame.left; x < frame.right; x++) {
          const isOnBorder = [has(x - 1, y), has(x + 1, y), has(x, y - 1), has(x, y + 1)].includes(
            !has(x, y),
          );
          if (isOnBorder) expected.push(has(x, y) ? MARKED.inner : MARKED.outer);
          else expected.push(has(x, y) ? 7 : 0);
        }
      const pixels = new Int32Array(expected.length).fill(5);
      paintPreview(pixels, mask, camera, frame, 1, 7);
      expect([...pixels]).toEqual(expected);
    }),
  );
});

test("one unlabelled pixel of a large image is never lost between the canvas's", () => {
  const [image, canvas] = [
    { width: 4000, height: 3000 },
    { width: 80, height: 60 },
  ];
  const camera = Camera.framing(image, canvas);
  fc.assert(
    fc.property(fc.nat(3999), fc.nat(2999), (x, y) => {
      const raster = new Raster();
      raster.clear(boxOf(canvas), camera);
      raster.flag(block([y, x, y + 1, x + 1], image.height), 1, eachTouchedRun);
      const spot = camera.toCanvas({ x: x + 0.5, y: y + 0.5 });
      expect(raster.values[Math.floor(spot.x) * canvas.height + Math.floor(spot.y)]).toBe(1);
    }),
  );
});

test("names go in the middle of what is seen, and small regions share one", () => {
  const size = { width: 600, height: 400 };
  const layer = (name: string, sides: Sides, id: number) => ({
    mask: block(sides, size.height),
    shown: { id, name },
    tint: "full",
  });
  const cells = [0, 1, 2, 3, 4, 5].map((n) => layer("cell", [300, n * 90, 324, n * 90 + 24], n));
  const layers = [
    layer("sky", [0, 0, 200, 600], 10),
    layer("wall", [0, 0, 200, 400], 11),
    layer("", [220, 200, 280, 400], 12),
    ...cells,
  ];
  const picture = { layers, view: "regions", selected: [] } as unknown as Picture;
  const labels = placeNames(picture, new Camera(size, size, 1, 0, 0), 1, () => 40);
  const where = Object.fromEntries(labels.map(({ name, x, y }) => [name, [x, y]]));
  expect(labels.map(({ name }) => name).sort()).toEqual(["cell", "sky", "wall"]);
  expect(Math.hypot(where.sky[0] - 500, where.sky[1] - 100)).toBeLessThan(8);
  expect(Math.hypot(where.wall[0] - 200, where.wall[1] - 100)).toBeLessThan(8);
  expect(where.cell[1]).toBeLessThan(300);
});

test("the page's brightness and contrast start from those of the picture that it holds", () => {
  const neutral = { brightness: 0, contrast: 0 };
  const brighter = { brightness: 0.5, contrast: 0 };
  expect(toneCurve(neutral, brighter)[16]).toBeCloseTo(0.5);
  expect(toneCurve(brighter, neutral)[32]).toBeCloseTo(0.25);
  expect(toneCurve(neutral, { brightness: 0, contrast: 0.5 })[40]).toBeCloseTo(0.75);
});
