import { expect, test } from "vitest";
import { Mask } from "../masks/mask";
import type { Region, Scene } from "../scene/scene";
import { COMMANDS } from ".";
import { leftIn } from "./done";

test("no two commands share a key", () => {
  const keys = Object.values(COMMANDS).flatMap((command) => command.keys);
  expect(keys.filter((key, index) => keys.indexOf(key) !== index)).toEqual([]);
});

test("a proposal waits, is not counted as unnamed, and labels no pixel", () => {
  const mask = new Mask(Int32Array.of(0, 4), 2);
  const regions = [
    { id: 0, name: "", children: [1, 2] },
    { id: 1, name: "", mask },
    { id: 2, name: "", mask: new Mask(Int32Array.of(4, 6), 2), proposed: true },
  ] as Partial<Region>[];
  const scene = {
    regions: new Map(regions.map((region) => [region.id, region])),
  } as unknown as Scene;
  const size = { width: 3, height: 2 };
  expect(leftIn(scene, size, true).words).toBe(
    "2 unlabelled pixels, 1 unnamed region and 1 waiting proposal",
  );
  expect(leftIn(scene, size, false).words).toBe("1 unnamed region and 1 waiting proposal");
});
