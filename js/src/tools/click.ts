import { effect, untracked } from "@preact/signals";
import type { Guide } from "../canvas/guides";
import type { PromptStep } from "../kernel/protocol";
import { boxOf, distance, holds, isEmpty, overlap, type Point, sidesOf } from "../masks/box";
import type { Workspace } from "../workspace";
import { Stroke } from "./stroke";
import { Tool, type Touch } from "./tool";

/** In CSS pixels: a longer drag is a box. */
const SLACK = 6;
const SETTLE_MS = 400;
let serials = 0;

/** Clicks and a box, which SAM in the kernel turns into an outline. */
export class ClickToSegment extends Tool {
  private steps: PromptStep[] = [];
  private serial = 0;
  /** Whether Enter came before the answer to the last click. */
  private finishing = false;
  private press?: { from: Point; to: Point; outside: boolean };
  private readonly stops: (() => void)[];

  constructor(workspace: Workspace) {
    super(workspace);
    const { media } = workspace.visit;
    let delay = 0;
    this.stops = [
      effect(() => {
        if (!workspace.camera.value) return;
        const timer = setTimeout(() => this.send([]), delay);
        delay = SETTLE_MS;
        return () => clearTimeout(timer);
      }),
      effect(() => {
        const answer = media.answer.value;
        if (answer?.serial !== this.serial || !this.steps.length) return;
        untracked(() => {
          const stroke = Stroke.begin(workspace, false);
          stroke?.add(answer.mask);
          this.sketch = { stroke, guides: this.guides() };
          if (this.finishing) this.settle();
          workspace.sketched.value++;
        });
      }),
    ];
  }

  down(touch: Touch) {
    this.press = { from: touch.point, to: touch.point, outside: this.isErasing(touch) };
  }

  override drag({ point, unit }: Touch) {
    if (!this.press || distance(point, this.press.from) < SLACK * unit) return;
    this.press.to = point;
    this.sketch = { ...this.sketch, guides: this.guides() };
  }

  override up() {
    const step = this.pressedStep();
    this.press = undefined;
    this.ask(step ? [...this.steps, step] : this.steps);
  }

  override stepScale(larger: boolean) {
    if (this.steps.length) this.ask([...this.steps, { kind: larger ? "larger" : "smaller" }]);
    return true;
  }

  override finish() {
    if (!this.steps.length) return false;
    this.finishing = true;
    if (this.workspace.visit.media.answer.value?.serial === this.serial) this.settle();
    return true;
  }

  override settle() {
    const { stroke } = this.sketch;
    const { workspace, serial } = this;
    const { answer } = workspace.visit.media;
    const late = this.steps.length && answer.peek()?.serial !== serial;
    const target = late ? Stroke.begin(workspace, false) : undefined;
    this.cancel();
    if (!target) return stroke?.commit();
    // The answer to the last click is still to come, and goes to the region it was meant for.
    const stop = effect(() => {
      const arrived = answer.value;
      if (arrived?.serial !== serial) return;
      stop();
      untracked(() => target.commitLate(arrived.mask));
    });
  }

  override stepBack() {
    if (!this.steps.length) return false;
    this.ask(this.steps.slice(0, -1));
    return true;
  }

  override cancel() {
    this.steps = [];
    this.press = this.workspace.visit.media.answer.value = undefined;
    return super.cancel();
  }

  override interrupt() {
    this.press = undefined;
    this.sketch = { ...this.sketch, guides: this.guides() };
  }

  override dispose() {
    for (const stop of this.stops) stop();
  }

  private pressedStep(): PromptStep | undefined {
    if (!this.press) return;
    const { from, to, outside } = this.press;
    const image = boxOf(this.workspace.visit);
    const box = overlap(image, {
      top: Math.floor(Math.min(from.y, to.y)),
      left: Math.floor(Math.min(from.x, to.x)),
      bottom: Math.floor(Math.max(from.y, to.y)) + 1,
      right: Math.floor(Math.max(from.x, to.x)) + 1,
    });
    if (from === to ? !holds(image, from) : isEmpty(box)) return;
    return { kind: from !== to ? "box" : outside ? "outside" : "inside", box: sidesOf(box) };
  }

  private ask(steps: PromptStep[]) {
    if (!steps.length) return void this.cancel();
    this.steps = steps;
    this.finishing = false;
    this.serial = ++serials;
    this.sketch = { ...this.sketch, guides: this.guides() };
    this.send(steps);
  }

  private send(steps: PromptStep[]) {
    const { session, visit, camera } = this.workspace;
    const view = sidesOf(camera.peek()?.visible ?? boxOf(visit));
    session.connection.send({
      type: "prompt",
      image: visit.image,
      serial: this.serial,
      view,
      within: visit.kernelId(this.workspace.confinement?.id ?? 0),
      steps,
    });
  }

  private guides(): Guide[] {
    const steps = [...this.steps, ...[this.pressedStep() ?? []].flat()];
    const lastBox = steps.findLast(({ kind }) => kind === "box");
    return steps.flatMap((step): Guide[] => {
      if (!step.box) return [];
      const [top, left, bottom, right] = step.box;
      if (step.kind === "inside" || step.kind === "outside")
        return [{ kind: step.kind, points: [{ x: left + 0.5, y: top + 0.5 }], dotted: true }];
      const corners = [left, right, right, left, left].map((x, i) => ({
        x,
        y: i === 2 || i === 3 ? bottom : top,
      }));
      return step === lastBox ? [{ kind: "path", points: corners }] : [];
    });
  }
}
