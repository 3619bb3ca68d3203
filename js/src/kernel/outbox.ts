import { signal } from "@preact/signals";
import { createStore, delMany, set, type UseStore, values } from "idb-keyval";
import { type Edit, type Receipt, randomToken, type Send, type Status } from "./protocol";

/** Jupyter silently drops a message over 10 MiB. */
const EDGES_A_MESSAGE = 1 << 20;
const PATIENCE_MS = 2500;

export interface Queued {
  edit: Edit;
  edges: Int32Array;
  album: string;
  time: number;
}

export const tokenOf = (edit: Edit) => `${edit.browser}:${edit.number}`;

export const isApplied = (edit: Edit, receipts: Record<string, Receipt>) =>
  edit.number <= (receipts[edit.browser]?.edit ?? 0);

const keyOf = ({ album, edit }: Queued) => `${album}/${tokenOf(edit)}/${edit.image}`;

/** Edits from their gesture until they are on disk. They outlive the page and the kernel. */
export class Outbox {
  readonly browser = randomToken();
  readonly queue = signal<Queued[]>([]);
  private readonly counts = new Map<string, number>();
  private album = "";
  private store?: UseStore;
  private probe?: { token: string; time: number; sent: Queued[] };

  constructor(private readonly send: Send) {}

  /** Take over what earlier pages and kernels left unsaved. Sending one twice does no harm. */
  async adopt(album: string, images: string[]) {
    this.album = album;
    const stored = (await this.withStore((store) => values<Queued>(store))) ?? [];
    const names = new Set(images);
    const held = new Set(this.queue.value.map(keyOf));
    const orphans = stored
      .filter((item) => item.album === album && names.has(item.edit.image))
      .filter((item) => item.edit.browser !== this.browser && !held.has(keyOf(item)))
      .sort((a, b) => a.time - b.time || a.edit.number - b.edit.number);
    this.queue.value = [...orphans, ...this.queue.value];
    for (const item of orphans) this.transmit(item);
  }

  nextNumber(image: string) {
    return (this.counts.get(image) ?? 0) + 1;
  }

  add(details: Omit<Edit, "browser" | "number" | "oldest">, edges: Int32Array): Edit {
    const number = this.nextNumber(details.image);
    this.counts.set(details.image, number);
    const identity = { ...details, browser: this.browser, number };
    const edit = { ...identity, oldest: this.headOf(identity)?.number ?? number };
    const item = { edit, edges, album: this.album, time: Date.now() };
    this.queue.value = [...this.queue.value, item];
    this.transmit(item);
    void this.withStore((store) => set(keyOf(item), item, store));
    return edit;
  }

  /** Let go of what is saved, and ask after what has waited long. */
  settle(safe: Status["safe"]) {
    const isSafe = ({ edit }: Queued) => edit.number <= (safe[edit.image]?.[edit.browser] ?? 0);
    const saved = this.queue.value.filter(isSafe);
    if (saved.length) {
      this.queue.value = this.queue.value.filter((item) => !isSafe(item));
      void this.withStore((store) => delMany(saved.map(keyOf), store));
    }
    const [head] = this.queue.value;
    if (head && Date.now() - Math.max(head.time, this.probe?.time ?? 0) > PATIENCE_MS) {
      this.probe = { token: randomToken(), time: Date.now(), sent: this.queue.value };
      this.send({ type: "ping", token: this.probe.token });
    }
  }

  /** Messages keep their order, so an edit sent before a ping and not yet applied was lost. */
  resendLost(token: string, wasApplied: (edit: Edit) => boolean) {
    if (token !== this.probe?.token) return;
    const asked = new Set(this.probe.sent);
    const waiting = this.queue.value.filter((item) => !wasApplied(item.edit));
    if (waiting.some((item) => asked.has(item))) for (const item of waiting) this.transmit(item);
  }

  private headOf({ image, browser }: Pick<Edit, "image" | "browser">) {
    return this.queue.value.find(({ edit }) => edit.image === image && edit.browser === browser)
      ?.edit;
  }

  private transmit({ edit, edges }: Queued) {
    const piece = (index: number) => [
      edges.slice(index * EDGES_A_MESSAGE, (index + 1) * EDGES_A_MESSAGE).buffer,
    ];
    const parts = Math.floor(edges.length / EDGES_A_MESSAGE);
    for (let index = 0; index < parts; index++) {
      this.send({ type: "part", token: tokenOf(edit), index }, piece(index));
    }
    const first = this.headOf(edit) === edit;
    this.send({ type: "edit", ...edit, first, parts }, edges.length ? piece(parts) : []);
  }

  /** A page that may not store things still works; its edits show as unsaved until they are. */
  private async withStore<T>(use: (store: UseStore) => Promise<T>) {
    try {
      this.store ??= createStore("scenetree", "unsaved edits");
      return await use(this.store);
    } catch (error) {
      console.warn("scenetree cannot keep unsaved edits in this browser.", error);
    }
  }
}
