/** What an edit carries beside its gestures, so that it means the same in any kernel. */

import type { Gesture, Ref, Seen } from "../kernel/protocol";
import type { Mask } from "../masks/mask";
import { partsOf, type Region, ROOT, type Scene } from "./scene";

const realParts = (scene: Scene, id: number) => partsOf(scene, id).filter((r) => !r.proposed);

function real(scene: Scene | undefined, id: number) {
  const region = scene?.regions.get(id);
  return region?.proposed ? undefined : region;
}

function put(region: Region, target?: number, mask?: Mask): Gesture {
  const { id, number, name, color, virtual, locked, attributes, origin, parent, note } = region;
  const link = region.link ?? undefined;
  // biome-ignore format: a list of the fields
  return {
    action: "put", id, number, name, color, virtual, locked, attributes, origin, parent,
    link, target, mask, note: note || undefined,
  };
}

const isSame = (one: Region, other: Region) =>
  one === other ||
  (one.mask === other.mask && JSON.stringify(put(one)) === JSON.stringify(put(other)));

/** Gestures that turn one scene, or nothing, into another. Proposals are left out. */
export function difference(from: Scene | undefined, to: Scene): Gesture[] {
  const gestures: Gesture[] = [];
  const { attributes } = to.regions.get(ROOT) as Region;
  if (JSON.stringify(attributes) !== JSON.stringify(from?.regions.get(ROOT)?.attributes ?? {}))
    gestures.push({ action: "put", id: ROOT, attributes });

  function putParts(whole: number) {
    const parts = realParts(to, whole);
    const stayed = (from ? realParts(from, whole) : []).filter(
      ({ id }) => real(to, id)?.parent === whole,
    );
    const inPlace = new Set(stayed.map(({ id }) => id));
    const isInOrder = parts
      .filter(({ id }) => inPlace.has(id))
      .every((r, n) => r.id === stayed[n].id);
    // Farthest first, so that the sibling that each goes in front of is there.
    for (let index = parts.length - 1; index >= 0; index--) {
      const region = parts[index];
      const { id } = region;
      const old = real(from, id);
      if (!old || !isInOrder || !isSame(old, region)) {
        const mask = old?.mask === region.mask ? undefined : region.mask;
        gestures.push(put(region, parts[index + 1]?.id, mask));
      }
      if (region.children.length) putParts(id);
    }
  }

  putParts(ROOT);
  const gone = [...(from?.regions.keys() ?? [])].filter((id) => real(from, id) && !real(to, id));
  return gone.length ? [...gestures, { action: "remove", regions: gone }] : gestures;
}

/** What must still be as the screen showed it, or the edit would replace work that it never saw. */
export function dependencies(
  before: Scene,
  after: Scene,
  gestures: Gesture[],
  refOf: (id: number) => Ref,
): Seen[] {
  const seen = new Map<number, Seen>();
  function note(id: number, pick: (region: Region) => Omit<Seen, "id">) {
    const region = real(before, id);
    if (region) seen.set(id, Object.assign(seen.get(id) ?? { id: refOf(id) }, pick(region)));
  }
  const pixels = ({ mask }: Region) => ({ pixels: checksum(mask) });
  const all = ({ name, color, attributes, mask, note = "" }: Region) => {
    return { name, color, attributes, note, pixels: checksum(mask) };
  };

  for (const { action, regions = [], id, parent, verdict } of gestures) {
    if (verdict === "approved")
      for (const each of before.regions.keys()) {
        if (each) note(each, ({ name, attributes }) => ({ name, attributes }));
        note(each, (region) => ({ ...pixels(region), parts: realParts(before, each).length }));
      }
    // With no key, only its pixels tell that an id is still the same region.
    for (const each of [...regions, parent])
      if (each && !before.regions.get(each)?.key && each > 0) note(each, pixels);
    if (action === "put") note(id ?? ROOT, all);
    for (const each of regions) {
      if (action === "rename") note(each, ({ name }) => ({ name }));
      if (action === "recolor") note(each, ({ color }) => ({ color }));
      if (action === "set_attributes") note(each, ({ attributes }) => ({ attributes }));
      if (action === "set_note") note(each, (region) => ({ note: region.note ?? "" }));
      if (action === "reshape") note(each, pixels);
    }
  }
  for (const id of before.regions.keys())
    if (!real(after, id)) {
      note(id, all);
      note(id, () => ({ parts: realParts(before, id).length }));
    }
  return [...seen.values()];
}

/** `widgets/editor/queued_edits.py` works out the same number. */
export function checksum({ edges }: Mask): number {
  let sum = 0;
  for (let i = 0; i < edges.length; i++) {
    const mixed = Math.imul(edges[i] + 1, 0x2c1b3c6d);
    sum = (sum + Math.imul(mixed ^ (mixed >>> 15), 0x297a2d39)) | 0;
  }
  return sum >>> 0;
}
