/** The messages between page and kernel. `widgets/editor/messages.py` mirrors the requests. */

import type { Sides } from "../masks/box";

export type Action =
  | "add"
  | "paint"
  | "erase"
  | "rename"
  | "recolor"
  | "move"
  | "remove"
  | "merge"
  | "group"
  | "link"
  | "set_virtual"
  | "set_locked"
  | "set_attributes"
  | "done"
  | "undo"
  | "redo"
  | "accept"
  | "reject";

/** What one edit does. A negative id is the region that the edit of that number makes. */
export interface Gesture {
  action: Action;
  regions?: number[];
  parent?: number;
  target?: number;
  name?: string;
  color?: string;
  on?: boolean;
  fit?: "clip" | "grow";
  attributes?: Record<string, unknown>;
  token?: string;
}

export interface Edit {
  image: string;
  browser: string;
  number: number;
  revision: number;
  shape: [height: number, width: number];
  oldest: number;
  gesture: Gesture;
}

export type Choice =
  "mine" | "theirs" | "set aside" | "use copy" | "drop copy" | "list" | "restore";

/** A click, as a box of one pixel; a box; or a step to another answer. */
export interface PromptStep {
  kind: "inside" | "outside" | "box" | "larger" | "smaller";
  box?: Sides;
}

export type Question =
  "names" | "propose" | "like" | "why" | "advice" | "rebuild" | "published" | "curve" | "knowledge";

export type Request =
  | { type: "hello"; page: string; following: boolean }
  | { type: "bye"; page: string }
  | { type: "ping"; token: string }
  | { type: "open"; image: string; region?: number }
  | { type: "learn"; image: string; what: Question; region: number }
  | { type: "select"; image: string; regions: number[] }
  | { type: "part"; token: string; index: number }
  | ({ type: "edit"; first: boolean; parts: number } & Edit)
  | { type: "recover"; image: string; choice: Choice; version?: string }
  | {
      type: "prompt";
      image: string;
      serial: number;
      view: Sides;
      within: number;
      steps: PromptStep[];
    }
  | { type: "refine"; image: string; box: Sides; within: number };

export type Send = (request: Request, buffers?: ArrayBuffer[]) => void;

export interface NodeFields {
  id: number;
  name: string;
  color: string;
  parent: number;
  children: number[];
  virtual: boolean;
  link: number | null;
  locked: boolean;
  attributes: Record<string, unknown>;
  /** The proposal that it is, or was accepted from. */
  origin: { proposal: number; name: string; weight: number } | null;
}

export interface Step {
  token: string;
  action: string;
}

export interface Receipt {
  edit?: number;
  made?: Record<number, number>;
}

export interface SceneMessage {
  type: "scene";
  image: string;
  shape: [height: number, width: number];
  /** The revision that this follows; null for a whole scene. */
  base: number | null;
  revision: number;
  /** `edges` counts the node's share of the buffer; null if its mask is as it was. */
  nodes: (NodeFields & { edges: number | null })[];
  removed: number[];
  /** Paint order, far to near: a region's id, then the id that it is shown as, and so on. */
  order?: number[];
  nextId: number;
  undo: Step[];
  redo: Step[];
  receipts: Record<string, Receipt>;
  selected: number[];
}

export interface Status {
  type: "status";
  state: "saved" | "saving" | "spare" | "failed" | "conflict" | "blocked" | "no file";
  message: string;
  revision: number;
  canSetAside: boolean;
  /** Words about edits that another kernel left in a copy. */
  copy: string | null;
  imageChange: "replaced" | "deleted" | null;
  troubleElsewhere: string[];
  /** By image and browser, the last edit that need no longer be kept here. */
  safe: Record<string, Record<string, number>>;
}

export interface Version {
  name: string;
  when: string;
  reason: string;
}

export type MediaMessage =
  | { type: "picture"; step: number }
  | { type: "tile"; box: Sides }
  | { type: "segments"; refinable?: boolean; window?: Sides; within?: number }
  | { type: "model"; state: "working" | "ready" | "missing"; text: string }
  | { type: "answer"; serial: number; index: number; count: number }
  | { type: "missing"; what: "picture" | "segments"; why: string };

export interface LearningState {
  folder: boolean;
  lessons: number;
  doing: string;
  trouble: string;
  noWeights: boolean;
}

export type RankedName = [name: string, weight: number];

export interface Explanation {
  label: string;
  weight: number;
  sections: Record<string, [subject: string, fit: number, detail: string][]>;
}

export interface Advice {
  /** Null while the images are still being compared. */
  next: [image: string, doubt: number][] | null;
  doubtful: { image: string; region: number; name: string; better: string; weight: number }[];
}

export type LearningMessage =
  | ({ type: "learning" } & LearningState)
  | ({ type: "why" } & Explanation)
  | ({ type: "advice" } & Advice)
  | { type: "names"; region: number; names: RankedName[] };

export type Message = { visit: number } & (
  | SceneMessage
  | Status
  | MediaMessage
  | LearningMessage
  | { type: "images"; key: string; names: string[]; palette: string[] }
  | { type: "progress"; letters: string; labels: string[] }
  | { type: "notice"; text: string; error?: boolean; misfit?: string | null; image?: string }
  | { type: "select"; regions: number[]; reveal: boolean }
  | { type: "versions"; versions: Version[] }
  | { type: "pong"; token: string }
);

/** A private, aligned copy: buffers arrive as views at any offset. */
export const bytesOf = (view: DataView) =>
  view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength) as ArrayBuffer;

export const randomToken = () => crypto.getRandomValues(new Uint32Array(2)).join("").slice(0, 14);
