/** Which names the name box offers, and in what order. */

import type { Class } from "../classes/classes";
import { partsOf, type Region, type Scene, wholesOf } from "../scene/scene";

/**
 * Likeliest first: as the knowledge base ranks them, as the region's siblings are named, and the
 * classes that go in its whole. The names of its own wholes come last.
 */
export function likelyNames(scene: Scene, region: Region, classes: Class[], ranked: string[]) {
  const counts = new Map<string, number>();
  for (const { id, name } of partsOf(scene, region.parent))
    if (id !== region.id) counts.set(name, (counts.get(name) ?? 0) + 1);
  const siblings = [...counts].sort((a, b) => b[1] - a[1]).map(([name]) => name);
  const wholes = wholesOf(scene, region.id).map(({ name }) => name);
  const fitting = classes.filter((each) => each.wholes.includes(wholes[0]));
  const listed = [...fitting, ...classes].map(({ name }) => name);
  const names = [...new Set([...ranked, ...siblings, ...listed])].filter(Boolean);
  const isLast = (name: string) => +(wholes.includes(name) && !counts.has(name));
  return names.sort((a, b) => isLast(a) - isLast(b));
}

/** The names that hold the text: the name itself, those that start with it, then the others. */
export function matching(names: string[], text: string): string[] {
  const rank = (name: string) =>
    name === text
      ? 0
      : name.toLowerCase() === text.toLowerCase()
        ? 1
        : completes(name, text)
          ? 2
          : 3;
  const holding = names.filter((name) => name.toLowerCase().includes(text.toLowerCase()));
  return holding.sort((a, b) => rank(a) - rank(b));
}

/** Whether Tab may turn the text into the name. */
export const completes = (name: string, text: string) =>
  name.toLowerCase().startsWith(text.toLowerCase());
