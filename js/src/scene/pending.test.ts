import fc from "fast-check";
import { expect, test } from "vitest";
import type { Gesture } from "../kernel/protocol";
import { Mask } from "../masks/mask";
import { dependencies, difference } from "./differences";
import { foresee, type Pending, withPending } from "./pending";
import { partsOf, type Region, ROOT, type Scene } from "./scene";

const run = (start: number, stop: number) => new Mask(Int32Array.of(start, stop), 20);
const root = { id: ROOT, parent: ROOT, children: [], attributes: {}, mask: run(0, 20) };
const EMPTY: Scene = {
  regions: new Map([[ROOT, root as unknown as Region]]),
  ...{ layers: [], undo: [], redo: [], nextId: 1, done: false, review: null },
};
const CAR = foresee(EMPTY, [
  { action: "add", id: 1, name: "car", mask: run(0, 10) },
  { action: "add", id: 2, name: "wheel", parent: 1, mask: run(6, 10) },
  { action: "add", id: 3, name: "road", farthest: true, mask: run(10, 20) },
]);

/** Such as `car 0,10 (wheel 6,10)`, nearest first. */
function words(scene: Scene, id = ROOT): string {
  const describe = ({ id, name, mask, children }: Region) =>
    `${name} ${mask.edges}${children.length ? ` (${words(scene, id)})` : ""}`;
  return partsOf(scene, id).map(describe).join("; ");
}

const edit = (token: string, ...gestures: Gesture[]): Pending => ({
  token,
  action: gestures[0].action,
  gestures,
});
const travel = (action: string, step: string, ...gestures: Gesture[]): Pending => ({
  token: `${action} ${step}`,
  ...{ action, step, gestures },
});

test.each<[Gesture, string]>([
  [
    { action: "paint", regions: [2], mask: run(4, 14), fit: "clip" },
    "car 0,10 (wheel 4,10); road 10,20",
  ],
  [
    { action: "paint", regions: [2], mask: run(9, 12), fit: "grow" },
    "car 0,12 (wheel 6,12); road 10,20",
  ],
  [{ action: "paint", regions: [3], mask: run(5, 10), take: true }, "car 0,5; road 5,20"],
  [{ action: "erase", regions: [1], mask: run(4, 8) }, "car 0,4,6,10 (wheel 6,10); road 10,20"],
  [
    { action: "erase", regions: [1], mask: run(4, 8), on: true },
    "car 0,4,8,10 (wheel 8,10); road 10,20",
  ],
  [{ action: "move", regions: [3], target: 1 }, "road 10,20; car 0,10 (wheel 6,10)"],
  [{ action: "move", regions: [1], parent: 2 }, "car 0,10 (wheel 6,10); road 10,20"],
  [{ action: "remove", regions: [1], on: true }, "wheel 6,10; road 10,20"],
  [{ action: "merge", regions: [3, 1] }, "road 0,20 (wheel 6,10)"],
  [{ action: "rename", regions: [9], name: "gone" }, "car 0,10 (wheel 6,10); road 10,20"],
])("gesture %# shows at once", (gesture, expected) => {
  expect(words(foresee(CAR, [gesture]))).toBe(expected);
  expect(words(CAR)).toBe("car 0,10 (wheel 6,10); road 10,20");
});

test("a link draws a region in front of its target", () => {
  expect(CAR.layers.map(([id]) => id)).toEqual([3, 1, 2]);
  const linked = foresee(CAR, [{ action: "link", regions: [3], target: 2 }]);
  expect(linked.layers.map(([id]) => id)).toEqual([1, 2, 3]);
});

test("undo and redo reach through waiting edits to confirmed ones", () => {
  const scene = { ...CAR, undo: [{ token: "old", action: "add" }] };
  const states = new Map([
    ["", EMPTY],
    ["old", scene],
  ]);
  const edits = [
    edit("new", { action: "remove", regions: [1] }),
    ...[travel("undo", "new"), travel("undo", "old"), travel("redo", "old"), travel("redo", "new")],
  ];
  const shown = edits.map((_, n) => words(withPending(scene, states, edits.slice(0, n + 1))));
  expect(shown).toEqual(["road 10,20", words(CAR), "", words(CAR), "road 10,20"]);
});

test("an undo that a cell's step has overtaken leaves that step alone", () => {
  const undo = ["cell", "ours"].map((token) => ({ token, action: "add" }));
  const waiting = [travel("undo", "ours", { action: "remove", regions: [2] })];
  expect(words(withPending({ ...CAR, undo }, new Map(), waiting))).toBe("car 0,10; road 10,20");
});

test("an edit depends on what it replaces, and a stroke on a keyed region on nothing", () => {
  const keyed = [...CAR.regions].map(([id, region]) => [id, { ...region, key: `k${id}` }] as const);
  const seen = (scene: Scene, gesture: Gesture) =>
    dependencies(scene, foresee(scene, [gesture]), [gesture], (id) => id);
  const scene = { ...CAR, regions: new Map(keyed) };
  const stroke: Gesture = { action: "paint", regions: [3], mask: run(0, 1) };
  expect(seen(scene, stroke)).toEqual([]);
  expect(seen(CAR, stroke)).toEqual([{ id: 3, pixels: expect.any(Number) }]);
  expect(seen(scene, { action: "rename", regions: [3] })).toEqual([{ id: 3, name: "road" }]);
  expect(seen(scene, { action: "remove", regions: [1] })).toMatchObject([
    { id: 1, parts: 1 },
    { id: 2, parts: 0 },
  ]);
});

test("the difference between any two scenes turns one into the other", () => {
  const id = fc.integer({ min: 1, max: 6 });
  const gesture = fc.record({
    action: fc.constantFrom("add", "paint", "move", "remove", "merge", "group", "rename"),
    ...{ id, target: id, parent: fc.nat(3), on: fc.boolean(), name: fc.constantFrom("a", "b") },
    regions: fc.uniqueArray(id, { minLength: 1, maxLength: 2 }),
    mask: fc.nat(15).map((start) => run(start, start + 4)),
  });
  const scene = fc.array(gesture).map((gestures) => foresee(CAR, gestures));
  const property = fc.property(scene, scene, (from, to) => {
    expect(words(foresee(from, difference(from, to)))).toBe(words(to));
    expect(words(foresee(EMPTY, difference(undefined, to)))).toBe(words(to));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
