/** Brightness and contrast on the page, for as long as the kernel's picture lags behind them. */

import { clamp } from "../masks/box";

/** Each from -1 to 1, as in `images/display.py`. */
export interface Tone {
  brightness: number;
  contrast: number;
}

const LEVELS = 64;
const SVG = "http://www.w3.org/2000/svg";
let count = 0;

/** What each level of a picture that was made with the tone `held` would be with `wanted`. */
export function toneCurve(held: Tone, wanted: Tone): number[] {
  return Array.from({ length: LEVELS + 1 }, (_, level) => {
    const flat = clamp((level / LEVELS - 0.5) / 4 ** held.contrast + 0.5, 0, 1);
    const lit = flat ** (4 ** (held.brightness - wanted.brightness));
    return clamp((lit - 0.5) * 4 ** wanted.contrast + 0.5, 0, 1);
  });
}

export class ToneFilter {
  readonly element = document.createElementNS(SVG, "svg");
  private readonly id = `st-tone-${Date.now()}-${count++}`;

  constructor() {
    this.element.ariaHidden = "true";
  }

  /** The CSS filter that turns one tone into the other. */
  between(held?: Tone, wanted?: Tone): string {
    if (!held || !wanted) return "";
    if (held.brightness === wanted.brightness && held.contrast === wanted.contrast) return "";
    const table = toneCurve(held, wanted).join(" ");
    const functions = [..."RGB"].map((c) => `<feFunc${c} type="table" tableValues="${table}"/>`);
    this.element.innerHTML = `<filter id="${this.id}" color-interpolation-filters="sRGB">
      <feComponentTransfer>${functions.join("")}</feComponentTransfer></filter>`;
    return `url(#${this.id})`;
  }
}
