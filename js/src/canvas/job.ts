const SLICE_MS = 5;

/** Work that waits, and then goes a few steps at a time, so that it never holds up a frame. */
export class Job {
  private timer = 0;

  get isUnderWay() {
    return this.timer !== 0;
  }

  /** Start work after a delay, in place of any that is under way. */
  start(delay: number, steps: Iterator<void>, then?: () => void) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      const until = performance.now() + SLICE_MS;
      while (!steps.next().done) if (performance.now() > until) return this.start(0, steps, then);
      this.timer = 0;
      then?.();
    }, delay);
  }

  cancel() {
    clearTimeout(this.timer);
    this.timer = 0;
  }
}

export function finish(steps: Iterator<void>) {
  while (!steps.next().done);
}
