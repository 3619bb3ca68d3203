import { computed, signal } from "@preact/signals";
import { Mask } from "../masks/mask";
import { withPending } from "../scene/pending";
import { type Layer, type Region, ROOT, type Scene } from "../scene/scene";
import { Media } from "./media";
import { isApplied, type Outbox, tokenOf } from "./outbox";
import { bytesOf, type Gesture, type Receipt, type SceneMessage } from "./protocol";
import { Replies } from "./replies";

const STATES_KEPT = 64;

/**
 * One stay on one image: the kernel's scene, and the same with the edits that it has yet to
 * confirm. A region made here keeps its negative id on this page, so nothing that refers to it
 * has to change when the kernel gives it a real one.
 */
export class Visit {
  readonly image: string;
  readonly width: number;
  readonly height: number;
  readonly media: Media;
  /** The messages that came during this stay. */
  readonly replies = new Replies();
  readonly confirmed;
  readonly pending;
  readonly scene;
  /** Earlier scenes, by the step that was last done, so that an undo shows at once. */
  private readonly states = new Map<string, Scene>();
  private readonly localIds = new Map<number, number>();
  private readonly kernelIds = new Map<number, number>();

  constructor(
    readonly number: number,
    private readonly outbox: Outbox,
    message: SceneMessage,
    buffer?: DataView,
  ) {
    this.image = message.image;
    [this.height, this.width] = message.shape;
    this.media = new Media(this);
    this.confirmed = signal(this.read(message, buffer));
    this.pending = computed(() =>
      outbox.queue.value.filter(
        ({ edit }) =>
          edit.image === this.image &&
          edit.browser === outbox.browser &&
          !isApplied(edit, this.confirmed.value.receipts),
      ),
    );
    this.scene = computed(() =>
      withPending(
        this.confirmed.value.scene,
        this.states,
        this.pending.value.map(({ edit, edges }) => ({
          gesture: translate(edit.gesture, this.localId),
          mask: new Mask(edges, this.height),
          id: -edit.number,
          token: tokenOf(edit),
        })),
      ),
    );
  }

  readonly localId = (id: number) => this.localIds.get(id) ?? id;
  readonly kernelId = (id: number) => this.kernelIds.get(id) ?? id;

  /** The id that a region gets if the next edit makes one. */
  get nextLocalId() {
    return -this.outbox.nextNumber(this.image);
  }

  /** Take in a change. Returns false if one before it was missed. */
  update(message: SceneMessage, buffer?: DataView): boolean {
    const { revision, scene } = this.confirmed.value;
    if (message.base !== null && message.base !== revision) return false;
    this.confirmed.value = this.read(message, buffer, message.base === null ? undefined : scene);
    return true;
  }

  /** Queue an edit, and return its token. */
  submit(gesture: Gesture, mask?: Mask): string {
    const edit = this.outbox.add(
      {
        image: this.image,
        revision: this.confirmed.value.revision,
        shape: [this.height, this.width],
        // A proposal is named as such even once accepted, since a waiting undo may change that.
        gesture: translate(gesture, (id) => (id < 0 ? this.kernelId(id) : id)),
      },
      mask?.edges ?? new Int32Array(),
    );
    return tokenOf(edit);
  }

  private read(message: SceneMessage, buffer?: DataView, earlier?: Scene) {
    const { localId } = this;
    this.learnIds(message.receipts[this.outbox.browser]);
    // An accepted proposal keeps its id here too. Until it is accepted, it has no other.
    for (const { id, origin } of message.nodes) {
      if (!origin) continue;
      this.localIds.set(id, origin.proposal);
      this.kernelIds.set(origin.proposal, id);
    }
    const edges = buffer ? new Int32Array(bytesOf(buffer)) : new Int32Array();
    const regions = new Map<number, Region>(earlier?.regions);
    let offset = 0;
    for (const id of message.removed) regions.delete(localId(id));
    for (const { edges: count, ...node } of message.nodes) {
      const id = localId(node.id);
      const unchanged = count === null ? regions.get(id)?.mask : undefined;
      regions.set(id, {
        ...node,
        id,
        number: node.id,
        proposed: node.id === node.origin?.proposal,
        parent: localId(node.parent),
        children: node.children.map(localId),
        link: node.link && localId(node.link),
        mask: unchanged ?? new Mask(edges.slice(offset, offset + (count ?? 0)), this.height),
      });
      offset += count ?? 0;
    }
    const order = message.order?.map(localId);
    const layers: Layer[] = order
      ? Array.from({ length: order.length / 2 }, (_, i) => [order[2 * i], order[2 * i + 1]])
      : (earlier?.layers ?? []);
    const { undo, redo, nextId, revision, receipts } = message;
    const done = !!regions.get(ROOT)?.attributes.done;
    const scene: Scene = { regions, layers, undo, redo, nextId, done };
    const last = undo[0]?.token ?? "";
    this.states.delete(last);
    this.states.set(last, scene);
    if (this.states.size > STATES_KEPT) this.states.delete([...this.states.keys()][0]);
    return { scene, revision, receipts };
  }

  private learnIds(receipt?: Receipt) {
    for (const [number, id] of Object.entries(receipt?.made ?? {})) {
      this.localIds.set(id, -Number(number));
      this.kernelIds.set(-Number(number), id);
    }
  }
}

function translate(gesture: Gesture, id: (id: number) => number): Gesture {
  const { regions, parent, target } = gesture;
  return {
    ...gesture,
    ...(regions && { regions: regions.map(id) }),
    ...(parent && { parent: id(parent) }),
    ...(target && { target: id(target) }),
  };
}
