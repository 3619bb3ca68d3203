import type { Point } from "../masks/box";
import type { Hierarchy } from "../masks/hierarchy";
import { Mask } from "../masks/mask";
import { between, capsule } from "../masks/shapes";
import { clipped } from "./stroke";
import { Tool, type Touch } from "./tool";

/** A tool that paints as it is dragged. */
abstract class Brush extends Tool {
  private last?: Point;

  protected abstract shape(from: Point, touch: Touch): Mask;

  down(touch: Touch) {
    this.sketch = { stroke: this.beginStroke(touch) };
    // Shift joins this stroke to the end of the last with a straight line.
    this.last = (touch.shift && this.last) || touch.point;
    this.drag(touch);
  }

  override drag(touch: Touch) {
    this.sketch.stroke?.add(this.shape(this.last ?? touch.point, touch));
    this.last = touch.point;
  }

  override up() {
    const { stroke } = this.sketch;
    this.sketch = {};
    stroke?.commit();
  }
}

export class RoundBrush extends Brush {
  protected shape(from: Point, { point, unit }: Touch) {
    const { settings, visit } = this.workspace;
    return capsule(from, point, (settings.brushSize.value * unit) / 2, visit);
  }
}

export class SnappingBrush extends Brush {
  private hierarchy?: Hierarchy;
  private readonly taken = new Set<number>();
  private hovered?: { segment: Mask; erasing: boolean; constraints: unknown[] };

  override down(touch: Touch) {
    this.hierarchy = this.workspace.segmentsAt(touch.point);
    this.hovered = undefined;
    this.taken.clear();
    if (this.hierarchy) super.down(touch);
    else this.workspace.say("The segments are not ready yet. The round brush (B) works now.");
  }

  protected shape(from: Point, { point, unit }: Touch) {
    const { hierarchy, workspace } = this;
    const fresh: Mask[] = [];
    for (const along of between(from, point, 2 * unit)) {
      const node = hierarchy?.segmentAt(along, workspace.settings.pieces.value);
      if (!hierarchy || node === undefined || this.taken.has(node)) continue;
      this.taken.add(node);
      fresh.push(hierarchy.mask(node));
    }
    return Mask.union(fresh, workspace.visit.height);
  }

  override hover(touch?: Touch) {
    const { workspace, hovered } = this;
    const hierarchy = touch && workspace.segmentsAt(touch.point);
    const node = touch && hierarchy?.segmentAt(touch.point, workspace.settings.pieces.value);
    if (!touch || !hierarchy || node === undefined) {
      this.sketch = {};
      this.hovered = undefined;
      return;
    }
    const segment = hierarchy.mask(node);
    const erasing = this.erases(touch);
    const constraints = [workspace.outline.active.value, workspace.confinement, workspace.ink];
    const same = hovered?.segment === segment && hovered.erasing === erasing;
    if (same && constraints.every((region, i) => region === hovered.constraints[i])) return;
    this.hovered = { segment, erasing, constraints };
    this.sketch = { preview: { mask: clipped(workspace, segment, erasing), erasing } };
  }
}
