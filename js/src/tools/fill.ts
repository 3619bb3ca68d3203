import type { Guide } from "../canvas/guides";
import type { Mask } from "../masks/mask";
import { between } from "../masks/shapes";
import { clipped, Stroke } from "./stroke";
import { SteppedTool, type Touch } from "./tool";

/** Strokes marked inside and outside spread through the hierarchy of segments. */
export class FillIn extends SteppedTool<Guide> {
  readonly title = "Fill-in";
  private filled?: Mask;
  private drawn?: Guide;

  override get isReady() {
    return this.steps.some(({ kind }) => kind === "inside");
  }

  down(touch: Touch) {
    if (!this.workspace.segmentsAt()) return this.workspace.say("The segments are not ready yet.");
    const mark: Guide = { kind: this.erases(touch) ? "outside" : "inside", points: [touch.point] };
    this.drawn = mark;
    if (!this.take(mark, touch.shift)) this.drawn = undefined;
  }

  override drag({ point, unit }: Touch) {
    const points = this.drawn?.points;
    points?.push(...between(points[points.length - 1], point, 3 * unit));
  }

  override up() {
    this.drawn = undefined;
    this.show();
  }

  override interrupt() {
    const { drawn } = this;
    this.drawn = undefined;
    if (drawn) this.stepBack();
  }

  apply() {
    if (this.filled) Stroke.apply(this.workspace, this.filled, false, this.aim);
  }

  protected show() {
    const { workspace, steps } = this;
    if (!this.drawn) this.filled = this.isReady ? this.spread() : undefined;
    const mask = this.filled && clipped(workspace, this.filled, false, this.aim);
    this.sketch = { guides: steps, preview: mask && { mask, erasing: false } };
  }

  private spread() {
    const { workspace } = this;
    const [inside, outside] = ["inside", "outside"].map((kind) =>
      this.steps.flatMap((mark) => (mark.kind === kind ? mark.points : [])),
    );
    const finer = workspace.segmentsAt();
    const fits = inside.every((point) => finer?.covers(point));
    const hierarchy = fits ? finer : workspace.visit.media.segments.value;
    const marked = outside.filter((point) => hierarchy?.covers(point));
    return hierarchy?.spread(inside, marked, workspace.settings.pieces.value);
  }
}
