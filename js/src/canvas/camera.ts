import { type Box, boxOf, centerOf, clamp, overlap, type Point, type Size } from "../masks/box";

const MOST_DEVICE_PIXELS = 128;

/** Maps image pixels to the canvas's device pixels: `canvas = image * scale + (x, y)`. */
export class Camera {
  constructor(
    readonly image: Size,
    readonly canvas: Size,
    readonly scale: number,
    readonly x: number,
    readonly y: number,
  ) {}

  /** The camera that shows a box whole, taking up `share` of the canvas. */
  static framing(image: Size, canvas: Size, box = boxOf(image), share = 0.98): Camera {
    const fitting = Math.min(
      canvas.width / (box.right - box.left),
      canvas.height / (box.bottom - box.top),
    );
    const scale = Math.min(fitting * share, MOST_DEVICE_PIXELS);
    const center = centerOf(box);
    const x = Math.round(canvas.width / 2 - center.x * scale);
    return new Camera(image, canvas, scale, x, Math.round(canvas.height / 2 - center.y * scale));
  }

  toImage({ x, y }: Point): Point {
    return { x: (x - this.x) / this.scale, y: (y - this.y) / this.scale };
  }

  toCanvas({ x, y }: Point): Point {
    return { x: x * this.scale + this.x, y: y * this.scale + this.y };
  }

  /** The canvas pixels whose centres lie in a box of the image. */
  project(box: Box): Box {
    return {
      top: Math.ceil(box.top * this.scale + this.y - 0.5),
      left: Math.ceil(box.left * this.scale + this.x - 0.5),
      bottom: Math.ceil(box.bottom * this.scale + this.y - 0.5),
      right: Math.ceil(box.right * this.scale + this.x - 0.5),
    };
  }

  /** The image pixels in view. */
  get visible(): Box {
    const from = this.toImage({ x: 0, y: 0 });
    const to = this.toImage({ x: this.canvas.width, y: this.canvas.height });
    return overlap(boxOf(this.image), {
      top: Math.floor(from.y),
      left: Math.floor(from.x),
      bottom: Math.ceil(to.y),
      right: Math.ceil(to.x),
    });
  }

  /** Zoom by `factor` about the canvas point `from`, and carry that point to `to`. */
  moved(from: Point, to: Point, factor = 1): Camera {
    const { image, canvas } = this;
    const least = Camera.framing(image, canvas).scale / 2;
    const scale = clamp(this.scale * factor, least, MOST_DEVICE_PIXELS);
    const held = this.toImage(from);
    // The image always reaches the middle of the canvas, so it cannot be lost.
    const middle = centerOf(boxOf(canvas));
    const x = clamp(to.x - held.x * scale, middle.x - image.width * scale, middle.x);
    const y = clamp(to.y - held.y * scale, middle.y - image.height * scale, middle.y);
    return new Camera(image, canvas, scale, x, y);
  }

  /** The same view on a canvas of another size or density. */
  resized(canvas: Size, densityRatio: number): Camera {
    const scale = this.scale * densityRatio;
    const center = this.toImage(centerOf(boxOf(this.canvas)));
    const [x, y] = [canvas.width / 2 - center.x * scale, canvas.height / 2 - center.y * scale];
    return new Camera(this.image, canvas, scale, x, y);
  }
}
