import { batch, computed, signal } from "@preact/signals";
import type { Aim } from "./aim";

/** A shape that is made in steps, such as a polygon's corners, and then applied. */
export interface Shape {
  readonly title: string;
  readonly aim: Aim;
  /** Whether there is enough of it to apply. */
  readonly isReady: boolean;
  readonly isErasing: boolean;
  /** Put it into the region that it was begun for. */
  apply(): void;
  discard(): void;
  /** Another class has been picked. */
  followClass(): void;
  /** Returns whether there was a step to take back. */
  stepBack(): boolean;
  stepForward(): void;
}

/** An outline that the user has applied, and that the kernel has yet to find. */
export interface Awaited {
  discard(): void;
}

/**
 * The one owner of what has been drawn and is not yet an edit. A shape ends only here: applied,
 * which is also what turning to anything else does, or cancelled.
 */
export class WaitingShape {
  readonly held = signal<Shape | undefined>(undefined);
  readonly awaited = signal<Awaited[]>([]);
  /** Words for what would be lost if the page closed now; empty if nothing would. */
  readonly unsaved = computed(() => {
    const count = this.awaited.value.length;
    if (count) return `Finding ${count === 1 ? "an outline" : `${count} outlines`}…`;
    return this.held.value?.isReady ? `${this.held.value.title} not applied` : "";
  });
  private readonly deferred: (() => void)[] = [];

  hold(shape: Shape) {
    if (this.held.peek() !== shape) this.apply();
    this.held.value = shape;
  }

  /** Returns whether a shape was waiting. One that is too small to apply is dropped. */
  apply(): boolean {
    const shape = this.held.peek();
    if (!shape) return false;
    batch(() => {
      this.held.value = undefined;
      if (shape.isReady) shape.apply();
      shape.discard();
    });
    return true;
  }

  /** Returns whether a shape was waiting. */
  cancel(): boolean {
    const shape = this.held.peek();
    this.held.value = undefined;
    shape?.discard();
    return !!shape;
  }

  /** Stop waiting for outlines. */
  abandon(outlines = this.awaited.peek()) {
    for (const outline of outlines) {
      outline.discard();
      this.arrived(outline);
    }
  }

  /** Apply the shape, and run `then` as soon as all that was drawn has become edits. */
  settle(then: () => void) {
    this.apply();
    if (this.awaited.peek().length) this.deferred.push(then);
    else then();
  }

  await(outline: Awaited) {
    this.awaited.value = [...this.awaited.peek(), outline];
  }

  arrived(outline: Awaited) {
    this.awaited.value = this.awaited.peek().filter((other) => other !== outline);
    if (!this.awaited.peek().length) for (const then of this.deferred.splice(0)) this.settle(then);
  }
}
