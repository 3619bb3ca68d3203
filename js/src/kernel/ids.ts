import { Mask } from "../masks/mask";
import type { Scene } from "../scene/scene";
import { type Gesture, type NodeFields, type Packed, type Ref, randomToken } from "./protocol";

/**
 * A region has one id on this page for good, so nothing that refers to it has to change when the
 * kernel numbers it, or numbers it again in a merge. One that is made here has a negative id.
 */
export class Ids {
  private readonly maker = randomToken();
  private made = 0;
  private readonly byRef = new Map<Ref, number>();
  private readonly refs = new Map<number, Ref>();
  private readonly localIds = new Map<number, number>();
  private readonly kernelIds = new Map<number, number>();

  readonly localId = (id: number) => this.localIds.get(id) ?? id;
  readonly kernelId = (id: number) => this.kernelIds.get(id) ?? id;

  newId() {
    return this.claim(`${this.maker}.${this.made + 1}`);
  }

  /** Note what the kernel calls its regions. */
  learn(nodes: NodeFields[]) {
    for (const { id, key, origin } of nodes) {
      const ref = key || id;
      // An accepted proposal keeps its id here.
      const isAccepted =
        origin && id !== origin.proposal && !this.byRef.has(ref) && !this.isHeld(origin.proposal);
      const local = isAccepted ? origin.proposal : this.claim(ref, id);
      if (isAccepted) this.byRef.set(ref, local);
      this.localIds.set(id, local);
      this.kernelIds.set(local, id);
    }
  }

  forget(id: number) {
    const local = this.localId(id);
    this.localIds.delete(id);
    if (this.kernelId(local) === id) this.kernelIds.delete(local);
  }

  /** How to name the regions of some scenes. One that shows as a proposal has no key there. */
  refsIn(...scenes: Scene[]) {
    return (id: number): Ref =>
      scenes.find(({ regions }) => regions.get(id)?.key)?.regions.get(id)?.key ??
      this.refs.get(id) ??
      id;
  }

  pack(gestures: Gesture[], refOf: (id: number) => Ref): Packed {
    const edges = new Int32Array(gestures.reduce((n, g) => n + (g.mask?.edges.length ?? 0), 0));
    let offset = 0;
    const packed = gestures.map(({ mask, ...gesture }) => {
      if (!mask) return translate(gesture, refOf);
      edges.set(mask.edges, offset);
      offset += mask.edges.length;
      return { ...translate(gesture, refOf), edges: mask.edges.length };
    });
    return { gestures: packed, edges };
  }

  unpack({ gestures, edges }: Packed, height: number): Gesture[] {
    let offset = 0;
    return gestures.map(({ edges: count, ...gesture }) => {
      offset += count ?? 0;
      const runs = count === undefined ? undefined : edges.subarray(offset - count, offset);
      const local = translate(gesture, (ref) => this.claim(ref, typeof ref === "number" ? ref : 0));
      return { ...local, mask: runs && new Mask(runs, height) };
    });
  }

  private isHeld(proposal: number) {
    return this.kernelId(proposal) !== proposal;
  }

  /** A region's id here. A new one gets `wish` if that is free. */
  private claim(ref: Ref, wish = 0): number {
    if (ref === 0) return 0;
    const known = this.byRef.get(ref);
    if (known !== undefined) return known;
    const id = wish && !this.refs.has(wish) ? wish : -++this.made;
    this.byRef.set(ref, id);
    this.refs.set(id, ref);
    return id;
  }
}

function translate<From, To>(gesture: Gesture<From>, to: (id: From) => To): Gesture<To> {
  const { regions, id, parent, target, link, ...rest } = gesture;
  return {
    ...rest,
    ...(regions && { regions: regions.map((region) => to(region)) }),
    ...(id !== undefined && { id: to(id) }),
    ...(parent && { parent: to(parent) }),
    ...(target && { target: to(target) }),
    ...(link && { link: to(link) }),
  };
}
