import type { Session } from "./session";

type Kind = "saved" | "unsaved" | "trouble" | "no-file";

/** Where the user's work is, in words. They are “Saved” only if all on screen is in the file. */
export function saveState(session: Session): [Kind, string] {
  const status = session.status.value;
  const state = status?.state;
  const waiting = session.outbox.queue.value.length;
  const edits = `${waiting} unsaved edit${waiting === 1 ? "" : "s"}`;
  if (session.connection.state.value === "silent")
    return ["trouble", waiting ? `No kernel: ${edits}` : "No kernel"];
  if (state === "failed" || state === "deleted") return ["trouble", "Not saved"];
  if (state === "blocked") return ["trouble", "Read-only"];
  if (session.shape.unsaved.value) return ["unsaved", session.shape.unsaved.value];
  if (waiting) return ["unsaved", edits];
  if (state === "conflict" || state === "unwritable") return ["trouble", "Saved to a copy"];
  if (state === "no file") return ["no-file", "No file"];
  // A status speaks of one revision, and the scene may have come before the next status.
  const isOfScreen = status?.revision === session.current.value?.visit.confirmed.value.revision;
  return state === "saved" && isOfScreen ? ["saved", "Saved"] : ["unsaved", "Saving…"];
}
