/**
 * The editor's pages without a browser, for `tests/widgets/editor/test_no_lost_work.py`.
 * Each line on standard input is a command for one page, and is answered by one line.
 */

import { createInterface } from "node:readline";
import { type Keeper, type Queued, tokenOf } from "../src/kernel/outbox";
import { Session } from "../src/kernel/session";
import { Mask } from "../src/masks/mask";
import { saveState } from "../src/kernel/saveState";

type Wire = [content: object, buffers: string[]];

let now = 0;
Date.now = performance.now = () => now;
Object.assign(globalThis, { addEventListener() {}, window: { setInterval: () => 0 } });

class Browser implements Keeper {
  readonly items = new Map<string, Queued>();

  async all() {
    return structuredClone([...this.items.values()]);
  }

  keep(items: Queued[]) {
    for (const item of items) this.items.set(tokenOf(item.edit), structuredClone(item));
  }

  drop(items: Queued[]) {
    for (const item of items) this.items.delete(tokenOf(item.edit));
  }
}

class Page {
  readonly sent: Wire[] = [];
  readonly session: Session;
  hear = (_content: object, _buffers: DataView[]) => {};

  constructor(readonly browser: Browser) {
    const model = {
      on: (_: string, hear: Page["hear"]) => (this.hear = hear),
      send: (content: object, _: unknown, buffers: ArrayBuffer[] = []) =>
        this.sent.push([content, buffers.map((buffer) => Buffer.from(buffer).toString("base64"))]),
    };
    this.session = new Session(model as never, browser);
    this.session.connection.attach();
  }

  receive(messages: Wire[]) {
    for (const [content, buffers] of messages) {
      const bytes = buffers.map((text) => new Uint8Array(Buffer.from(text, "base64")));
      const views = bytes.map(({ buffer }) => new DataView(buffer));
      this.hear(content, views);
    }
  }

  edit(gestures: { edges?: number[] }[]) {
    const height = this.session.current.value?.visit.height ?? 0;
    const withMasks = gestures.map(({ edges, ...gesture }) => ({
      ...gesture,
      mask: edges && new Mask(Int32Array.from(edges), height),
    }));
    return this.session.edit(withMasks as never);
  }

  describe() {
    const { session } = this;
    const visit = session.current.value?.visit;
    const scene = visit?.scene.value;
    return {
      sent: this.sent.splice(0),
      image: visit?.image,
      names: session.names.value,
      regions: [...(scene?.regions.values() ?? [])].map(({ mask, ...region }) => ({
        ...region,
        edges: [...mask.edges],
      })),
      layers: scene?.layers,
      undo: scene?.undo[0]?.token,
      redo: scene?.redo[0]?.token,
      header: saveState(session)[1],
      status: session.status.value,
      notice: session.notice.value?.text,
      queued: session.outbox.queue.value.length,
      stored: this.browser.items.size,
    };
  }
}

const browsers = new Map<number, Browser>();
const pages = new Map<number, Page>();

for await (const line of createInterface({ input: process.stdin })) {
  const { page: number, ...command } = JSON.parse(line);
  // Long enough for the page to ask again after whatever has not been answered.
  now += 3000;
  if (command.reset) browsers.clear();
  if (command.browser !== undefined) {
    const browser = browsers.get(command.browser) ?? new Browser();
    browsers.set(command.browser, browser);
    pages.set(number, new Page(browser));
  }
  const page = pages.get(number) as Page;
  if (command.receive) page.receive(command.receive);
  if (command.open !== undefined) page.session.open(command.open);
  if (command.recover) page.session.recover(command.recover, command.name);
  const token = command.edit && page.edit(command.edit);
  await new Promise(setImmediate);
  console.log(JSON.stringify({ token, ...page.describe() }));
}
