import { batch, computed, signal } from "@preact/signals";
import { Mask } from "../masks/mask";
import { dependencies, difference } from "../scene/differences";
import { type Pending, withPending } from "../scene/pending";
import { type Layer, type Region, ROOT, regionWith, type Scene } from "../scene/scene";
import { Ids } from "./ids";
import { Media } from "./media";
import { isApplied, type Outbox, type Queued, tokenOf } from "./outbox";
import { bytesOf, type Gesture, type SceneMessage } from "./protocol";
import { Replies } from "./replies";

const STATES_KEPT = 64;

/** One stay on one image: the kernel's scene, and the same with the edits it has yet to confirm. */
export class Visit {
  readonly width: number;
  readonly height: number;
  readonly media: Media;
  /** The messages that came during this stay. */
  readonly replies = new Replies();
  readonly confirmed;
  readonly pending;
  readonly scene;
  private readonly ids = new Ids();
  readonly localId = this.ids.localId;
  readonly kernelId = this.ids.kernelId;
  private readonly name;
  private readonly author;
  private readonly photo: string;
  private readonly history: string;
  /** Earlier scenes, by the step that was last done, so that an undo shows at once. */
  private readonly states = new Map<string, Scene>();
  private readonly unpacked = new WeakMap<Queued, Pending>();
  private reloads = 0;

  constructor(
    readonly number: number,
    private readonly outbox: Outbox,
    message: SceneMessage,
    buffer?: DataView,
  ) {
    this.name = signal(message.image);
    ({ photo: this.photo, history: this.history } = message);
    [this.height, this.width] = message.shape;
    this.media = new Media(this);
    this.confirmed = signal(this.read(message, buffer));
    this.author = outbox.authorOf(message);
    this.pending = computed(() =>
      outbox.queue.value
        .filter(({ edit }) => edit.author === this.author.name)
        .filter(({ edit }) => !isApplied(edit, this.confirmed.value.receipts))
        .map((item) => this.unpack(item)),
    );
    this.scene = computed(() =>
      withPending(this.confirmed.value.scene, this.states, this.pending.value),
    );
  }

  /** It follows the file, if that is renamed. */
  get image() {
    return this.name.value;
  }

  /** An id for a region that an edit is to make. It is the region's id on this page for good. */
  newId() {
    return this.ids.newId();
  }

  /** Take in a change. Returns false if one before it was missed. */
  update(message: SceneMessage, buffer?: DataView): boolean {
    const { revision, scene } = this.confirmed.value;
    if (message.base !== null && message.base !== revision) return false;
    const known = new Set([...scene.undo, ...this.pending.value].map(({ token }) => token));
    // What was foreseen lacks a step that has come between, or still has one that was undone.
    const isOvertaken = message.undo.some(({ token }) => !known.has(token));
    if (isOvertaken || message.redo.length)
      for (const { token } of this.pending.value) this.states.delete(token);
    this.name.value = message.image;
    this.confirmed.value = this.read(message, buffer, scene);
    return true;
  }

  /** Queue some gestures as one edit, and return its token. */
  edit(given: Gesture[], action: string = given[0].action): string {
    const step = given[0].token;
    const named = given.map((gesture) =>
      (gesture.action === "add" || gesture.action === "group") && gesture.id === undefined
        ? { ...gesture, id: this.newId() }
        : gesture,
    );
    const { scene, revision, receipts } = this.confirmed.peek();
    const pending = this.pending.peek();
    const before = this.scene.peek();
    const planned = { action, step, token: "new", gestures: step ? [] : named };
    const after = withPending(scene, this.states, [...pending, planned]);
    const gestures = step ? difference(before, after) : named;
    const { image, photo, history, ids } = this;
    const refOf = ids.refsIn(before, after);
    const seen = dependencies(before, after, gestures, refOf);
    const shape: [number, number] = [this.height, this.width];
    const details = { image, photo, shape, history, revision, action, step, seen };
    const screen = ids.pack(difference(undefined, after), refOf);
    const packed = ids.pack(gestures, refOf);
    return batch(() => {
      const token = tokenOf(this.outbox.add(this.author, details, packed, screen, receipts));
      const item = this.outbox.queue.peek().at(-1) as Queued;
      this.unpacked.set(item, { action, step, token, gestures });
      // The kernel may confirm several edits at once, and never send this state.
      if (!step) this.remember(token, after);
      return token;
    });
  }

  private remember(token: string, scene: Scene) {
    this.states.delete(token);
    this.states.set(token, scene);
    if (this.states.size > STATES_KEPT) this.states.delete([...this.states.keys()][0]);
  }

  private unpack(item: Queued): Pending {
    const { action, step } = item.edit;
    const pending = this.unpacked.get(item) ?? {
      action,
      step,
      token: tokenOf(item.edit),
      gestures: this.ids.unpack(item, this.height),
    };
    this.unpacked.set(item, pending);
    return pending;
  }

  private read(message: SceneMessage, buffer?: DataView, earlier?: Scene) {
    const { ids, localId } = this;
    const regions = new Map<number, Region>(earlier?.regions);
    // An id that is sent again may now be another region's.
    const stale = message.base === null ? [...regions.values()].map((r) => r.number) : [];
    for (const id of [...stale, ...message.removed, ...message.nodes.map((node) => node.id)]) {
      if (regions.get(localId(id))?.number === id) regions.delete(localId(id));
      ids.forget(id);
    }
    ids.learn(message.nodes);
    const edges = buffer ? new Int32Array(bytesOf(buffer)) : new Int32Array();
    let offset = 0;
    for (const node of message.nodes) {
      const count = node.edges;
      const id = localId(node.id);
      const unchanged = count === null ? earlier?.regions.get(id)?.mask : undefined;
      const region = regionWith(node, {
        id,
        number: node.id,
        proposed: node.id === node.origin?.proposal,
        parent: localId(node.parent),
        children: node.children.map(localId),
        link: node.link && localId(node.link),
        mask: unchanged ?? new Mask(edges.slice(offset, offset + (count ?? 0)), this.height),
      });
      regions.set(id, region);
      offset += count ?? 0;
    }
    const order = message.order?.map(localId);
    const layers: Layer[] = order
      ? Array.from({ length: order.length / 2 }, (_, i) => [order[2 * i], order[2 * i + 1]])
      : (earlier?.layers ?? []);
    const { undo, redo, nextId, review, revision, receipts, reloads } = message;
    const done = !!regions.get(ROOT)?.attributes.done;
    const scene: Scene = { regions, layers, undo, redo, nextId, done, review };
    // Earlier scenes lack what someone else has done since, which an undo leaves alone.
    if (reloads !== this.reloads) this.states.clear();
    this.reloads = reloads;
    this.remember(undo[0]?.token ?? "", scene);
    return { scene, revision, receipts };
  }
}
