/** What the kernel says of its knowledge base. `widgets/editor/assistant.py` is the other half. */

import { signal } from "@preact/signals";
import type { Session } from "./session";

export type Question =
  | "names"
  | "propose"
  | "like"
  | "suggest"
  | "scribbles"
  | "view"
  | "why"
  | "windows"
  | "advice"
  | "rebuild"
  | "published"
  | "curve"
  | "knowledge";

interface State {
  type: "learning";
  folder: boolean;
  lessons: number;
  doing: string;
  trouble: string;
  noWeights: boolean;
}

export type RankedName = [name: string, weight: number];

/** For one region, given by its id in the kernel, best first. */
interface Names {
  type: "names";
  region: number;
  names: RankedName[];
}

/** Its pictures are data URLs. */
export interface Explanation {
  type: "why";
  region: number;
  label: string;
  weight: number;
  picture: string;
  summary: string;
  examples: { picture: string; caption: string; detail: string }[];
  sections: Record<string, [subject: string, fit: number, detail: string][]>;
  hasWindows: boolean;
}

interface Advice {
  type: "advice";
  doubtful: { image: string; region: number; name: string; better: string; weight: number }[];
}

export class Learning {
  constructor(private readonly session: Session) {}

  /** Undefined in an editor that does not learn. */
  get state() {
    return this.session.replies.latest<State>("learning");
  }

  get names() {
    return this.aboutThisImage<Names>("names");
  }

  get why() {
    return this.aboutThisImage<Explanation>("why");
  }

  get advice() {
    return this.aboutThisImage<Advice>("advice");
  }

  private aboutThisImage<M extends { type: string }>(type: M["type"]) {
    return this.session.current.value?.visit.replies.latest<M>(type) ?? signal<M | undefined>();
  }
}
