import { signal } from "@preact/signals";
import type { Guide } from "../canvas/guides";
import type { Point } from "../masks/box";
import type { Mask } from "../masks/mask";
import type { Workspace } from "../workspace";
import { type Aim, aimOf } from "./aim";
import { mayDraw, Stroke } from "./stroke";
import type { Shape } from "./waiting";

/** In CSS pixels: a press that moves farther is a drag. */
export const SLACK = 4;
/** In CSS pixels: a press this near a corner takes hold of it. */
export const REACH = 8;

/** A pointer event, in image pixels. */
export interface Touch {
  point: Point;
  /** Image pixels to one CSS pixel. */
  unit: number;
  /** Whether Alt or the pen's eraser reverses what the tool does. */
  reversed: boolean;
  shift: boolean;
}

/** What a tool shows on the canvas while it works. */
export interface Sketch {
  stroke?: Stroke;
  preview?: { mask: Mask; erasing: boolean };
  guides?: Guide[];
}

export abstract class Tool {
  sketch: Sketch = {};

  constructor(protected readonly workspace: Workspace) {}

  abstract down(touch: Touch): void;
  drag(_touch: Touch) {}
  up(_touch: Touch) {}
  /** The pointer moves with no button down, or has left. */
  hover(_touch?: Touch) {}
  doubleClick(_touch: Touch) {}

  /** `[` and `]`. Returns whether the tool has its own meaning for them. */
  stepScale(_larger: boolean): boolean {
    return false;
  }

  dispose() {}

  /** Escape, a second finger or the browser ends a press, which then has no `up`. */
  interrupt() {
    this.sketch = {};
  }

  protected erases(touch: Touch) {
    return this.workspace.settings.erasing.value !== touch.reversed;
  }

  protected beginStroke(touch: Touch) {
    return Stroke.begin(this.workspace, this.erases(touch), aimOf(this.workspace, touch.shift));
  }
}

/** A tool whose shape is made in steps, and waits to be applied. */
export abstract class SteppedTool<Step> extends Tool implements Shape {
  abstract readonly title: string;
  aim: Aim = { selected: [] };
  private readonly done = signal<Step[]>([]);
  private undone: Step[] = [];

  protected get steps() {
    return this.done.value;
  }

  protected get isHeld() {
    return this.workspace.session.shape.held.peek() === this;
  }

  get isReady() {
    return this.steps.length > 0;
  }

  get isErasing() {
    return false;
  }

  abstract apply(): void;

  followClass() {
    this.workspace.session.shape.apply();
  }

  /** Bring the sketch up to date with the steps. */
  protected abstract show(): void;

  /** Returns whether the step was taken. The first fixes the region that the shape is for. */
  protected take(step: Step, adding = false): boolean {
    const { workspace } = this;
    if (!this.isHeld) {
      workspace.session.shape.apply();
      this.aim = aimOf(workspace, adding);
      if (!mayDraw(workspace, this.isErasing, this.aim)) return false;
      workspace.session.shape.hold(this);
    }
    this.change([...this.steps, step], []);
    return true;
  }

  stepBack() {
    const last = this.steps.slice(-1);
    this.change(this.steps.slice(0, -1), [...last, ...this.undone]);
    return last.length > 0;
  }

  stepForward() {
    this.change([...this.steps, ...this.undone.slice(0, 1)], this.undone.slice(1));
  }

  discard() {
    this.change([], []);
  }

  private change(done: Step[], undone: Step[]) {
    this.done.value = done;
    this.undone = undone;
    this.show();
    this.workspace.sketched.value = this.workspace.sketched.peek() + 1;
  }
}
