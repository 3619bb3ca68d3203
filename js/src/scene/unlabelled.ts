import type { Size } from "../masks/box";
import { Mask } from "../masks/mask";
import { partsOf, ROOT, type Scene } from "./scene";

const known = new WeakMap<Scene, Mask>();

/** The pixels that are in no region. Hidden regions cover theirs, and proposals do not. */
export function unlabelledMask(scene: Scene, { width, height }: Size): Mask {
  let gaps = known.get(scene);
  if (!gaps) {
    const masks = partsOf(scene, ROOT).flatMap(({ mask, proposed }) => (proposed ? [] : mask));
    gaps = new Mask(Int32Array.of(0, width * height), height).minus(Mask.union(masks, height));
    known.set(scene, gaps);
  }
  return gaps;
}
