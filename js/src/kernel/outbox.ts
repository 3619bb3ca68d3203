import { signal } from "@preact/signals";
import { createStore, delMany, setMany, type UseStore, values } from "idb-keyval";
import { type Edit, type Packed, type Receipts, randomToken, type Send } from "./protocol";

/** Jupyter silently drops a message over 10 MiB. */
const EDGES_A_MESSAGE = 1 << 20;
const PATIENCE_MS = 2500;

export interface Queued extends Packed {
  edit: Edit;
  /** The whole scene as shown after it, which is kept as a copy if the edit cannot be made. */
  screen?: Packed;
  /** The kernel's state that the screen rests on. */
  base: string;
  folder: string;
  time: number;
}

interface Author {
  name: string;
  count: number;
}

/** Where edits outlive the page. */
export interface Keeper {
  all(): Promise<Queued[] | undefined>;
  keep(items: Queued[]): void;
  drop(items: Queued[]): void;
}

export const tokenOf = (edit: Edit) => `${edit.author}:${edit.number}`;

export const isApplied = (edit: Edit, receipts: Receipts) =>
  edit.number <= (receipts[edit.author] ?? 0);

const byAge = (a: Queued, b: Queued) => a.time - b.time || a.edit.number - b.edit.number;

/** Edits from their gesture until they are on disk. They outlive the page and the kernel. */
export class Outbox {
  readonly queue = signal<Queued[]>([]);
  private readonly authors = new Map<string, Author>();
  private readonly adopted = new WeakSet<Queued>();
  private folder = "";
  private probe?: { token: string; time: number; sent: Queued[] };

  constructor(
    private readonly send: Send,
    private readonly keeper: Keeper = new BrowserKeeper(),
  ) {}

  /** Take over what other pages and kernels left unsaved. Sending one twice does no harm. */
  async adopt(folder: string) {
    this.folder = folder;
    const stored = (await this.keeper.all()) ?? [];
    const held = new Set(this.queue.value.map(({ edit }) => tokenOf(edit)));
    const orphans = stored
      .filter((item) => item.folder === folder && !held.has(tokenOf(item.edit)))
      .sort(byAge);
    // Some may follow edits that were taken over earlier.
    this.queue.value = [...orphans, ...this.queue.value].sort(byAge);
    for (const item of orphans) {
      this.adopted.add(item);
      this.transmit(item);
    }
  }

  /** Who makes this page's edits of an image. A name may come to stand for another photo. */
  authorOf({ image, photo }: Pick<Edit, "image" | "photo">) {
    const key = `${photo}/${image}`;
    const author = this.authors.get(key) ?? { name: randomToken(), count: 0 };
    this.authors.set(key, author);
    return author;
  }

  add(
    author: Author,
    details: Omit<Edit, "author" | "number">,
    packed: Packed,
    screen: Packed,
    applied: Receipts,
  ) {
    const last = this.editsOf(author.name).at(-1);
    // The screen showed waiting edits on top of what came later, so that was not truly seen.
    const { history, revision } = last && !isApplied(last.edit, applied) ? last.edit : details;
    const edit = { ...details, history, revision, author: author.name, number: ++author.count };
    // A clock that is set back must not put an author's edits out of order.
    const time = Math.max(Date.now(), last?.time ?? 0);
    const base = `${details.history}:${details.revision}`;
    const item = { edit, ...packed, screen, base, folder: this.folder, time };
    // The new screen shows the last edit too, unless the kernel has changed the scene since.
    const covered = last?.base === base;
    if (covered) last.screen = undefined;
    this.queue.value = [...this.queue.value, item];
    this.transmit(item);
    this.keeper.keep(covered ? [last, item] : [item]);
    return edit;
  }

  /** Let go of what is saved, and ask after what has waited long. Returns what was recovered. */
  settle(safe: Receipts): Queued[] {
    const saved = this.queue.value.filter(({ edit }) => isApplied(edit, safe));
    if (saved.length) {
      this.queue.value = this.queue.value.filter(({ edit }) => !isApplied(edit, safe));
      this.keeper.drop(saved);
    }
    const [head] = this.queue.value;
    if (head && Date.now() - Math.max(head.time, this.probe?.time ?? 0) > PATIENCE_MS) {
      this.probe = { token: randomToken(), time: Date.now(), sent: this.queue.value };
      this.send({ type: "ping", token: this.probe.token });
    }
    return saved.filter((item) => this.adopted.has(item));
  }

  /** Messages keep their order, so an edit sent before a ping and not yet applied was lost. */
  resendLost(token: string, applied: Receipts) {
    if (token !== this.probe?.token) return;
    const asked = new Set(this.probe.sent);
    const waiting = this.queue.value.filter(({ edit }) => !isApplied(edit, applied));
    if (waiting.some((item) => asked.has(item))) for (const item of waiting) this.transmit(item);
  }

  /** An edit does not fit the kernel's scene: give it the screen to keep, and go on after that. */
  sendScreen(author: string, since: number) {
    const later = this.editsOf(author).filter(({ edit }) => edit.number >= since);
    const index = later.findIndex((item) => item.screen);
    if (!later[index]?.screen) return;
    for (const item of later.slice(0, index + 1)) this.adopted.delete(item);
    this.post({ type: "screen", since, ...later[index].edit }, later[index].screen);
    for (const item of later.slice(index + 1)) this.transmit(item);
  }

  /** Leave an author's edits in the browser until their photo is back. Returns those made here. */
  putAside(author: string): Queued[] {
    const own = this.editsOf(author).filter((item) => !this.adopted.has(item));
    this.queue.value = this.queue.value.filter(({ edit }) => edit.author !== author);
    return own;
  }

  private editsOf(author: string) {
    return this.queue.value.filter(({ edit }) => edit.author === author);
  }

  private transmit(item: Queued) {
    const first = this.editsOf(item.edit.author)[0] === item;
    this.post({ type: "edit", first, ...item.edit }, item);
  }

  private post(
    request: Edit & ({ type: "edit"; first: boolean } | { type: "screen"; since: number }),
    { gestures, edges }: Packed,
  ) {
    const piece = (index: number) => [
      edges.slice(index * EDGES_A_MESSAGE, (index + 1) * EDGES_A_MESSAGE).buffer,
    ];
    const parts = Math.floor(edges.length / EDGES_A_MESSAGE);
    for (let index = 0; index < parts; index++) {
      this.send({ type: "part", token: tokenOf(request), index }, piece(index));
    }
    this.send({ ...request, gestures, parts }, edges.length ? piece(parts) : []);
  }
}

const keyOf = ({ folder, edit }: Queued) => `${folder}/${tokenOf(edit)}`;

class BrowserKeeper implements Keeper {
  private store?: UseStore;

  all() {
    return this.withStore((store) => values<Queued>(store));
  }

  keep(items: Queued[]) {
    const entries = items.map((item): [string, Queued] => [keyOf(item), item]);
    void this.withStore((store) => setMany(entries, store));
  }

  drop(items: Queued[]) {
    void this.withStore((store) => delMany(items.map(keyOf), store));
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
