import type { Guide } from "../canvas/guides";
import type { Mask } from "../masks/mask";
import { between } from "../masks/shapes";
import { clipped, Stroke } from "./stroke";
import { Tool, type Touch } from "./tool";

/** Strokes marked inside and outside spread through the hierarchy of segments. */
export class FillIn extends Tool {
  private marks: Guide[] = [];
  private filled?: Mask;
  private drawing = false;

  down(touch: Touch) {
    if (!this.workspace.segmentsAt()) return this.workspace.say("The segments are not ready yet.");
    this.marks.push({ kind: this.isErasing(touch) ? "outside" : "inside", points: [touch.point] });
    this.drawing = true;
    this.sketch = { ...this.sketch, guides: this.marks };
  }

  override drag({ point, unit }: Touch) {
    const points = this.marks.at(-1)?.points;
    if (points && this.drawing) points.push(...between(points[points.length - 1], point, 3 * unit));
  }

  override up() {
    this.drawing = false;
    this.spread();
  }

  override finish() {
    const { filled } = this;
    if (!this.cancel()) return false;
    if (filled) Stroke.apply(this.workspace, filled, false);
    return true;
  }

  override settle() {
    this.finish();
  }

  override stepBack() {
    const removed = this.marks.pop();
    this.spread();
    return !!removed;
  }

  override cancel() {
    this.marks = [];
    this.filled = undefined;
    return super.cancel();
  }

  override interrupt() {
    if (this.drawing) this.stepBack();
    this.drawing = false;
  }

  private spread() {
    const { workspace, marks } = this;
    const [inside, outside] = ["inside", "outside"].map((kind) =>
      marks.flatMap((mark) => (mark.kind === kind ? mark.points : [])),
    );
    const finer = workspace.segmentsAt();
    const fits = inside.every((point) => finer?.covers(point));
    const hierarchy = fits ? finer : workspace.visit.media.segments.value;
    const marked = outside.filter((point) => hierarchy?.covers(point));
    this.filled = hierarchy?.spread(inside, marked, workspace.settings.pieces.value);
    const mask = this.filled && clipped(workspace, this.filled, false);
    this.sketch = { guides: marks, preview: mask && { mask, erasing: false } };
  }
}
