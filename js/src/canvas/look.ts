/** The colours of the overlay. A pixel's value is a slot, shifted up, with flags below it. */

import { isWithin, type Region, wholesOf } from "../scene/scene";
import type { DrawnLayer, Picture } from "./picture";
import { eachTouchedRun, type Raster } from "./raster";
import { BLACK, MARKED, over, pack, type Rgb, type Rgba, rgb, WHITE, withAlpha } from "./rgba";
import { GAP_COLOR, HEAT } from "./views";

const ALLOWED = 1;
const REQUIRED = 2;
const SELECTED = 4;
const GAP = 8;
export const FLAG_BITS = 4;

/** A picture as the overlay takes it. Colours are packed as in ImageData. */
export interface Look {
  slots: number;
  paint(raster: Raster): void;
  inside(value: number, isStripe: boolean): number;
  /** The colour of a pixel with a neighbour of another value. Dashed outlines skip gaps. */
  edge(value: number, neighbour: number, isGap: boolean): number;
  isDashed(value: number): boolean;
}

/** Each layer's slot, from 1. Layers that show as one share it, so no outline runs between them. */
export function slotsOf({ layers, view }: Picture): number[] {
  const slots = new Map<number, number>();
  return layers.map(({ shown, depth }, index) => {
    const key = view === "depth" ? depth : shown.id;
    if (!slots.has(key)) slots.set(key, index + 1);
    return slots.get(key) as number;
  });
}

export function lookOf(picture: Picture): Look {
  const { scene, layers, view, opacity, selected, allowed, required, gaps } = picture;
  const layerOf = (value: number): DrawnLayer | undefined => layers[(value >> FLAG_BITS) - 1];
  const strength = view === "ucm" ? boundaryStrength(picture) : undefined;
  const isTinted = view === "regions" || view === "outlines";
  const lineAlpha = Math.min(opacity * (view === "outlines" ? 2.5 : 4), 1);
  const selectedIds = new Set(selected.map(({ id }) => id));
  const hosts = new Set(
    selected.flatMap(({ id, virtual }) =>
      virtual ? (wholesOf(scene, id).find((whole) => !whole.virtual)?.id ?? []) : [],
    ),
  );
  const selectionColor = rgb(picture.selectionColor);
  const belongsToSelection = (region: Region) =>
    [region, ...wholesOf(scene, region.id)].some(({ id }) => selectedIds.has(id));

  const slots = slotsOf(picture);
  function paint(raster: Raster) {
    for (let i = 0; i < layers.length; i++) raster.fill(layers[i].mask, slots[i] << FLAG_BITS);
    for (const { mask } of required) raster.flag(mask, REQUIRED);
    for (const { mask } of selected) raster.flag(mask, SELECTED);
    if (allowed) raster.flag(allowed.mask, ALLOWED);
    if (gaps) raster.flag(gaps, GAP, eachTouchedRun);
  }

  function tint(layer: DrawnLayer | undefined): Rgba {
    if (view === "ucm") return withAlpha(BLACK, Math.sqrt(opacity));
    if (view === "unlabelled")
      return layer ? withAlpha(BLACK, opacity) : withAlpha(rgb(GAP_COLOR), 0.55);
    if (!layer) return withAlpha(BLACK, 0);
    if (view === "depth") return withAlpha(heat(layer.depth / picture.deepest), opacity);
    const alpha = { full: opacity, faint: opacity ** 3, none: 0 }[layer.tint];
    const share = view === "outlines" ? 0 : layer.shown.proposed ? 0.7 : 1;
    return withAlpha(rgb(layer.color), alpha * share);
  }

  function shade(color: Rgba, value: number, isStripe = false): number {
    let shaded = color;
    if (value & SELECTED && isTinted) {
      const front = layerOf(value)?.shown;
      // A virtual region has no colour of its own until it is selected.
      if (front && hosts.has(front.id)) shaded = over(shaded, selectionColor, opacity / 2);
      else if (isStripe && !(front && belongsToSelection(front)))
        shaded = over(shaded, selectionColor, 0.9);
    }
    if (value & REQUIRED) shaded = over(shaded, WHITE, 0.3);
    if (allowed && !(value & ALLOWED)) shaded = over(shaded, BLACK, 0.35);
    return pack(shaded);
  }

  function outline(layer?: DrawnLayer, other?: DrawnLayer, isGap = false): Rgba {
    if (layer === other) return tint(layer);
    if (strength) return over(tint(layer), WHITE, strength(layer, other));
    // A dark rim sets a light outline off from a light photo.
    const rimmed = () => over(tint(layer), BLACK, isTinted ? 0.7 * (1 - opacity) * lineAlpha : 0);
    if (!layer) return rimmed();
    if (view === "depth") return withAlpha(heat(layer.depth / picture.deepest), lineAlpha);
    // A part's outline is enough to set it off from its whole.
    if (other && layer.shown.children.length && isWithin(scene, other.shown.id, layer.shown.id))
      return rimmed();
    if (isGap && layer.shown.proposed) return withAlpha(WHITE, lineAlpha * 0.85);
    const line = withAlpha(rgb(layer.color), view === "unlabelled" ? lineAlpha / 2 : lineAlpha);
    // A dark seam runs between touching regions of one colour.
    const isSeam = other?.color === layer.color && other.depth < layer.depth;
    return isSeam ? over(line, BLACK, 0.7 * lineAlpha) : line;
  }

  function edge(value: number, neighbour: number, isGap: boolean): number {
    const differing = value ^ neighbour;
    if (differing & GAP) return pack(withAlpha(rgb(GAP_COLOR), 1));
    if (differing & SELECTED) return value & SELECTED ? MARKED.inner : MARKED.outer;
    if (allowed && neighbour & differing & ALLOWED) return pack(withAlpha(rgb(allowed.color), 1));
    return shade(outline(layerOf(value), layerOf(neighbour), isGap), value);
  }

  const inside = (value: number, isStripe: boolean) =>
    shade(tint(value & GAP ? undefined : layerOf(value)), value, isStripe);
  return {
    slots: layers.length,
    paint,
    inside,
    edge,
    isDashed: (value) => !!layerOf(value)?.shown.proposed,
  };
}

function heat(nearness: number): Rgb {
  const position = nearness * (HEAT.length - 1);
  const low = Math.min(Math.floor(position), HEAT.length - 2);
  const [r, g, b] = over(withAlpha(rgb(HEAT[low]), 1), rgb(HEAT[low + 1]), position - low);
  return [r, g, b];
}

/** As in `Scene.ucm`: 1 between objects, and less for each level further down. */
function boundaryStrength({ scene, layers }: Picture) {
  const lineage = ({ shown }: DrawnLayer) =>
    [shown, ...wholesOf(scene, shown.id)].filter((region) => !region.virtual).reverse();
  const levels = layers.reduce((most, layer) => Math.max(most, lineage(layer).length), 1);
  return (one?: DrawnLayer, other?: DrawnLayer) => {
    const theirs = other ? lineage(other) : [];
    const shared = one ? lineage(one).filter((region, i) => region === theirs[i]).length : 0;
    return (levels - shared) / levels;
  };
}
