import type { Guide } from "../canvas/guides";
import { areaOf, cornersOfBox, distance, type Point } from "../masks/box";
import { contoursOf, cornersOf, nearestOn } from "../masks/contours";
import type { Mask } from "../masks/mask";
import { filled } from "../masks/shapes";
import { rounded } from "./arranging";
import { reshapeSelected } from "./reshaping";
import { REACH, Tool, type Touch } from "./tool";

/** In CSS pixels: how far the line through the corners may stray from the outline. */
const TOLERANCE = 2.5;

/** A corner, and the exact outline from it to the next, which lasts until either of them moves. */
interface Corner {
  point: Point;
  trail: Point[];
}

interface Grip {
  ring: number;
  index: number;
  /** Whether it is on the side after that corner. */
  onSide: boolean;
}

/** Drags the corners of the selected region's outline. */
export class Corners extends Tool {
  private traced?: { mask: Mask; unit: number; rings: Corner[][] };
  private press?: { grip: Grip; start: Point; rings?: Corner[][] };

  down(touch: Touch) {
    const { workspace } = this;
    const grip = this.gripAt(touch);
    this.press = undefined;
    if (!grip) return workspace.pick(workspace.regionAt(touch.point)?.id);
    if (!touch.reversed || grip.onSide) this.press = { grip, start: touch.point };
    else this.commit(this.replaced(grip, []));
  }

  override drag({ point, shift }: Touch) {
    const { press, traced } = this;
    if (!press || !traced) return;
    const { grip } = press;
    const corner = traced.rings[grip.ring][grip.index].point;
    const by = { x: point.x - press.start.x, y: point.y - press.start.y };
    const moved = rounded({ x: corner.x + by.x, y: corner.y + by.y });
    const isBox = traced.mask.area === areaOf(traced.mask.box) && traced.rings[0].length === 4;
    if (isBox && !shift) press.rings = [resized(traced.rings[0], grip, moved)];
    else press.rings = this.replaced(grip, grip.onSide ? [corner, rounded(point)] : [moved]);
    this.show(press.rings);
  }

  override up() {
    if (this.press?.rings) this.commit(this.press.rings);
    this.hover();
  }

  override hover(touch?: Touch) {
    this.show(this.rings());
    this.workspace.canGrab.value = !!touch && !!this.gripAt(touch);
  }

  override dispose() {
    this.workspace.canGrab.value = false;
  }

  private rings(): Corner[][] {
    const { outline, unit } = this.workspace;
    const mask = outline.active.value?.mask;
    const { traced } = this;
    if (!mask) return [];
    // Zooming well in or out gives more or fewer corners.
    const serves = traced && Math.abs(Math.log2(unit / traced.unit)) < 1;
    if (serves && (traced.mask === mask || traced.mask.equals(mask))) return traced.rings;
    const rings = contoursOf(mask).map((contour) => ringOf(contour, Math.max(TOLERANCE * unit, 1)));
    this.traced = { mask, unit, rings };
    return rings;
  }

  private gripAt({ point, unit }: Touch): Grip | undefined {
    let best: { grip?: Grip; away: number } = { away: 2 * REACH * unit };
    this.rings().forEach((corners, ring) => {
      corners.forEach(({ point: corner }, index) => {
        const next = corners[(index + 1) % corners.length].point;
        const toCorner = distance(corner, point);
        // Any corner within reach is preferred to any side.
        const toSide = REACH * unit + distance(nearestOn(corner, next, point), point);
        const onSide = toCorner >= REACH * unit;
        const away = onSide ? toSide : toCorner;
        if (away < best.away) best = { grip: { ring, index, onSide }, away };
      });
    });
    return best.grip;
  }

  /** The rings with one corner replaced by these points, joined to its neighbours by straight sides. */
  private replaced({ ring, index, onSide }: Grip, points: Point[]): Corner[][] {
    const rings = this.rings();
    const before = rings[ring].at(index - 1);
    const corners = rings[ring]
      .map((corner) => (corner === before && !onSide ? { ...corner, trail: [] } : corner))
      .toSpliced(index, 1, ...points.map((point) => ({ point, trail: [] })));
    return rings.with(ring, corners);
  }

  private commit(rings: Corner[][]) {
    const { workspace } = this;
    const contours = rings.map((ring) => ring.flatMap(({ point, trail }) => [point, ...trail]));
    const mask = filled(contours, workspace.visit);
    if (this.traced?.mask.equals(mask)) return;
    this.traced = { mask, unit: workspace.unit, rings };
    reshapeSelected(workspace, "reshape", () => mask);
  }

  private show(rings: Corner[][]) {
    const guides = rings
      .filter((ring) => ring.length > 2)
      .map(
        (ring): Guide => ({
          kind: "path",
          points: [...ring, ring[0]].map(({ point }) => point),
          dotted: true,
        }),
      );
    this.sketch = { guides };
  }
}

function ringOf(contour: Point[], tolerance: number): Corner[] {
  const places = cornersOf(contour, tolerance);
  const twice = [...contour, ...contour];
  return places.map((place, index) => ({
    point: contour[place],
    trail: twice.slice(place + 1, places[index + 1] ?? places[0] + contour.length),
  }));
}

/** A rectangle stays one: a corner takes its two sides along, and a side moves straight. */
function resized(ring: Corner[], { index, onSide }: Grip, to: Point): Corner[] {
  const from = ring[index].point;
  const next = ring[(index + 1) % ring.length].point;
  const xs = ring.map(({ point: { x } }) => (x === from.x && (!onSide || next.x === x) ? to.x : x));
  const ys = ring.map(({ point: { y } }) => (y === from.y && (!onSide || next.y === y) ? to.y : y));
  const [left, right] = [Math.min(...xs), Math.max(...xs)];
  const [top, bottom] = [Math.min(...ys), Math.max(...ys)];
  return cornersOfBox({ top, left, bottom, right }).map((point) => ({ point, trail: [] }));
}
