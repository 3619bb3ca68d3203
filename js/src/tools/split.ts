import { distance, type Point } from "../masks/box";
import { split } from "./reshaping";
import { SLACK, Tool, type Touch } from "./tool";

/** A line that cuts a region in two. With Shift it is straight. */
export class Split extends Tool {
  private points: Point[] = [];

  down({ point }: Touch) {
    this.points = [point];
  }

  override drag({ point, shift }: Touch) {
    this.points = [...(shift ? this.points.slice(0, 1) : this.points), point];
    this.sketch = { guides: [{ kind: "path", points: this.points }] };
  }

  override up({ unit }: Touch) {
    const { points, workspace } = this;
    this.sketch = {};
    if (points.some((point) => distance(point, points[0]) > SLACK * unit)) split(workspace, points);
    else workspace.pick(workspace.regionAt(points[0])?.id);
  }
}
