import { effect, untracked } from "@preact/signals";
import type { PromptStep } from "../kernel/protocol";
import { boxOf, sidesOf } from "../masks/box";
import { Mask } from "../masks/mask";
import type { Workspace } from "../workspace";
import { type Aim, aimOf, nameFor, regionFor } from "./aim";
import type { Awaited } from "./waiting";

let serials = 0;

/** Clicks and a box that the kernel has been asked to outline. */
export interface Prompt extends Awaited {
  steps: PromptStep[];
  /** Gets the outline, which is empty if none could be found. */
  answered(mask: Mask): void;
}

/** The prompts that wait for an outline. They go one at a time, so that none overtakes another. */
export class Prompts {
  private queue: { prompt: Prompt; serial: number; send(): void }[] = [];

  constructor(private readonly workspace: Workspace) {}

  get waiting(): Prompt[] {
    return this.queue.map(({ prompt }) => prompt);
  }

  ask(steps: PromptStep[], aim: Aim, answered: Prompt["answered"]): Prompt {
    const serial = ++serials;
    const prompt: Prompt = { steps, answered, discard: () => this.withdraw(prompt) };
    const request = this.request(steps, aim, serial);
    const send = () => this.workspace.session.send(request);
    if (this.queue.push({ prompt, serial, send }) === 1) send();
    return prompt;
  }

  /** Say where the user is looking, so that the kernel can get ready. */
  announceView() {
    this.workspace.session.send(this.request([], aimOf(this.workspace), 0));
  }

  /** Hand out the answers, until the returned function is called. */
  follow(): () => void {
    const { visit, session } = this.workspace;
    const stops = [
      effect(() => {
        const answer = visit.media.answer.value;
        const [first] = this.queue;
        if (first && answer?.serial === first.serial)
          untracked(() => this.answer(first.prompt, answer.mask));
      }),
      effect(() => {
        const { state, text } = visit.media.model.value;
        if (state !== "missing" || !this.queue.length) return;
        untracked(() => {
          for (const prompt of this.waiting.reverse())
            this.answer(prompt, Mask.empty(visit.height));
          this.workspace.say(text, { error: true });
        });
      }),
    ];
    return () => {
      for (const stop of stops) stop();
      if (!this.queue.length) return;
      session.shape.abandon(this.waiting.reverse());
      const text = "The image was closed before the outline of your last click was found.";
      this.workspace.say(text, { error: true, image: visit.image });
    };
  }

  private answer(prompt: Prompt, mask: Mask) {
    this.withdraw(prompt);
    prompt.answered(mask);
    this.workspace.session.shape.arrived(prompt);
  }

  private withdraw(prompt: Prompt) {
    const [first] = this.queue;
    this.queue = this.queue.filter((each) => each.prompt !== prompt);
    if (first?.prompt === prompt) this.queue[0]?.send();
    this.workspace.sketched.value = this.workspace.sketched.peek() + 1;
  }

  private request(steps: PromptStep[], aim: Aim, serial: number) {
    const { workspace } = this;
    const { visit, camera } = workspace;
    const whole = workspace.confinementOf(regionFor(workspace, aim, false));
    return {
      type: "prompt" as const,
      image: visit.image,
      serial,
      view: sidesOf(camera.peek()?.visible ?? boxOf(visit)),
      within: visit.kernelId(whole?.id ?? 0),
      name: nameFor(workspace, aim),
      steps,
    };
  }
}
