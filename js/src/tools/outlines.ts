/** Tools that fill an outline. */

import { computed } from "@preact/signals";
import { boxGuide } from "../canvas/guides";
import { type Box, distance, type Point, type Size, spanned } from "../masks/box";
import type { Mask } from "../masks/mask";
import { ellipse, polygon, rectangle } from "../masks/shapes";
import { aimOf, latestOf } from "./aim";
import { clipped, Stroke } from "./stroke";
import { REACH, SLACK, SteppedTool, Tool, type Touch } from "./tool";

export class Lasso extends Tool {
  private path?: { points: Point[]; stroke: Stroke };

  down(touch: Touch) {
    const stroke = this.beginStroke(touch);
    this.path = stroke && { points: [touch.point], stroke };
    this.sketch = { guides: this.path && [{ kind: "path", points: this.path.points }] };
  }

  override drag({ point }: Touch) {
    this.path?.points.push(point);
  }

  override up() {
    this.sketch = {};
    this.path?.stroke.add(polygon(this.path.points, this.workspace.visit));
    this.path?.stroke.commit();
  }
}

/** A shape that is dragged out from corner to corner. */
abstract class Boxed extends Tool {
  private press?: { start: Touch; stroke: Stroke; box?: Box };
  /** While a class is current, a click makes another like the selected one, or else the last. */
  private readonly model = computed(() => {
    const { workspace } = this;
    const { drawn } = aimOf(workspace);
    const active = workspace.outline.active.value;
    if (!drawn?.counted) return;
    return active?.name === drawn.name && !active.mask.isEmpty
      ? active
      : latestOf(workspace, drawn.name);
  });

  protected abstract fill(box: Box, size: Size): Mask;

  down(start: Touch) {
    const stroke = this.beginStroke(start);
    this.press = stroke && { start, stroke };
  }

  override drag({ point, unit }: Touch) {
    const { press, workspace } = this;
    if (!press || (!press.box && distance(point, press.start.point) < SLACK * unit)) return;
    press.box = spanned(press.start.point, point);
    const erasing = this.erases(press.start);
    const aim = aimOf(workspace, press.start.shift);
    const mask = clipped(workspace, this.fill(press.box, workspace.visit), erasing, aim);
    this.sketch = { preview: { mask, erasing }, guides: [boxGuide(press.box, "frame")] };
  }

  override up() {
    const { press, workspace } = this;
    const box = press && (press.box ?? this.stampAt(press.start));
    this.sketch = {};
    if (!box) return;
    press.stroke.add(this.fill(box, workspace.visit));
    press.stroke.commit();
  }

  override hover(touch?: Touch) {
    const box = touch && this.stampAt(touch);
    this.sketch = { guides: box && [boxGuide(box, "frame")] };
  }

  private stampAt(touch: Touch): Box | undefined {
    const box = this.model.value?.mask.box;
    if (!box || touch.shift || this.erases(touch)) return;
    const [width, height] = [box.right - box.left, box.bottom - box.top];
    const left = Math.round(touch.point.x - width / 2);
    const top = Math.round(touch.point.y - height / 2);
    return { top, left, bottom: top + height, right: left + width };
  }
}

export class Rectangle extends Boxed {
  protected fill = rectangle;
}

export class Ellipse extends Boxed {
  protected fill = ellipse;
}

export class Polygon extends SteppedTool<Point> {
  readonly title = "Polygon";
  private reversed = false;
  private held?: { corner: Point; isNew: boolean };

  override get isReady() {
    return this.steps.length > 2;
  }

  override get isErasing() {
    return this.workspace.settings.erasing.value !== this.reversed;
  }

  down({ point, unit, reversed, shift }: Touch) {
    const near = this.steps.find((corner) => distance(corner, point) < REACH * unit);
    if (!this.steps.length) this.reversed = reversed;
    // A press on a corner picks it up; anywhere else it adds one.
    if (near === this.steps[0] && this.isReady) this.workspace.session.shape.apply();
    else if (near || this.take(point, shift)) this.held = { corner: near ?? point, isNew: !near };
  }

  override drag({ point }: Touch) {
    if (this.held) Object.assign(this.held.corner, point);
  }

  override up() {
    this.held = undefined;
  }

  override hover(touch?: Touch) {
    this.show(touch?.point);
  }

  override doubleClick() {
    // After a double click on the first corner, this drops the polygon that its second half began.
    if (this.steps.length !== 2) this.workspace.session.shape.apply();
  }

  /** Until it is closed it is half drawn, so a class that is picked now is meant for it. */
  override followClass() {
    this.aim = aimOf(this.workspace);
  }

  override interrupt() {
    if (this.held?.isNew) this.stepBack();
    this.held = undefined;
  }

  apply() {
    const { workspace } = this;
    Stroke.apply(workspace, polygon(this.steps, workspace.visit), this.isErasing, this.aim);
  }

  protected show(pointer?: Point) {
    const points = this.steps;
    const next = [...points.slice(-1), ...(pointer ? [pointer] : [])];
    this.sketch = points.length
      ? {
          guides: [
            { kind: "path", points: next },
            { kind: "path", points, dotted: true },
          ],
        }
      : {};
  }
}
