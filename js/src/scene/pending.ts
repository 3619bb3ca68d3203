/** What a scene will look like once the kernel has applied the edits that wait for it. */

import type { Gesture } from "../kernel/protocol";
import { Draft } from "./draft";
import type { Scene } from "./scene";

export interface Pending {
  action: string;
  token: string;
  /** The step that an undo or a redo is meant for. */
  step?: string;
  gestures: Gesture[];
}

/** `states` holds earlier scenes, by the token of the step that was last done in each. */
export function withPending(scene: Scene, states: Map<string, Scene>, edits: Pending[]): Scene {
  if (!edits.length) return scene;
  let { undo, redo } = scene;
  for (const { action, step, token } of edits) {
    if (step && action === "undo" && undo[0]?.token === step)
      [undo, redo] = [undo.slice(1), [undo[0], ...redo]];
    else if (step && action === "redo" && redo[0]?.token === step)
      [undo, redo] = [[redo[0], ...undo], redo.slice(1)];
    else [undo, redo] = [[{ token, action }, ...undo], []];
  }
  const standing = new Set(undo.map((step) => step.token));
  const pending = new Set(edits.map((edit) => edit.token));
  const last = undo.find(({ token }) => !pending.has(token))?.token ?? "";
  // An undo to a state that this page never saw shows once the kernel has made it.
  const undone = scene.undo.filter(({ token }) => !standing.has(token)).toReversed();
  const known = [last, ...undone.map(({ token }) => token)].find((token) => states.has(token));
  const base = (known !== undefined && states.get(known)) || scene;
  return foresee(
    { ...base, undo, redo, nextId: scene.nextId },
    edits.flatMap((edit) => (standing.has(edit.token) ? edit.gestures : [])),
  );
}

/** The scene after some gestures. No rules are checked: the kernel may yet refuse them. */
export function foresee(before: Scene, gestures: Gesture[]): Scene {
  const draft = new Draft(before);
  for (const gesture of gestures) draft.apply(gesture);
  return draft.finish();
}
