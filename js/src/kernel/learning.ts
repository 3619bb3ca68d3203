import { signal } from "@preact/signals";
import type { Advice, Explanation, LearningMessage, LearningState, RankedName } from "./protocol";

/** What the kernel has said of its knowledge base. Without one, `state` stays undefined. */
export class Learning {
  readonly state = signal<LearningState | undefined>(undefined);
  /** Names for one region, given by its id in the kernel, best first. */
  readonly names = signal<{ region: number; names: RankedName[] } | undefined>(undefined);
  readonly why = signal<Explanation | undefined>(undefined);
  readonly advice = signal<Advice | undefined>(undefined);

  receive(message: LearningMessage) {
    if (message.type === "learning") this.state.value = message;
    else if (message.type === "names") this.names.value = message;
    else if (message.type === "why") this.why.value = message;
    else this.advice.value = message;
  }

  /** Drop what was about the last image. */
  leave() {
    this.names.value = this.why.value = this.advice.value = undefined;
  }
}
