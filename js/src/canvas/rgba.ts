export type Rgb = [number, number, number];
export type Rgba = [number, number, number, number];

export const WHITE: Rgb = [255, 255, 255];
export const BLACK: Rgb = [0, 0, 0];

export function rgb(color: string): Rgb {
  const value = Number.parseInt(color.slice(1), 16);
  return [value >> 16, (value >> 8) & 255, value & 255];
}

/** One colour with another laid over it. */
export function over(under: Rgba, upper: Rgb, alpha: number): Rgba {
  const total = alpha + under[3] * (1 - alpha);
  const share = total ? alpha / total : 0;
  const mixed = (i: number) => under[i] + (upper[i] - under[i]) * share;
  return [mixed(0), mixed(1), mixed(2), total];
}

export const withAlpha = (color: Rgb, alpha: number): Rgba => [color[0], color[1], color[2], alpha];

/** As a pixel of ImageData. */
export const pack = (color: Rgba) =>
  (Math.round(color[3] * 255) << 24) |
  (Math.round(color[2]) << 16) |
  (Math.round(color[1]) << 8) |
  Math.round(color[0]);

/** The two sides of the line round a selection or a preview. It shows on any photo. */
export const MARKED = { inner: pack(withAlpha(WHITE, 1)), outer: pack(withAlpha(BLACK, 0.7)) };
