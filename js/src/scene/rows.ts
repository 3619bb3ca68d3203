/** The lines of the tree: a row for each region, and folds that stand for like siblings. */

import type { Outline } from "./outline";
import { partsOf, type Region, ROOT, type Scene, titleOf, wholesOf } from "./scene";

/** Fewer siblings of one name read well as rows. */
const LEAST_FOLD = 5;

interface Placed {
  /** How many wholes and folds it is in. */
  level: number;
  /** Its place among the lines of its level, from 1, and how many they are. */
  place: [position: number, count: number];
  below: Line[];
}

export interface Row extends Placed {
  region: Region;
  /** How many wholes it is in. */
  depth: number;
}

/** Siblings of one name, in the place of the nearest. Proposals fold apart from regions. */
export interface Fold extends Placed {
  key: string;
  members: Region[];
}

export type Line = Row | Fold;

export const isFold = (line: Line): line is Fold => "members" in line;

export const regionsOf = (line: Line) => (isFold(line) ? line.members : [line.region]);

/** The regions whose name, or note or attribute written as `name=value`, holds the text. */
export function matching(scene: Scene, text: string): Region[] {
  const wanted = text.toLowerCase().replace(/\s*=\s*/, "=");
  const words = (region: Region) => [
    titleOf(region),
    region.name ? "" : "unnamed",
    region.proposed ? "proposed" : "",
    region.note ? `note=${region.note}` : "",
    ...Object.entries(region.attributes).map(([name, value]) => `${name}=${value}`),
  ];
  return [...scene.regions.values()].filter(
    (region) => region.id && words(region).some((word) => word.toLowerCase().includes(wanted)),
  );
}

/** The top level's lines. A filter leaves the regions that match, under their wholes. */
export function branchesOf(scene: Scene, outline: Outline): Line[] {
  const collapsed = outline.collapsed.value;
  const matches = outline.matches.value;
  const kept = matches && new Set(matches.flatMap((one) => [one, ...wholesOf(scene, one.id)]));
  const least = outline.folding.value ? LEAST_FOLD : Infinity;

  function row(region: Region, depth: number, level: number): Row {
    const isOpen = region.children.length && (kept || !collapsed.has(region.id));
    const below = isOpen ? linesUnder(region.id, depth + 1, level + 1) : [];
    return { region, depth, level, below, place: [1, 1] };
  }

  function linesUnder(id: number, depth: number, level: number): Line[] {
    const parts = partsOf(scene, id).filter(
      (part) => !outline.isUnsure(part) && (kept?.has(part) ?? true),
    );
    const [regions, proposals] = [new Map<string, Region[]>(), new Map<string, Region[]>()];
    const alike = ({ proposed }: Region) => (proposed ? proposals : regions);
    for (const part of parts)
      if (!alike(part).get(part.name)?.push(part)) alike(part).set(part.name, [part]);
    const lines: Line[] = [];
    for (const part of parts) {
      const members = alike(part).get(part.name) ?? [];
      if (!part.name || members.length < least) lines.push(row(part, depth, level));
      else if (part === members[0]) {
        const below = numbered(members.map((member) => row(member, depth, level + 1)));
        lines.push({ key: foldKey(part), members, level, below, place: [1, 1] });
      }
    }
    return numbered(lines);
  }
  return linesUnder(ROOT, 0, 0);
}

/** Lines from top to bottom. `inFold` says which of a fold's rows are among them. */
export function flatten(branches: Line[], inFold: (fold: Fold) => Line[]): Line[] {
  const lines: Line[] = [];
  const visit = (line: Line) => {
    lines.push(line);
    for (const next of isFold(line) ? inFold(line) : line.below) visit(next);
  };
  for (const line of branches) visit(line);
  return lines;
}

const foldKey = ({ parent, proposed, name }: Region) => `${parent} ${proposed} ${name}`;

function numbered<T extends Line>(lines: T[]): T[] {
  for (const [index, line] of lines.entries()) line.place = [index + 1, lines.length];
  return lines;
}
