/** The user's own proposer. `widgets/editor/own_model.py` is the other half. */

import type { Session } from "./session";

interface State {
  type: "model";
  /** Empty if the editor has no such function. */
  name: string;
  /** Whether the image on screen waits for it. */
  busy: boolean;
  trouble: string;
  /** Whether the trouble is a call that has not ended. */
  overdue: boolean;
}

export const modelState = (session: Session) => session.replies.latest<State>("model");

export function askModel(session: Session, what: "run" | "stop" | "why", region = 0) {
  session.ask({ type: "model", what, region });
}
