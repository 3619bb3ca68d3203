/** The colours of the overlay. A pixel's value is a slot, shifted up, with flags below it. */

import type { Mask } from "../masks/mask";
import type { Coat } from "../scene/coats";
import { type Region, wholesOf } from "../scene/scene";
import type { Picture } from "./picture";

const ALLOWED = 1;
const REQUIRED = 2;
const SELECTED = 4;
const PREVIEW = 8;
const FLAG_BITS = 4;

/** A picture as the rasteriser takes it. Colours are packed as in ImageData. */
export interface Look {
  fills: { mask: Mask; value: number }[];
  flags: { mask: Mask; value: number }[];
  inside(value: number): number;
  /** The colour of a pixel with a neighbour of another value. Dashed outlines skip gaps. */
  edge(value: number, neighbour: number, isGap: boolean): number;
}

type Rgb = [number, number, number];
type Rgba = [number, number, number, number];

const WHITE: Rgb = [255, 255, 255];
const BLACK: Rgb = [0, 0, 0];
/** Far to near: blue to red as in the paper, through yellow for colour-blind readers. */
export const HEAT = ["#313695", "#4f8fc7", "#abd9e9", "#fee090", "#f46d43", "#a50026"];

function rgb(color: string): Rgb {
  const value = Number.parseInt(color.slice(1), 16);
  return [value >> 16, (value >> 8) & 255, value & 255];
}

function over([r, g, b, a]: Rgba, [red, green, blue]: Rgb, alpha: number): Rgba {
  const total = alpha + a * (1 - alpha);
  const share = total ? alpha / total : 0;
  return [r + (red - r) * share, g + (green - g) * share, b + (blue - b) * share, total];
}

const pack = ([r, g, b, a]: Rgba) =>
  (Math.round(a * 255) << 24) | (Math.round(b) << 16) | (Math.round(g) << 8) | Math.round(r);

function heat(nearness: number): Rgb {
  const position = nearness * (HEAT.length - 1);
  const low = Math.min(Math.floor(position), HEAT.length - 2);
  const [r, g, b] = over([...rgb(HEAT[low]), 1], rgb(HEAT[low + 1]), position - low);
  return [r, g, b];
}

export function lookOf(picture: Picture): Look {
  const { coats, view, opacity, selected, allowed, required, preview } = picture;
  // Coats that show as one region share a slot, so that no outline runs between them.
  const slots = new Map<number, number>();
  const fills = coats.map(({ mask, shown, depth }, index) => {
    const key = view === "depth" ? depth : shown.id;
    const slot = slots.get(key) ?? index + 1;
    slots.set(key, slot);
    return { mask, value: slot << FLAG_BITS };
  });
  const flagged = (regions: Region[], value: number) =>
    regions.map(({ mask }) => ({ mask, value }));
  const flags = [...flagged(required, REQUIRED), ...flagged(selected, SELECTED)];
  if (allowed) flags.push({ mask: allowed, value: ALLOWED });
  if (preview) flags.push({ mask: preview.mask, value: PREVIEW });
  const coatOf = (value: number): Coat | undefined => coats[(value >> FLAG_BITS) - 1];
  const strength = view === "ucm" ? boundaryStrength(picture) : undefined;

  function base(coat: Coat | undefined, isEdge: boolean): Rgba {
    if (view === "ucm") return [...BLACK, Math.sqrt(opacity)];
    if (!coat) return [...BLACK, 0];
    const color = view === "depth" ? heat(coat.depth / picture.deepest) : rgb(coat.shown.color);
    if (view === "outlines") return [...color, isEdge ? Math.min(opacity * 2.5, 1) : 0];
    return [
      ...color,
      isEdge ? Math.min(opacity * 4, 1) : opacity * (coat.shown.proposed ? 0.6 : 1),
    ];
  }

  function shade(color: Rgba, value: number): number {
    let shaded = color;
    const [only] = selected;
    // Where the selected region is hidden, or virtual, it still shows faintly.
    if (value & SELECTED && view === "regions" && coatOf(value)?.shown.id !== only.id)
      shaded = over(shaded, selected.length === 1 ? rgb(only.color) : WHITE, opacity / 4);
    if (value & REQUIRED) shaded = over(shaded, WHITE, 0.3);
    if (allowed && !(value & ALLOWED)) shaded = over(shaded, BLACK, 0.6);
    if (value & PREVIEW && preview) shaded = over(shaded, rgb(preview.color), 0.4);
    return pack(shaded);
  }

  const insides = new Map<number, number>();
  const edges = new Map<number, number>();
  function edge(value: number, neighbour: number, isGap: boolean): number {
    const marked = (value ^ neighbour) & (SELECTED | PREVIEW);
    if (marked) return pack(value & marked ? [...WHITE, 1] : [...BLACK, 0.7]);
    const isEdge = value >> FLAG_BITS !== neighbour >> FLAG_BITS;
    const isProposal = [value, neighbour].some((side) => coatOf(side)?.shown.proposed);
    if (isEdge && isGap && isProposal) return shade([...BLACK, Math.min(opacity * 2, 0.8)], value);
    const color = base(coatOf(value), isEdge);
    if (!strength || !isEdge) return shade(color, value);
    return shade(over(color, WHITE, strength(coatOf(value), coatOf(neighbour))), value);
  }
  return {
    fills,
    flags,
    inside: (value) => remember(insides, value, () => shade(base(coatOf(value), false), value)),
    edge: (value, other, isGap) =>
      remember(edges, (value * 2 ** 20 + other) * 2 + +isGap, () => edge(value, other, isGap)),
  };
}

function remember(known: Map<number, number>, key: number, compute: () => number): number {
  let value = known.get(key);
  if (value === undefined) {
    value = compute();
    known.set(key, value);
  }
  return value;
}

/** As in `Scene.ucm`: 1 between objects, and less for each level further down. */
function boundaryStrength({ scene, coats }: Picture) {
  const lineage = ({ shown }: Coat) =>
    [shown, ...wholesOf(scene, shown.id)].filter((region) => !region.virtual).reverse();
  const levels = coats.reduce((most, coat) => Math.max(most, lineage(coat).length), 1);
  return (one?: Coat, other?: Coat) => {
    const theirs = other ? lineage(other) : [];
    const shared = one ? lineage(one).filter((region, i) => region === theirs[i]).length : 0;
    return (levels - shared) / levels;
  };
}
