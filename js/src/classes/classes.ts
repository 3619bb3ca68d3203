/** The page's copy of the folder's classes. `widgets/editor/classes.py` answers its requests. */

import { computed, signal } from "@preact/signals";

export type Choice = string | number | boolean;

export interface Class {
  name: string;
  color: string;
  /** The character that makes it the current class. */
  key: string | null;
  /** The classes that it may be part of; any, if there are none. */
  wholes: string[];
  /** Whether each gesture makes a new instance, or adds to one region. */
  counted: boolean;
  attributes: Record<string, Choice[]>;
  /** Null for a name that is in use but not on the list. */
  number: number | null;
}

export type ClassFields = Partial<Omit<Class, "name" | "number">>;

export interface ClassesMessage {
  type: "classes";
  classes: Class[];
  closed: boolean;
  everyPixel: boolean;
  /** The colours that the next new names will get. */
  spare: string[];
  /** The renaming that can be taken back, in words. */
  undo: string | null;
}

export type ClassesRequest =
  | { type: "class names"; names: string[] }
  | { type: "class"; name: string; fields: ClassFields }
  | { type: "class removal"; name: string }
  | { type: "class renaming"; name: string; to: string }
  | { type: "class undo" }
  | { type: "class switches"; closed?: boolean; every_pixel?: boolean };

const UNNAMED_COLOR = "#9e9e9e";
const DIGITS = [..."123456789"];

export class Classes {
  /** The name of the class that gestures draw. */
  readonly current = signal<string | undefined>(undefined);
  readonly closed = signal(false);
  /** Whether a stroke takes its pixels from siblings. */
  readonly everyPixel = signal(false);
  readonly undo = signal<string | null>(null);
  private readonly known = signal<Class[]>([]);
  private readonly spare = signal<string[]>([]);
  /** Names in use that the kernel has yet to hear of. */
  private readonly fresh = signal<string[]>([]);
  /** What the current class is about to be called. */
  private renamedTo?: string;

  /** The listed classes, then the other names in use. Those without a key get the free digits. */
  readonly list = computed<Class[]>(() => {
    const known = this.known.value;
    const names = new Set(known.map(({ name }) => name));
    const fresh = this.fresh.value.filter((name) => !names.has(name));
    const all = [...known, ...fresh.map((name, n) => unlisted(name, this.spare.value[n]))];
    const free = DIGITS.filter((digit) => !all.some(({ key }) => key === digit));
    return all.map((each) => (each.key ? each : { ...each, key: free.shift() ?? null }));
  });
  private readonly byName = computed(() => new Map(this.list.value.map((c) => [c.name, c])));

  constructor(readonly send: (request: ClassesRequest) => void) {}

  get(name: string | undefined): Class | undefined {
    return this.byName.value.get(name ?? "");
  }

  withKey(key: string): Class | undefined {
    return this.list.value.find((each) => each.key === key.toLowerCase());
  }

  colorOf(name: string): string {
    return this.get(name)?.color ?? UNNAMED_COLOR;
  }

  /** Whether a region may be given this name. */
  allows(name: string): boolean {
    return !this.closed.value || !name || (this.get(name)?.number ?? null) !== null;
  }

  /** Give each of these names a colour, if it has none. */
  meet(names: Iterable<string>) {
    const met = this.byName.peek();
    const fresh = [...new Set(names)].filter((name) => name.trim() && !met.has(name));
    if (!fresh.length) return;
    this.fresh.value = [...this.fresh.peek(), ...fresh];
    this.send({ type: "class names", names: fresh });
  }

  /** List a class or change it. It shows at once, also while a cell keeps the kernel busy. */
  change(name: string, fields: ClassFields) {
    const changed = { ...(this.get(name) ?? unlisted(name, this.spare.value[0])), ...fields };
    const known = this.known.value;
    this.known.value = known.some((each) => each.name === name)
      ? known.map((each) => (each.name === name ? changed : each))
      : [...known, changed];
    this.send({ type: "class", name, fields });
  }

  /** Rename a class in every image. If the name is taken, the two are merged. */
  rename(name: string, to: string) {
    if (this.current.value === name) this.renamedTo = to;
    this.send({ type: "class renaming", name, to });
  }

  setClosed(closed: boolean) {
    this.closed.value = closed;
    this.send({ type: "class switches", closed });
  }

  setEveryPixel(everyPixel: boolean) {
    this.everyPixel.value = everyPixel;
    this.send({ type: "class switches", every_pixel: everyPixel });
  }

  receive(message: ClassesMessage) {
    const names = new Set(message.classes.map(({ name }) => name));
    this.known.value = message.classes;
    this.fresh.value = this.fresh.value.filter((name) => !names.has(name));
    this.spare.value = message.spare;
    this.closed.value = message.closed;
    this.everyPixel.value = message.everyPixel;
    this.undo.value = message.undo;
    if (this.current.value && !this.get(this.current.value)) {
      this.current.value = this.get(this.renamedTo)?.name;
      this.renamedTo = undefined;
    }
  }
}

function unlisted(name: string, color = UNNAMED_COLOR): Class {
  return { name, color, key: null, wholes: [], counted: true, attributes: {}, number: null };
}
