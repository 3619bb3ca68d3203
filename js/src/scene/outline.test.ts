import { signal } from "@preact/signals";
import { expect, test } from "vitest";
import { Mask } from "../masks/mask";
import { Outline } from "./outline";
import { isFold } from "./rows";
import { type Region, ROOT, type Scene } from "./scene";

type Given = [name: string, parent: number, fields?: Partial<Region>];

/** Regions get the ids 1, 2, 3 and so on, nearest first. */
function outlineOf(given: Given[], earlier?: Outline) {
  const regions = new Map<number, Region>();
  for (const [id, [name, parent, fields]] of [["", ROOT] as Given, ...given].entries()) {
    const region = { id, name, parent, children: [], attributes: {}, mask: Mask.empty(1) };
    regions.set(id, { ...region, number: id, proposed: false, ...fields } as Region);
    if (id) regions.get(parent)?.children.push(id);
  }
  const layers = given.map((_, index) => [index + 1, index + 1]);
  return new Outline(signal({ regions, layers } as unknown as Scene), [], earlier);
}

const shown = ({ lines }: Outline) =>
  lines.value.map((line) =>
    isFold(line) ? `${line.members[0].name} × ${line.members.length}` : line.region.id,
  );
const drawn = ({ layers }: Outline) => layers.value.map((layer) => layer.shown.id);
const times = (count: number, ...given: Given) => Array.from({ length: count }, () => given);

const FACADE: Given[] = [
  ["facade", ROOT],
  ...times(3, "window", 1),
  ["door", 1, { attributes: { open: true } }],
  ...times(3, "window", 1),
  ["pane", 2],
];

test("like siblings fold into the place of the nearest, even with others between them", () => {
  const outline = outlineOf(FACADE);
  expect(shown(outline)).toEqual([1, "window × 6", 5]);
  expect(outline.rows.value.map(({ region }) => region.id)).toEqual([1, 2, 9, 3, 4, 6, 7, 8, 5]);
  outline.folding.value = false;
  expect(shown(outline)).toEqual([1, 2, 9, 3, 4, 5, 6, 7, 8]);
  expect(shown(outlineOf([...times(4, "a", ROOT), ...times(5, "", ROOT)]))).toHaveLength(9);
});

test("a closed fold shows the selection, unless that is all of it", () => {
  const outline = outlineOf(FACADE);
  outline.select([9]);
  expect([shown(outline), outline.cursor.value]).toEqual([[1, "window × 6", 2, 9, 5], 3]);
  outline.selectClasses(["window"]);
  expect([shown(outline), outline.cursor.value]).toEqual([[1, "window × 6", 5], 1]);
});

test("the filter keeps matches under their wholes, collapsed or not", () => {
  const outline = outlineOf(FACADE);
  outline.showLevels(1);
  const filtered = (text: string) => {
    outline.filter.value = text;
    return shown(outline);
  };
  expect(filtered("PAN")).toEqual([1, 2, 9]);
  expect(filtered("open = true")).toEqual([1, 5]);
  expect(filtered("roof")).toEqual([]);
  expect(filtered(" ")).toEqual([1]);
});

test("a hidden class stays hidden in the next image, and its parts stay in sight", () => {
  const first = outlineOf(FACADE);
  first.setClassesHidden(["window"], true);
  const next = outlineOf(FACADE, first);
  expect([drawn(next), next.isHidden(2), next.isHidden(9)]).toEqual([[1, 5, 9], true, false]);
  next.selectClasses(["window"]);
  expect(drawn(next)).toHaveLength(9);
});

test("unsure proposals leave the canvas, the tree and the selection, with their parts", () => {
  const weighing = (weight: number) => ({
    proposed: true,
    origin: { proposal: 0, name: "", weight },
  });
  const outline = outlineOf([
    ["car", ROOT, weighing(0.3)],
    ["wheel", 1, weighing(0.9)],
    ["tree", ROOT, weighing(0.8)],
    ["road", ROOT],
  ]);
  outline.select([2, 3]);
  outline.leastWeight.value = 0.5;
  expect([drawn(outline), shown(outline)]).toEqual([
    [3, 4],
    [3, 4],
  ]);
  expect([...outline.selectedIds.value]).toEqual([3]);
});
