import { boxGuide } from "../canvas/guides";
import {
  areaOf,
  type Box,
  boxOf,
  distance,
  holds,
  overlap,
  type Point,
  spanned,
} from "../masks/box";
import { Mask } from "../masks/mask";
import { shifted } from "../masks/morphology";
import type { Region } from "../scene/scene";
import { duplicateBy, moveBy, rounded } from "./arranging";
import { SLACK, Tool, type Touch } from "./tool";

/** A frame takes the regions that have this share of their box inside it. */
const FRAMED = 0.75;

/** A click selects. A drag carries the selection if it starts there, and else draws a frame. */
export class Select extends Tool {
  private press?: { start: Touch; carried?: Mask; hasMoved: boolean };

  down(start: Touch) {
    const { workspace } = this;
    const grabs = this.grabs(start);
    const hit = workspace.regionAt(start.point);
    if (start.reversed && hit && !grabs) workspace.outline.select([hit.id]);
    const masks = workspace.outline.selected.value.map(({ mask }) => mask);
    const carries = grabs || (start.reversed && hit);
    const carried = carries ? Mask.union(masks, workspace.visit.height) : undefined;
    this.press = { start, carried, hasMoved: false };
  }

  override drag(touch: Touch) {
    const { press, workspace } = this;
    if (!press) return;
    press.hasMoved ||= distance(touch.point, press.start.point) > SLACK * touch.unit;
    if (!press.hasMoved) return;
    const offset = rounded(offsetOf(press.start, touch));
    this.sketch = press.carried
      ? { preview: { mask: shifted(press.carried, offset, workspace.visit), erasing: false } }
      : { guides: [boxGuide(spanned(press.start.point, touch.point), "frame")] };
  }

  override up(touch: Touch) {
    const { press, workspace } = this;
    this.sketch = {};
    if (!press) return;
    const { start, carried, hasMoved } = press;
    if (!hasMoved) workspace.pick(workspace.regionAt(start.point)?.id, start.shift);
    else if (!carried) this.selectWithin(spanned(start.point, touch.point), start);
    else if (start.reversed || touch.reversed) duplicateBy(workspace, offsetOf(start, touch));
    else moveBy(workspace, rounded(offsetOf(start, touch)));
  }

  override hover(touch?: Touch) {
    this.workspace.canGrab.value = !!touch && this.grabs(touch);
  }

  override dispose() {
    this.hover();
  }

  /** Go one level down: open the region, and select the part under the pointer. */
  override doubleClick({ point, shift }: Touch) {
    const { workspace } = this;
    const region = workspace.regionAt(point);
    if (region) workspace.outline.setCollapsed(region.id, false);
    workspace.pick(workspace.regionAt(point)?.id, shift);
  }

  /** A region that fills most of the view is a backdrop: frames are drawn on it. */
  private grabs({ point, shift }: Touch) {
    const { outline, camera, visit } = this.workspace;
    const view = camera.value?.visible ?? boxOf(visit);
    const isHandle = ({ mask }: Region) =>
      holds(mask.box, point) &&
      mask.has(point) &&
      areaOf(overlap(mask.box, view)) < areaOf(view) / 2;
    return !shift && outline.selected.value.some(isHandle);
  }

  private selectWithin(frame: Box, start: Touch) {
    const { outline, classes, selectedIds } = this.workspace;
    const current = classes.current.value;
    const shown = new Set(outline.unpeeled.value.map((layer) => layer.shown));
    const framed = [...shown].filter(({ name, mask }) => {
      const least = mask.has(start.point) ? 1 : FRAMED;
      const isInside = areaOf(overlap(mask.box, frame)) >= least * areaOf(mask.box);
      return isInside && !mask.isEmpty && (!current || name === current);
    });
    const kept = start.shift ? selectedIds : [];
    outline.select([...new Set([...kept, ...framed.map(({ id }) => id)])]);
  }
}

/** A long drag that is almost level or upright is made exactly so, since rows usually are. */
function offsetOf(start: Touch, { point, unit }: Touch): Point {
  const [x, y] = [point.x - start.point.x, point.y - start.point.y];
  const snapped = (minor: number, major: number) =>
    Math.abs(minor) < Math.min(3 * unit, Math.abs(major) / 10) ? 0 : minor;
  return { x: snapped(x, y), y: snapped(y, x) };
}
