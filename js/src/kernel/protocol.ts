/** The messages between page and kernel. `widgets/editor/messages.py` mirrors the requests. */

import type { Sides } from "../masks/box";
import type { Mask } from "../masks/mask";

export type Action =
  | "add"
  | "paint"
  | "erase"
  | "reshape"
  | "put"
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
  | "set_note"
  | "done"
  | "review"
  | "undo"
  | "redo"
  | "accept"
  | "reject";

export type Verdict = "approved" | "needs work";
export type ReviewState = Verdict | "changed" | null;

/** One change. An edit applies its gestures in order, and checks the scene's rules at the end. */
export interface Gesture<Id = number> {
  action: Action;
  regions?: Id[];
  /** The region that it makes, from `visit.newId()`, or puts back. */
  id?: Id;
  parent?: Id;
  /** The sibling to go in front of, or the target of a link. */
  target?: Id;
  /** Whether a new region goes behind its siblings. */
  farthest?: boolean;
  mask?: Mask;
  name?: string;
  color?: string;
  attributes?: Record<string, unknown>;
  virtual?: boolean;
  note?: string;
  /** Without one, a review is taken back. */
  verdict?: Verdict;
  on?: boolean;
  fit?: "clip" | "grow";
  /** Whether the mask's pixels leave the region's siblings. */
  take?: boolean;
  /** The step that an undo or a redo is meant for. */
  token?: string;
  /** The rest of a region that is put back. */
  locked?: boolean;
  link?: Id;
  origin?: NodeFields["origin"];
  number?: number;
}

/** How any kernel knows a region: by its key. A proposal, or a region that has none, by its id. */
export type Ref = string | number;

/** Gestures as they travel. Each has a count of `edges`, which lie one after another. */
export interface Packed {
  gestures: (Omit<Gesture<Ref>, "mask"> & { edges?: number })[];
  edges: Int32Array;
}

/** What the screen showed of a region, as far as an edit replaces it or depends on it. */
export interface Seen {
  id: Ref;
  name?: string;
  color?: string;
  attributes?: Record<string, unknown>;
  note?: string;
  /** A checksum of its mask. */
  pixels?: number;
  parts?: number;
}

/** Which picture and which state of its scene an edit was drawn on. */
export interface Drawn {
  image: string;
  photo: string;
  shape: [height: number, width: number];
  history: string;
  revision: number;
}

export interface Edit extends Drawn {
  /** One page's edits of one image have one author, and are numbered from 1. */
  author: string;
  number: number;
  action: string;
  /** The step that an undo or a redo is meant for. Its gestures serve a kernel that lacks it. */
  step?: string;
  seen: Seen[];
}

export type Choice =
  | "mine"
  | "theirs"
  | "use copy"
  | "drop copy"
  | "list"
  | "restore"
  | "set aside"
  | "pair"
  | "confirm";

/** A click, as a box of one pixel; a box; or a step to another answer. */
export interface PromptStep {
  kind: "inside" | "outside" | "box" | "larger" | "smaller";
  box?: Sides;
}

export type Request =
  | { type: "hello"; page: string; following: boolean }
  | { type: "bye"; page: string }
  | { type: "ping"; token: string }
  | { type: "open"; image: string; region?: number }
  | { type: "select"; image: string; regions: number[] }
  | { type: "part"; token: string; index: number }
  | ({ type: "edit"; first: boolean; gestures: Packed["gestures"]; parts: number } & Edit)
  | ({ type: "screen"; since: number; gestures: Packed["gestures"]; parts: number } & Edit)
  | { type: "recover"; image: string; choice: Choice; name?: string }
  | { type: "progress" }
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
  /** Its identity in every kernel. Empty if it was imported. */
  key?: string;
  name: string;
  color: string;
  parent: number;
  children: number[];
  virtual: boolean;
  link: number | null;
  locked: boolean;
  attributes: Record<string, unknown>;
  note?: string;
  /** The proposal that it is, or was accepted from. */
  origin: { proposal: number; name: string; weight: number; source?: string } | null;
}

export interface Step {
  token: string;
  action: string;
}

/** The number of each author's last edit. */
export type Receipts = Record<string, number>;

export interface SceneMessage extends Drawn {
  type: "scene";
  /** The revision that this follows; null for a whole scene. */
  base: number | null;
  /** Counts the changes that came from the file, which are no undo steps. */
  reloads: number;
  /** `edges` counts the node's share of the buffer; null if its mask is as it was. */
  nodes: (NodeFields & { edges: number | null })[];
  removed: number[];
  /** Paint order, far to near: a region's id, then the id that it is shown as, and so on. */
  order?: number[];
  review: ReviewState;
  nextId: number;
  undo: Step[];
  redo: Step[];
  receipts: Receipts;
  selected: number[];
}

export interface Status {
  type: "status";
  state:
    | "saved"
    | "saving"
    | "unwritable"
    | "conflict"
    | "failed"
    | "deleted"
    | "blocked"
    | "no file";
  message: string;
  revision: number;
  canSetAside: boolean;
  wrongPhoto: boolean;
  /** Edits that are not in the file, which nobody has decided about. */
  copy: { name: string; reason: "unwritable" | "conflict" | "stranded" } | null;
  moreCopies: number;
  /** Who else has the image on screen. */
  others: string[];
  user: string | null;
  /** As of the last save. */
  editedBy: string | null;
  reviewedBy: string | null;
  imageChange: "replaced" | "deleted" | null;
  troubleElsewhere: string[];
  /** The edits that need no longer be kept here. */
  safe: Receipts;
}

/** A scene file to choose: a version, a copy, `"mine"` in a conflict, or the `"file"` itself. */
export interface Version {
  name: string;
  when: string;
  reason: string;
  savedBy: string | null;
  /** Null if it is damaged. */
  regions: number | null;
  done: boolean;
  picture?: Blob;
}

export interface VersionsMessage {
  type: "versions" | "rivals";
  /** `preview` is the buffer that holds a version's picture. */
  versions: (Version & { preview: number | null })[];
}

export interface ImageReview {
  review: ReviewState;
  editedBy?: string | null;
  /** How many of its regions have a note. */
  notes: number;
}

export interface ProgressMessage {
  type: "progress";
  letters: string;
  /** By name, for the images that have any. */
  reviews: Record<string, ImageReview>;
  labels: string[];
  /** How many pictures are of kinds that cannot be opened, and the first few. */
  passedOver: number;
  passedOverNames: string[];
}

export type MediaMessage =
  | { type: "picture"; step: number }
  | { type: "tile"; box: Sides }
  | { type: "segments"; refinable?: boolean; window?: Sides; within?: number }
  | { type: "model"; state: "working" | "ready" | "missing"; text: string }
  | { type: "answer"; serial: number; index: number; count: number }
  | { type: "missing"; what: "picture" | "segments"; why: string };

export type Message = { visit: number } & (
  | SceneMessage
  | Status
  | MediaMessage
  | { type: "images"; key: string; names: string[]; palette: string[] }
  | ProgressMessage
  | { type: "notice"; text: string; error?: boolean; misfit?: string | null; image?: string }
  | { type: "select"; regions: number[]; reveal: boolean }
  | VersionsMessage
  | { type: "pong"; token: string }
  | { type: "stranded"; author: string; number: number }
  | { type: "no such photo"; author: string }
);

/** A private, aligned copy: buffers arrive as views at any offset. */
export const bytesOf = (view: DataView) =>
  view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength) as ArrayBuffer;

export const randomToken = () => crypto.getRandomValues(new Uint32Array(2)).join("").slice(0, 14);
