/** Names on the canvas, set out as on a map: where there is room, and not too often. */

import { boxOf, distance, type Point } from "../masks/box";
import { titleOf } from "../scene/scene";
import { Camera } from "./camera";
import { slotsOf } from "./look";
import type { Picture } from "./picture";
import { Raster } from "./raster";

/** All in CSS pixels. Room is looked for in square cells. */
const CELL = 4;
const HEIGHT = 16;
const WIDEST = 160;
const BETWEEN_REPEATS = 320;
/** In cells from the edge. A smaller region is never named. */
const LEAST_DEPTH = 2;
const MOST_NAMES = 60;
/** Among this many layers, an outline is not enough to find the selected one by. */
const CROWD = 20;
const FONT = "600 11px system-ui, sans-serif";

export interface Label extends Point {
  name: string;
  color: string;
  width: number;
  isSelected?: boolean;
}

interface Spot {
  slot: number;
  x: number;
  y: number;
  /** How many cells from the region's edge. */
  depth: number;
}

export class Names {
  readonly element = document.createElement("div");
  private readonly ruler = document.createElement("canvas").getContext("2d");
  private readonly widths = new Map<string, number>();

  constructor() {
    this.element.className = "st-names";
    this.element.ariaHidden = "true";
    this.element.style.font = FONT;
    if (this.ruler) this.ruler.font = FONT;
  }

  draw(picture: Picture | undefined, camera: Camera, density: number) {
    const labels = picture ? placeNames(picture, camera, density, this.widthOf) : [];
    this.element.replaceChildren(
      ...labels.map(({ name, color, x, y, width, isSelected }) => {
        const label = document.createElement("span");
        // As generated content, it is not found by a search of the page.
        label.dataset.name = name;
        label.toggleAttribute("data-selected", !!isSelected);
        label.style.cssText = `left:${x - width / 2}px;top:${y - HEIGHT / 2}px;width:${width}px`;
        label.style.setProperty("--st-color", color);
        return label;
      }),
    );
  }

  private readonly widthOf = (name: string) => {
    const text = () => this.ruler?.measureText(name).width ?? 0;
    const width = this.widths.get(name) ?? Math.min(2 * Math.ceil(text() / 2) + 12, WIDEST);
    this.widths.set(name, width);
    return width;
  };
}

export function placeNames(
  picture: Picture,
  camera: Camera,
  density: number,
  widthOf: (name: string) => number,
): Label[] {
  const cell = CELL * density;
  const [width, height] = [camera.canvas.width / density, camera.canvas.height / density];
  const grid = { width: Math.floor(width / CELL), height: Math.floor(height / CELL) };
  const raster = new Raster();
  const coarse = new Camera(
    camera.image,
    grid,
    camera.scale / cell,
    camera.x / cell,
    camera.y / cell,
  );
  raster.clear(boxOf(grid), coarse);
  for (const [i, slot] of slotsOf(picture).entries()) raster.fill(picture.layers[i].mask, slot);

  const { layers } = picture;
  const labels = selectionTag(picture, camera, density, widthOf);
  const named = new Set<string>();
  const namedSlots = new Set<number>();
  const spots = roomiestSpots(raster);
  const isBare = (slot: number) => layers[slot - 1]?.tint !== "full";
  // Only a name that finds no free place may cover other regions.
  for (const mayCover of [false, true]) {
    for (const spot of spots) {
      const { shown, color } = layers[spot.slot - 1];
      const { name } = shown;
      // A whole shows between all of its parts, and once is enough to name it.
      if (!name || (isBare(spot.slot) && namedSlots.has(spot.slot))) continue;
      const reach = Math.floor(widthOf(name) / CELL / 2);
      const fits = hasRoom(raster, spot, reach, (slot) => slot === spot.slot);
      // Regions too small to hold their name get one label between them, on an upper edge.
      const { x, y } = fits ? spot : above(raster, spot);
      if (
        !fits &&
        (named.has(name) ||
          !hasRoom(
            raster,
            { x, y },
            reach,
            (slot) => mayCover || slot === spot.slot || isBare(slot),
          ))
      )
        continue;
      const label = { name, color, width: widthOf(name), x: (x + 0.5) * CELL, y: (y + 0.5) * CELL };
      if (labels.some((other) => crowds(label, other))) continue;
      named.add(name);
      namedSlots.add(spot.slot);
      if (labels.push(label) === MOST_NAMES) return labels;
    }
  }
  return labels;
}

function selectionTag(
  { selected, layers, selectionColor: color }: Picture,
  camera: Camera,
  density: number,
  widthOf: (name: string) => number,
): Label[] {
  const [region] = selected;
  if (selected.length !== 1 || layers.length < CROWD || region.mask.isEmpty) return [];
  const { top, left, bottom, right } = camera.project(region.mask.box);
  const name = titleOf(region);
  const offset = HEIGHT / 2 + 4;
  const y = top / density > 2 * offset ? top / density - offset : bottom / density + offset;
  const x = Math.round((left + right) / 2 / density);
  return [{ name, color, width: widthOf(name), x, y: Math.round(y), isSelected: true }];
}

const crowds = (one: Label, other: Label) =>
  (one.name === other.name && distance(one, other) < BETWEEN_REPEATS) ||
  (Math.abs(one.x - other.x) < (one.width + other.width) / 2 + 8 &&
    Math.abs(one.y - other.y) < HEIGHT + 8);

/** Whether a label about a cell lies on the canvas, and over none but the allowed slots. */
function hasRoom(
  { values, rows, columns }: Raster,
  { x, y }: Point,
  reach: number,
  allows: (slot: number) => boolean,
) {
  if (x < reach || x + reach >= columns || y < 2 || y + 2 >= rows) return false;
  for (let column = x - reach; column <= x + reach; column++)
    for (const row of [y - 2, y, y + 2]) if (!allows(values[column * rows + row])) return false;
  return true;
}

function above({ values, rows }: Raster, { slot, x, y }: Spot): Point {
  let top = y;
  while (top > 0 && values[x * rows + top - 1] === slot) top--;
  return { x, y: top - 3 };
}

/** The cells that are farther from their region's edge than those round them, farthest first. */
function roomiestSpots({ values, rows, columns }: Raster): Spot[] {
  const depths = new Uint16Array(rows * columns);
  const inner = (at: number) => at % rows > 0 && at % rows < rows - 1 && values[at] > 0;
  const beside = (at: number, step: number) =>
    values[at + step] === values[at] ? depths[at + step] : 0;
  const [first, last] = [rows, rows * (columns - 1) - 1];
  for (let at = first; at <= last; at++)
    if (inner(at)) depths[at] = 1 + Math.min(beside(at, -1), beside(at, -rows));
  for (let at = last; at >= first; at--)
    depths[at] = Math.min(depths[at], 1 + Math.min(beside(at, 1), beside(at, rows)));

  const spots: Spot[] = [];
  for (let at = first; at <= last; at++) {
    const depth = depths[at];
    if (depth < LEAST_DEPTH) continue;
    const around = Math.max(depths[at - 1], depths[at + 1], depths[at - rows], depths[at + rows]);
    if (depth < around) continue;
    // Of a level stretch, as in a rectangle, only the middle is taken.
    const step = depths[at + rows] === depth || depths[at - rows] === depth ? rows : 1;
    if (depths[at - step] === depth) continue;
    let length = 0;
    while (depths[at + (length + 1) * step] === depth) length++;
    const middle = at + (length >> 1) * step;
    spots.push({ slot: values[middle], x: (middle / rows) | 0, y: middle % rows, depth });
  }
  return spots.sort((a, b) => b.depth - a.depth);
}
