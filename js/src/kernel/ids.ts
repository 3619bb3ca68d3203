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
    return (id: number): Ref => {
      for (const { regions } of scenes) {
        const key = regions.get(id)?.key;
        if (key) return key;
      }
      return this.refs.get(id) ?? id;
    };
  }

  pack(gestures: Gesture[], refOf: (id: number) => Ref): Packed {
    const edges = new Int32Array(gestures.reduce((n, g) => n + (g.mask?.edges.length ?? 0), 0));
    let offset = 0;
    const packed = gestures.map((gesture) => {
      const { mask } = gesture;
      if (mask) edges.set(mask.edges, offset);
      offset += mask?.edges.length ?? 0;
      return translate(gesture, refOf, mask && { edges: mask.edges.length });
    });
    return { gestures: packed, edges };
  }

  unpack({ gestures, edges }: Packed, height: number): Gesture[] {
    let offset = 0;
    const claim = (ref: Ref) => this.claim(ref, typeof ref === "number" ? ref : 0);
    return gestures.map((gesture) => {
      const count = gesture.edges;
      offset += count ?? 0;
      const runs = count === undefined ? undefined : edges.subarray(offset - count, offset);
      return translate(gesture, claim, runs && { mask: new Mask(runs, height) });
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

/** A gesture with other ids, and with its pixels in another form. */
function translate<From, To, Pixels>(
  gesture: Gesture<From>,
  to: (id: From) => To,
  pixels?: Pixels,
) {
  const translated: Record<string, unknown> = {};
  for (const field in gesture) {
    const value = gesture[field as keyof Gesture];
    if (value === undefined || field === "mask" || field === "edges") continue;
    if (field === "regions") translated.regions = (value as From[]).map((id) => to(id));
    else if (field === "id") translated.id = to(value as From);
    else if (field !== "parent" && field !== "target" && field !== "link")
      translated[field] = value;
    else if (value) translated[field] = to(value as From);
  }
  return Object.assign(translated, pixels) as unknown as Gesture<To> & Partial<Pixels>;
}
