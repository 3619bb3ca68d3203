/** A rectangle of pixels; `bottom` and `right` are excluded. */
export interface Box {
  top: number;
  left: number;
  bottom: number;
  right: number;
}

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Sides = [top: number, left: number, bottom: number, right: number];

export const NOWHERE: Box = { top: 0, left: 0, bottom: 0, right: 0 };

export const boxFrom = ([top, left, bottom, right]: Sides): Box => ({ top, left, bottom, right });

export const sidesOf = (box: Box): Sides => [box.top, box.left, box.bottom, box.right];

export const boxOf = (size: Size): Box => boxFrom([0, 0, size.height, size.width]);

export const isEmpty = (box: Box) => box.top >= box.bottom || box.left >= box.right;

export const areaOf = (box: Box) =>
  isEmpty(box) ? 0 : (box.bottom - box.top) * (box.right - box.left);

export const centerOf = (box: Box): Point => ({
  x: (box.left + box.right) / 2,
  y: (box.top + box.bottom) / 2,
});

export const holds = (box: Box, { x, y }: Point) =>
  x >= box.left && x < box.right && y >= box.top && y < box.bottom;

export const overlap = (a: Box, b: Box): Box => ({
  top: Math.max(a.top, b.top),
  left: Math.max(a.left, b.left),
  bottom: Math.min(a.bottom, b.bottom),
  right: Math.min(a.right, b.right),
});

export function around(a: Box, b: Box): Box {
  if (isEmpty(a) || isEmpty(b)) return isEmpty(a) ? b : a;
  return {
    top: Math.min(a.top, b.top),
    left: Math.min(a.left, b.left),
    bottom: Math.max(a.bottom, b.bottom),
    right: Math.max(a.right, b.right),
  };
}

export const widen = (box: Box, margin: number): Box => ({
  top: Math.floor(box.top - margin),
  left: Math.floor(box.left - margin),
  bottom: Math.ceil(box.bottom + margin),
  right: Math.ceil(box.right + margin),
});

export const clamp = (value: number, low: number, high: number) =>
  Math.min(Math.max(value, low), high);

export const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

/** The pixels from the one under `a` to the one under `b`. */
export const spanned = (a: Point, b: Point): Box => ({
  top: Math.floor(Math.min(a.y, b.y)),
  left: Math.floor(Math.min(a.x, b.x)),
  bottom: Math.floor(Math.max(a.y, b.y)) + 1,
  right: Math.floor(Math.max(a.x, b.x)) + 1,
});

/** Clockwise from the top left. */
export const cornersOfBox = ({ top, left, bottom, right }: Box): Point[] => [
  { x: left, y: top },
  { x: right, y: top },
  { x: right, y: bottom },
  { x: left, y: bottom },
];
