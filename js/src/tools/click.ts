import { batch, computed, effect } from "@preact/signals";
import { boxGuide, type Guide } from "../canvas/guides";
import type { PromptStep } from "../kernel/protocol";
import {
  boxFrom,
  boxOf,
  distance,
  isEmpty,
  overlap,
  type Point,
  sidesOf,
  spanned,
} from "../masks/box";
import type { Mask } from "../masks/mask";
import type { Workspace } from "../workspace";
import { type Aim, aimOf, latestOf, nameFor } from "./aim";
import type { Prompt } from "./prompts";
import { mayDraw, Stroke } from "./stroke";
import { SteppedTool, type Touch } from "./tool";

/** In CSS pixels: a longer drag is a box. */
const SLACK = 6;
const SETTLE_MS = 400;

/** An outline of the current class, which needs no Enter and can still be corrected. */
interface Instance {
  steps: PromptStep[];
  aim: Aim;
  prompt?: Prompt;
  /** The edit that made it. */
  token?: string;
}

/** Clicks and a box, which SAM in the kernel turns into an outline. */
export class ClickToSegment extends SteppedTool<PromptStep> {
  readonly title = "Outline";
  private press?: { start: Touch; to: Point };
  private prompt?: Prompt;
  private outline?: Mask;
  private instance?: Instance;
  override readonly dispose: () => void;

  constructor(workspace: Workspace) {
    super(workspace);
    let delay = 0;
    const name = computed(() => nameFor(workspace, aimOf(workspace)));
    // A class's first example brings in another network, which should not wait for a click.
    const hasExample = computed(() => !!name.value && !!latestOf(workspace, name.value));
    this.dispose = effect(() => {
      void [name.value, hasExample.value];
      if (!workspace.camera.value) return;
      const timer = setTimeout(() => workspace.prompts.announceView(), delay);
      delay = SETTLE_MS;
      return () => clearTimeout(timer);
    });
  }

  down(start: Touch) {
    this.press = { start, to: start.point };
  }

  override drag({ point, unit }: Touch) {
    if (!this.press || distance(point, this.press.start.point) < SLACK * unit) return;
    this.press.to = point;
    this.hover();
  }

  override up() {
    const { workspace } = this;
    const step = this.pressedStep();
    const adding = !!this.press?.start.shift;
    this.interrupt();
    if (!step) return;
    const aim = aimOf(workspace, adding);
    const corrects = adding || step.kind === "outside";
    if (!this.isHeld && corrects && this.correct(step)) return;
    if (this.isHeld || !aim.drawn) this.take(step, adding);
    else if (step.kind === "outside")
      workspace.say("Click the thing first, then what to leave out.");
    else if (mayDraw(workspace, false, aim)) this.draw({ steps: [step], aim });
  }

  override hover() {
    const asked = this.workspace.prompts.waiting.map(({ steps }) => steps);
    const own = [...this.steps, ...[this.pressedStep() ?? []].flat()];
    const guides = [own, ...asked.filter((steps) => steps !== this.steps)].flatMap(guidesOf);
    this.sketch = { stroke: this.sketch.stroke, guides };
  }

  override stepScale(larger: boolean) {
    const step: PromptStep = { kind: larger ? "larger" : "smaller" };
    if (this.steps.length) this.take(step);
    else this.correct(step);
    return true;
  }

  override interrupt() {
    this.press = undefined;
    this.hover();
  }

  apply() {
    const { workspace, prompt, outline, aim } = this;
    if (!prompt) return void (outline && Stroke.apply(workspace, outline, false, aim));
    this.prompt = undefined;
    prompt.answered = (mask) => this.isFound(mask) && Stroke.apply(workspace, mask, false, aim);
    workspace.session.shape.await(prompt);
  }

  protected show() {
    const { workspace, steps, aim } = this;
    this.prompt?.discard();
    this.prompt = undefined;
    if (!steps.length) {
      this.outline = this.sketch.stroke = workspace.visit.media.answer.value = undefined;
    } else {
      this.prompt = workspace.prompts.ask(steps, aim, (mask) => {
        this.prompt = undefined;
        this.outline = mask;
        this.sketch.stroke = this.isFound(mask) ? Stroke.begin(workspace, false, aim) : undefined;
        this.sketch.stroke?.add(mask);
      });
    }
    this.hover();
  }

  private draw(instance: Instance) {
    const { workspace } = this;
    const earlier = instance.prompt;
    this.instance = instance;
    instance.prompt = workspace.prompts.ask(instance.steps, instance.aim, (mask) => {
      if (!this.isFound(mask)) return;
      batch(() => {
        if (this.isLastEdit(instance)) {
          workspace.edit({ action: "undo", token: instance.token });
          instance.aim = { ...instance.aim, selected: workspace.selectedIds };
        }
        instance.token = Stroke.apply(workspace, mask, false, instance.aim);
      });
    });
    workspace.session.shape.await(instance.prompt);
    if (earlier) workspace.session.shape.abandon([earlier]);
    this.hover();
  }

  /** Add a step to the last instance. Returns false if there is none, or other edits came since. */
  private correct(step: PromptStep): boolean {
    const { instance, workspace } = this;
    if (!instance || instance.aim.drawn?.name !== workspace.classes.current.value) return false;
    const isAwaited = workspace.prompts.waiting.some((prompt) => prompt === instance.prompt);
    if (!isAwaited && !this.isLastEdit(instance)) return false;
    instance.steps = [...instance.steps, step];
    this.draw(instance);
    return true;
  }

  private isLastEdit({ token }: Instance) {
    return !!token && token === this.workspace.scene.undo[0]?.token;
  }

  private isFound(mask: Mask) {
    const { workspace } = this;
    if (mask.isEmpty && !workspace.session.notice.value?.error)
      workspace.say("Nothing was found there.");
    return !mask.isEmpty;
  }

  private pressedStep(): PromptStep | undefined {
    if (!this.press) return;
    const { start, to } = this.press;
    const box = overlap(boxOf(this.workspace.visit), spanned(start.point, to));
    const kind = start.point !== to ? "box" : this.erases(start) ? "outside" : "inside";
    return isEmpty(box) ? undefined : { kind, box: sidesOf(box) };
  }
}

function guidesOf(steps: PromptStep[]): Guide[] {
  const lastBox = steps.findLast(({ kind }) => kind === "box");
  return steps.flatMap((step): Guide[] => {
    if (!step.box) return [];
    const box = boxFrom(step.box);
    if (step.kind === "inside" || step.kind === "outside")
      return [{ kind: step.kind, points: [{ x: box.left + 0.5, y: box.top + 0.5 }], dotted: true }];
    return step === lastBox ? [boxGuide(box)] : [];
  });
}
