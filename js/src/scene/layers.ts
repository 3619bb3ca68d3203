import type { Mask } from "../masks/mask";
import type { Outline } from "./outline";
import { partsOf, type Region, ROOT, type Scene } from "./scene";

/** One layer as the user sees it. */
export interface VisibleLayer {
  mask: Mask;
  /** The region that it shows as, once collapsed rows have swallowed their parts. */
  shown: Region;
  /** Its place from far to near, from 1. Layers in a row that show as one region share it. */
  depth: number;
}

/** The layers that are not hidden, far to near. */
export function visibleLayers(scene: Scene, outline: Outline): VisibleLayer[] {
  const collapsed = outline.collapsed.value;
  const hidden = outline.hidden.value;
  const hiddenClasses = outline.hiddenClasses.value;
  const swallowers = new Map<number, Region | undefined>();
  const walk = (id: number, real?: Region, swallower?: Region) => {
    for (const region of partsOf(scene, id)) {
      if (hidden.has(region.id) || outline.isUnsure(region)) continue;
      const nearestReal = region.virtual ? real : region;
      const into = swallower ?? (collapsed.has(region.id) ? nearestReal : undefined);
      swallowers.set(region.id, into);
      if (region.children.length) walk(region.id, nearestReal, into);
    }
  };
  walk(ROOT);

  const layers: VisibleLayer[] = [];
  for (const [id, shownAs] of scene.layers) {
    const mask = scene.regions.get(id)?.mask;
    const shown = swallowers.get(id) ?? scene.regions.get(shownAs);
    if (!mask || !shown || !swallowers.has(id) || hiddenClasses.has(shown.name)) continue;
    const last = layers.at(-1);
    const depth = last?.shown === shown ? last.depth : (last?.depth ?? 0) + 1;
    layers.push({ mask, shown, depth });
  }
  return layers;
}

/** Every layer, whatever is hidden or collapsed. */
export const labelledLayers = ({ layers, regions }: Scene): VisibleLayer[] =>
  layers.flatMap(([id, shownAs], index) => {
    const [region, shown] = [regions.get(id), regions.get(shownAs)];
    return region && shown ? { mask: region.mask, shown, depth: index + 1 } : [];
  });

export const depthOf = (layers: VisibleLayer[]) => layers.at(-1)?.depth ?? 0;

export function peeled(layers: VisibleLayer[], peel: number): VisibleLayer[] {
  const nearest = depthOf(layers) - peel;
  return peel ? layers.filter((layer) => layer.depth <= nearest) : layers;
}
