import type { Guide } from "../canvas/guides";
import type { Point } from "../masks/box";
import type { Mask } from "../masks/mask";
import type { Workspace } from "../workspace";
import type { Stroke } from "./stroke";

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

  /** Enter. Returns whether there was something to finish. */
  finish(): boolean {
    return false;
  }

  /** The user turns to something else. What is worth keeping is kept. */
  settle() {}

  /** `[` and `]`. Returns whether the tool has its own meaning for them. */
  stepScale(_larger: boolean): boolean {
    return false;
  }

  dispose() {}

  /** Backspace or undo. Returns whether there was a step to take back. */
  stepBack(): boolean {
    return false;
  }

  /** Escape. Returns whether there was something to cancel. */
  cancel(): boolean {
    const { stroke, guides } = this.sketch;
    this.sketch = {};
    return !!(stroke || guides?.length);
  }

  /** A second finger or the browser took the gesture over. */
  interrupt() {
    this.cancel();
  }

  protected isErasing(touch: Touch) {
    return this.workspace.settings.erasing.value !== touch.reversed;
  }
}
