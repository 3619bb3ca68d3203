import { afterEach, expect, test, vi } from "vitest";
import { type Keeper, Outbox, type Queued, tokenOf } from "./outbox";
import type { Request } from "./protocol";

const DRAWN = {
  image: "a.png",
  photo: "1:a",
  shape: [4, 4] as [number, number],
  history: "h",
  revision: 0,
  action: "paint",
  seen: [],
};

function browser() {
  const items = new Map<string, Queued>();
  const keeper: Keeper = {
    all: async () => structuredClone([...items.values()]),
    keep: (kept) => kept.map((item) => items.set(tokenOf(item.edit), structuredClone(item))),
    drop: (dropped) => dropped.map((item) => items.delete(tokenOf(item.edit))),
  };
  return { items, keeper };
}

async function page(keeper = browser().keeper, folder = "folder") {
  const sent: (Request & { edges: Int32Array })[] = [];
  const outbox = new Outbox((request, buffers = []) => {
    sent.push({ ...request, edges: new Int32Array(buffers[0]) });
  }, keeper);
  await outbox.adopt(folder);
  const author = outbox.authorOf(DRAWN);
  const draw = (edges: ArrayLike<number> = [0, 1], revision = 0) => {
    const packed = { gestures: [], edges: Int32Array.from(edges) };
    return outbox.add(author, { ...DRAWN, revision }, packed, packed, {});
  };
  const said = () => sent.splice(0).map((r) => `${r.type} ${"number" in r ? r.number : ""}`.trim());
  return { outbox, sent, said, draw, author: author.name };
}

afterEach(() => vi.useRealTimers());

test("edits are numbered, and only the oldest may follow a gap", async () => {
  const { outbox, sent, draw, author } = await page();
  draw();
  draw();
  outbox.settle({ [author]: 2 });
  draw();
  expect(sent).toMatchObject([
    { number: 1, first: true },
    { number: 2, first: false },
    { number: 3, first: true },
  ]);
});

test("a name that comes to stand for another photo gets another author", async () => {
  const { outbox, author } = await page();
  expect(outbox.authorOf(DRAWN).name).toBe(author);
  expect(outbox.authorOf({ ...DRAWN, photo: "1:b" }).name).not.toBe(author);
});

test("an edit stays in the browser until it is on disk", async () => {
  const { items, keeper } = browser();
  const { outbox, draw, author } = await page(keeper);
  draw();
  draw();
  outbox.settle({ [author]: 1, other: 5 });
  expect([...items.keys()]).toEqual([`${author}:2`]);
  expect(outbox.queue.value).toHaveLength(1);
});

test("the next page of that folder sends what was left, in order, and says so", async () => {
  vi.useFakeTimers();
  const { keeper } = browser();
  const { draw, author } = await page(keeper);
  draw();
  vi.setSystemTime(Date.now() - 60_000);
  draw();
  expect((await page(keeper, "another folder")).said()).toEqual([]);
  const next = await page(keeper);
  await next.outbox.adopt("folder");
  expect(next.said()).toEqual(["edit 1", "edit 2"]);
  expect(next.outbox.settle({ [author]: 2 })).toHaveLength(2);
});

test("an edit that is taken over later does not pass its author's earlier one", async () => {
  const { keeper } = browser();
  const { draw } = await page(keeper);
  draw();
  const next = await page(keeper);
  draw();
  await next.outbox.adopt("folder");
  expect(next.sent.at(-1)).toMatchObject({ number: 2, first: false });
});

test("what a ping has overtaken is sent again, and nothing else", async () => {
  vi.useFakeTimers();
  const { outbox, sent, said, draw, author } = await page();
  draw();
  draw();
  outbox.settle({});
  expect(said()).toEqual(["edit 1", "edit 2"]);
  vi.advanceTimersByTime(3000);
  outbox.settle({});
  const { token } = sent.pop() as { token: string };
  outbox.resendLost("an older ping", {});
  outbox.resendLost(token, { [author]: 2 });
  expect(said()).toEqual([]);
  outbox.resendLost(token, { [author]: 1 });
  expect(said()).toEqual(["edit 2"]);
});

test("a mask that is too big for one message goes in parts", async () => {
  const { sent, draw } = await page();
  draw(new Int32Array(2 ** 20 + 2).fill(7, 2 ** 20));
  expect(sent.map(({ type, edges }) => [type, edges.length, edges[0]])).toEqual([
    ["part", 2 ** 20, 0],
    ["edit", 2, 7],
  ]);
});

test("a stranded edit is answered with the last screen that still showed it", async () => {
  const { items, keeper } = browser();
  const { outbox, sent, draw, author } = await page(keeper);
  draw([0, 1]);
  draw([0, 2]);
  draw([5, 6], 1);
  expect([...items.values()].map(({ screen }) => !!screen)).toEqual([false, true, true]);
  sent.length = 0;
  outbox.sendScreen(author, 1);
  expect(sent).toMatchObject([
    { type: "screen", since: 1, number: 2, edges: Int32Array.of(0, 2) },
    { type: "edit", number: 3 },
  ]);
});

test("edits of a photo that this editor lacks wait in the browser for another", async () => {
  const { items, keeper } = browser();
  const { outbox, draw, author } = await page(keeper);
  draw();
  outbox.putAside(author);
  expect([outbox.queue.value.length, items.size]).toEqual([0, 1]);
});
