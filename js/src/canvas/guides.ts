import { type Box, cornersOfBox, type Point } from "../masks/box";
import type { Camera } from "./camera";

/** A line over the picture, in image pixels. Its `kind` is its class in the style sheet. */
export interface Guide {
  kind: "path" | "frame" | "inside" | "outside" | "link";
  points: Point[];
  /** Whether each point gets a handle. */
  dotted?: boolean;
}

/** The sides of a box. */
export function boxGuide(box: Box, kind: Guide["kind"] = "path"): Guide {
  const points = cornersOfBox(box);
  return { kind, points: [...points, points[0]] };
}

const shown = new WeakMap<SVGSVGElement, string>();

export function drawGuides(svg: SVGSVGElement, guides: Guide[], camera: Camera, density: number) {
  if (!guides.length && !svg.firstChild) return;
  // One element for each look: an outline with holes has hundreds of lines.
  const looks = new Map<string, string>();
  const draw = (classes: string, d: string) => looks.set(classes, (looks.get(classes) ?? "") + d);
  for (const { kind, points, dotted } of guides) {
    const onPage = points.map((point) => {
      const { x, y } = camera.toCanvas(point);
      return { x: Math.round((10 * x) / density) / 10, y: Math.round((10 * y) / density) / 10 };
    });
    const spots = onPage.map(({ x, y }) => `${x} ${y}`);
    draw(kind, `M${spots.join("L")}h0${kind === "link" ? arrowhead(onPage) : ""}`);
    if (dotted) draw(`${kind} st-dots`, spots.map((spot) => `M${spot}h0`).join(""));
  }
  const all = [...looks].join();
  if (shown.get(svg) === all) return;
  shown.set(svg, all);
  const paths = [...looks].flatMap(([classes, d]) => [
    path(d, `${classes} st-casing`),
    path(d, classes),
  ]);
  svg.replaceChildren(...paths);
}

function path(d: string, classes: string) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", "path");
  element.setAttribute("d", d);
  element.setAttribute("class", `st-guide-${classes}`);
  return element;
}

function arrowhead([from, to]: Point[]) {
  const angle = Math.atan2(from.y - to.y, from.x - to.x);
  const barb = (turn: number) =>
    `M${to.x} ${to.y}l${10 * Math.cos(angle + turn)} ${10 * Math.sin(angle + turn)}`;
  return barb(0.5) + barb(-0.5);
}
