/** Gestures applied to the page's copy of a scene, as `widgets/editor/gestures.py` applies them. */

import type { Gesture, ReviewState, Verdict } from "../kernel/protocol";
import { Mask } from "../masks/mask";
import { type Layer, type Region, ROOT, regionWith, type Scene } from "./scene";

const GREY = "#808080";
/** An approval outlasts these. */
const COSMETIC = new Set(["recolor", "set_locked", "set_note", "reject", "review", "done"]);

export class Draft {
  private readonly regions: Map<number, Region>;
  private readonly nothing: Mask;
  /** The lists of children that are this draft's own, and so may be changed in place. */
  private readonly ownLists = new Set<number[]>();
  private nextId: number;
  private isRearranged = false;
  private review: ReviewState;

  constructor(private readonly before: Scene) {
    this.regions = new Map(before.regions);
    this.nothing = Mask.empty(this.get(ROOT).mask.height);
    this.nextId = before.nextId;
    this.review = before.review;
  }

  finish(): Scene {
    const { regions, nextId, review } = this;
    for (const { id, link } of this.isRearranged ? regions.values() : [])
      if (link && !regions.has(link)) this.update(id, { link: null });
    const layers = this.isRearranged ? paintOrder(regions) : this.before.layers;
    const done = !!this.get(ROOT).attributes.done;
    return { ...this.before, regions, layers, nextId, done, review };
  }

  apply(gesture: Gesture) {
    const { action, parent = ROOT, on = false } = gesture;
    const ids = gesture.regions?.filter((id) => this.regions.has(id)) ?? [];
    if (!this.regions.has(parent)) return;
    if (this.review === "approved" && !COSMETIC.has(action)) this.review = "changed";
    if (action === "reject" || action === "remove") {
      for (const id of ids) {
        const region = this.regions.get(id);
        if (region?.proposed || action === "remove") this.remove(id, on && !region?.proposed);
      }
      return;
    }
    // Editing a proposal accepts it.
    for (const id of [...ids, parent]) this.accept(id);
    if (action === "accept" && on)
      for (const id of ids) for (const part of this.subtree(id)) this.accept(part.id);
    if (action === "done") this.setDone(on);
    else if (action === "review") this.give(gesture.verdict);
    else if (action === "add") this.add(gesture);
    else if (action === "put") this.put(gesture);
    else if (action === "group") this.group(gesture, this.siblings(ids));
    else if (action === "merge") this.merge(ids[0], this.siblings(ids));
    else {
      const target =
        action === "move" && ids.includes(gesture.target ?? ROOT) ? undefined : gesture.target;
      const each = target === gesture.target ? gesture : { ...gesture, target };
      for (const id of ids) if (this.regions.has(id)) this.change(id, each);
    }
  }

  private setDone(on: boolean) {
    this.setAttributes(ROOT, on ? { done: true } : {}, "done");
    if (this.review === (on ? "needs work" : "approved")) this.review = "changed";
  }

  /** Only the kernel adds which regions were approved. */
  private give(verdict?: Verdict) {
    if (verdict) this.setDone(verdict === "approved");
    this.setAttributes(ROOT, verdict ? { review: { verdict } } : {}, "review");
    this.review = verdict ?? null;
  }

  private change(id: number, gesture: Gesture) {
    const { action, name = "", on = false, mask = this.nothing, parent = ROOT, target } = gesture;
    if (action === "rename") this.update(id, { name });
    if (action === "recolor") this.update(id, { color: gesture.color ?? GREY });
    if (action === "set_locked") this.update(id, { locked: on });
    if (action === "set_virtual") this.update(id, { virtual: on });
    if (action === "set_note") this.update(id, { note: gesture.note });
    if (action === "link") this.update(id, { link: target ?? null });
    if (action === "set_attributes") this.setAttributes(id, gesture.attributes, on ? name : null);
    if (action === "paint") this.paint(id, this.get(id).mask, gesture);
    if (action === "reshape") {
      this.update(id, { mask });
      if (gesture.fit === "clip") this.clipParts(id);
      this.paint(id, this.nothing, gesture);
    }
    if (action === "erase") {
      const kept = on ? [] : this.get(id).children.map((part) => this.get(part));
      const needed = this.union(kept.filter((part) => !part.proposed));
      this.update(id, { mask: this.get(id).mask.minus(mask.minus(needed)) });
      if (on) this.clipParts(id);
    }
    if (action === "move" && id !== parent && !this.wholes(parent).some((w) => w.id === id)) {
      this.place(id, parent, target);
      this.fit(id, gesture.fit);
    }
    this.isRearranged ||= action === "link" || action === "set_virtual";
  }

  private get(id: number) {
    return this.regions.get(id) as Region;
  }

  private update(id: number, fields: Partial<Region>) {
    this.regions.set(id, regionWith(this.get(id), fields));
  }

  private subtree(id: number): Region[] {
    return [this.get(id), ...this.get(id).children.flatMap((part) => this.subtree(part))];
  }

  private wholes(id: number): Region[] {
    const { parent } = this.get(id);
    return parent ? [this.get(parent), ...this.wholes(parent)] : [];
  }

  private union(regions: Region[]) {
    const masks = regions.map(({ mask }) => mask);
    return Mask.union(masks, this.nothing.height);
  }

  /** Some regions, nearest first, or none unless they have one parent. */
  private siblings(ids: number[]): Region[] {
    const chosen = new Set(ids);
    const { children } = this.get(ids.length ? this.get(ids[0]).parent : ROOT);
    const found = children.filter((id) => chosen.has(id)).map((id) => this.get(id));
    return found.length === chosen.size ? found : [];
  }

  private accept(id: number) {
    if (!this.get(id).proposed) return;
    this.accept(this.get(id).parent);
    this.update(id, { proposed: false, number: this.nextId++ });
  }

  private setAttributes(id: number, given = {}, dropped: string | null = null) {
    const kept = Object.entries(this.get(id).attributes).filter(([key]) => key !== dropped);
    this.update(id, { attributes: { ...Object.fromEntries(kept), ...given } });
  }

  private make(id: number, gesture: Gesture, parent: number, before?: number) {
    const { name = "", color = GREY, virtual = false, attributes = {} } = gesture;
    const number = gesture.number ?? this.nextId++;
    const own = { id, name, color, virtual, attributes, parent, children: [] };
    const node = Object.assign(own, { link: null, locked: false, origin: null });
    this.regions.set(id, regionWith(node, { mask: this.nothing, number, proposed: false }));
    this.attach(id, parent, before);
  }

  private add(gesture: Gesture) {
    const { id = Number.MIN_SAFE_INTEGER + this.nextId, parent = ROOT, target, farthest } = gesture;
    if (this.regions.has(id)) return;
    const usual = farthest ? undefined : this.get(parent).children[0];
    const isSibling = target && this.regions.get(target)?.parent === parent;
    this.make(id, gesture, parent, isSibling ? target : usual);
    this.paint(id, this.nothing, gesture);
  }

  private put(gesture: Gesture) {
    const {
      id = ROOT,
      parent = ROOT,
      target,
      attributes = {},
      origin = null,
      link = null,
    } = gesture;
    if (id === ROOT) return this.update(ROOT, { attributes });
    if (!this.regions.has(id)) this.make(id, gesture, parent, target);
    else this.change(id, { action: "move", parent, target });
    const old = this.get(id);
    const { name = old.name, color = old.color, mask = old.mask } = gesture;
    const { virtual = old.virtual, locked = old.locked, note } = gesture;
    const fields = { name, color, virtual, locked, attributes, origin, link, mask, note };
    this.update(id, Object.assign(fields, { proposed: false }));
  }

  private paint(id: number, kept: Mask, { mask = this.nothing, fit, take }: Gesture) {
    this.update(id, { mask: kept.or(mask) });
    this.fit(id, fit);
    if (take && !mask.isEmpty) this.take(id, mask.and(this.get(id).mask));
  }

  /** Take some of a region's pixels from its siblings and from those of its wholes. */
  private take(id: number, wanted: Mask) {
    const rivals = [this.get(id), ...this.wholes(id)]
      .flatMap((own) => this.get(own.parent).children.filter((sibling) => sibling !== own.id))
      .filter((sibling) => near(this.get(sibling).mask, wanted))
      .flatMap((sibling) => this.subtree(sibling).filter(({ proposed }) => !proposed));
    const kept = wanted.and(this.union(rivals.filter(({ locked }) => locked)));
    if (!kept.isEmpty) this.change(id, { action: "erase", mask: kept });
    const taken = wanted.minus(kept);
    for (const { id: rival, mask } of rivals) {
      if (!this.regions.has(rival) || mask.and(taken).isEmpty) continue;
      this.update(rival, { mask: mask.minus(taken) });
      if (this.get(rival).mask.isEmpty) this.remove(rival, false);
    }
  }

  private fit(id: number, fit: Gesture["fit"]) {
    const { mask, parent } = this.get(id);
    if (fit === "grow")
      for (const whole of this.wholes(id)) this.update(whole.id, { mask: whole.mask.or(mask) });
    if (fit !== "clip") return;
    if (parent) for (const each of this.subtree(id)) this.clip(each.id, this.get(parent).mask);
  }

  private clipParts(id: number) {
    for (const part of this.subtree(id).slice(1)) this.clip(part.id, this.get(id).mask);
  }

  private clip(id: number, allowed: Mask) {
    const { mask } = this.get(id);
    if (!mask.minus(allowed).isEmpty) this.update(id, { mask: mask.and(allowed) });
  }

  private group(gesture: Gesture, members: Region[]) {
    const { id } = gesture;
    if (!members.length || id === undefined || this.regions.has(id)) return;
    this.make(id, gesture, members[0].parent, members[0].id);
    this.update(id, { mask: this.union(members) });
    for (const member of members) this.place(member.id, id);
  }

  private merge(kept: number, members: Region[]) {
    if (!members.length) return;
    const others = members.filter(({ id }) => id !== kept);
    const attributes = Object.assign({}, ...[...others, this.get(kept)].map((r) => r.attributes));
    const note = [...new Set(members.map((member) => member.note))].filter(Boolean).join("; ");
    this.update(kept, { mask: this.union(members), attributes, note });
    for (const part of members.flatMap(({ children }) => children)) this.place(part, kept);
    for (const { id } of others) this.remove(id, false);
  }

  private remove(id: number, keepParts: boolean) {
    const region = this.regions.get(id);
    if (!region) return;
    if (keepParts) for (const part of [...region.children]) this.place(part, region.parent, id);
    this.detach(id);
    for (const gone of this.subtree(id)) this.regions.delete(gone.id);
  }

  /** Put a region under `parent`, just in front of the sibling `before`, or else farthest. */
  private place(id: number, parent: number, before?: number) {
    this.detach(id);
    this.attach(id, parent, before);
  }

  private attach(id: number, parent: number, before?: number) {
    const children = this.childrenToChange(parent);
    const index = before === undefined ? -1 : children.indexOf(before);
    children.splice(index < 0 ? children.length : index, 0, id);
    if (this.get(id).parent !== parent) this.update(id, { parent });
  }

  private detach(id: number) {
    const children = this.childrenToChange(this.get(id).parent);
    children.splice(children.indexOf(id), 1);
  }

  private childrenToChange(id: number) {
    this.isRearranged = true;
    if (!this.ownLists.has(this.get(id).children)) {
      this.update(id, { children: [...this.get(id).children] });
      this.ownLists.add(this.get(id).children);
    }
    return this.get(id).children;
  }
}

function near({ box: one }: Mask, { box: other }: Mask) {
  const rows = one.top < other.bottom && other.top < one.bottom;
  return rows && one.left < other.right && other.left < one.right;
}

/** Far to near, each whole before its parts. A link holds a region back until after its target. */
function paintOrder(regions: ReadonlyMap<number, Region>): Layer[] {
  const layers: Layer[] = [];
  const drawn = new Set<number>();
  const held = new Map<number, [id: number, whole: number][]>();

  function draw(id: number, whole: number, isLate = false) {
    const { link, virtual, children } = regions.get(id) as Region;
    if (link && !isLate && !drawn.has(link))
      return void held.set(link, [...(held.get(link) ?? []), [id, whole]]);
    const shownAs = virtual ? whole : id;
    if (id && (isLate || !virtual)) layers.push([id, shownAs]);
    for (let index = children.length - 1; index >= 0; index--) draw(children[index], shownAs);
    drawn.add(id);
    for (const [late, itsWhole] of held.get(id) ?? []) draw(late, itsWhole, true);
  }

  draw(ROOT, ROOT);
  return layers;
}
