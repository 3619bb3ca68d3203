import { distance, type Point } from "../masks/box";
import { polygon } from "../masks/shapes";
import { Stroke } from "./stroke";
import { Tool, type Touch } from "./tool";

/** In CSS pixels: a click this near the first corner closes the polygon. */
const REACH = 8;

/** A tool that fills a closed path. */
abstract class Enclosure extends Tool {
  protected points: Point[] = [];
  protected erasing = false;

  override finish() {
    const { points, workspace, erasing } = this;
    if (!this.cancel()) return false;
    if (points.length > 2) Stroke.apply(workspace, polygon(points, workspace.visit), erasing);
    return true;
  }

  override settle() {
    this.finish();
  }

  override cancel() {
    this.points = [];
    return super.cancel();
  }
}

export class Lasso extends Enclosure {
  down(touch: Touch) {
    this.erasing = this.isErasing(touch);
    this.points = [touch.point];
    this.sketch = { guides: [{ kind: "path", points: this.points }] };
  }

  override drag({ point }: Touch) {
    if (this.points.length) this.points.push(point);
  }

  override up() {
    this.finish();
  }
}

export class Polygon extends Enclosure {
  private held?: number;

  down(touch: Touch) {
    const { points } = this;
    const near = points.findIndex((point) => distance(point, touch.point) < REACH * touch.unit);
    if (!points.length) this.erasing = this.isErasing(touch);
    if (near === 0 && points.length > 2) return void this.finish();
    // A press on a corner picks it up; anywhere else it adds one.
    this.held = near >= 0 ? near : points.push(touch.point) - 1;
    this.hover();
  }

  override drag({ point }: Touch) {
    if (this.held !== undefined && this.held < this.points.length) this.points[this.held] = point;
  }

  override up() {
    this.held = undefined;
  }

  override hover(touch?: Touch) {
    const { points } = this;
    if (!points.length) return void this.cancel();
    const next = touch ? [...points.slice(-1), touch.point] : points;
    this.sketch = {
      guides: [
        { kind: "path", points: next },
        { kind: "path", points, dotted: true },
      ],
    };
  }

  override doubleClick() {
    this.finish();
  }

  override stepBack() {
    const removed = this.points.pop();
    this.hover();
    return !!removed;
  }

  override interrupt() {
    if (this.held === this.points.length - 1) this.stepBack();
    this.held = undefined;
  }
}
