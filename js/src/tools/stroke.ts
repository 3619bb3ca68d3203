import { computed } from "@preact/signals";
import type { Gesture } from "../kernel/protocol";
import { Mask } from "../masks/mask";
import { depthOf } from "../scene/coats";
import { foresee } from "../scene/pending";
import { partsOf, type Scene, titleOf, wholesOf } from "../scene/scene";
import type { Workspace } from "../workspace";

const requiredMasks = new WeakMap<Scene, Map<number, Mask>>();

/** The share of a shape that a stroke on the selected region may paint or erase. */
export function clipped(workspace: Workspace, shape: Mask, erasing: boolean): Mask {
  const { scene, confinement } = workspace;
  if (!erasing) return confinement ? shape.and(confinement.mask) : shape;
  const region = workspace.outline.active.value;
  if (!region) return Mask.empty(shape.height);
  const known = requiredMasks.get(scene) ?? new Map<number, Mask>();
  const parts = () => partsOf(scene, region.id).map((part) => part.mask);
  const required = known.get(region.id) ?? Mask.union(parts(), shape.height);
  requiredMasks.set(scene, known.set(region.id, required));
  return shape.and(region.mask).minus(required);
}

/** Pixels on their way into or out of the selected region. With none selected, they make one. */
export class Stroke {
  private mask: Mask;
  private wasClipped = false;
  /** The scene with this stroke still blank, so that layers are not worked out on every move. */
  readonly scene = computed(() => {
    const { scene, visit } = this.workspace;
    const blank = Mask.empty(visit.height);
    return foresee(scene, [{ gesture: this.gesture, mask: blank, id: visit.nextLocalId }]);
  });
  private readonly touched = computed(() =>
    [...this.scene.value.regions.values()]
      .filter(({ id, mask }) => mask !== this.workspace.scene.regions.get(id)?.mask)
      .map(({ mask }) => mask),
  );

  private constructor(
    private readonly workspace: Workspace,
    private readonly gesture: Gesture,
  ) {
    this.mask = Mask.empty(workspace.visit.height);
  }

  /** Start a stroke, or say why there can be none. */
  static begin(workspace: Workspace, erasing: boolean): Stroke | undefined {
    const obstacle = obstacleTo(workspace, erasing);
    if (obstacle) return void workspace.say(obstacle);
    const { outline, settings } = workspace;
    const region = outline.active.value;
    // Paint must not vanish under the user's hand because its layer is peeled away.
    const nearest = depthOf(workspace.coats.value);
    const coat = workspace.coats.value.find(({ shown }) => shown.id === region?.id);
    if (!region || (coat && coat.depth > nearest - outline.peel.value)) outline.peel.value = 0;
    if (!region) return new Stroke(workspace, { action: "add", color: workspace.nextColor });
    const fit = settings.growing.value ? "grow" : "clip";
    return new Stroke(workspace, {
      action: erasing ? "erase" : "paint",
      regions: [region.id],
      fit,
    });
  }

  /** Make a whole edit from one shape. */
  static apply(workspace: Workspace, shape: Mask, erasing: boolean) {
    const stroke = Stroke.begin(workspace, erasing);
    stroke?.add(shape);
    stroke?.commit();
  }

  add(shape: Mask) {
    const piece = clipped(this.workspace, shape, this.gesture.action === "erase");
    this.wasClipped ||= piece.isEmpty && !shape.isEmpty;
    this.mask = this.mask.or(piece);
  }

  /** Layers or regions of `scene`, with the stroke so far in their masks. */
  appliedTo<T extends { mask: Mask }>(items: T[]): T[] {
    const touched = this.touched.value;
    const apply = (mask: Mask) =>
      this.gesture.action === "erase" ? mask.minus(this.mask) : mask.or(this.mask);
    return items.map((item) =>
      touched.includes(item.mask) ? { ...item, mask: apply(item.mask) } : item,
    );
  }

  /** Make the edit when the selection may have moved on. The kernel does the clipping. */
  commitLate(mask: Mask) {
    if (!mask.isEmpty) this.workspace.visit.submit(this.gesture, mask);
  }

  commit() {
    const { workspace, gesture, mask } = this;
    const region = workspace.scene.regions.get(gesture.regions?.[0] ?? Number.NaN);
    // While edits wait, the region may not be what it seems, so even a stroke inside it counts.
    const isKnown = region && !workspace.visit.pending.value.length;
    const news = gesture.action === "paint" && isKnown ? mask.minus(region.mask) : mask;
    const whole = workspace.confinement;
    if (!news.isEmpty) workspace.edit(gesture, mask);
    else if (mask.isEmpty && this.wasClipped && gesture.action === "paint" && whole)
      workspace.say(`That is outside ${titleOf(whole)}. Press G to let strokes grow it.`);
  }
}

function obstacleTo(workspace: Workspace, erasing: boolean): string | undefined {
  const { outline, session, settings, scene } = workspace;
  const region = outline.active.value;
  if (session.isBlocked) return "This image cannot be edited.";
  if (outline.selected.value.length > 1) return "Select just one region to paint.";
  if (!region) return erasing ? "Select the region to erase from." : undefined;
  const grown = settings.growing.value && !erasing ? wholesOf(scene, region.id) : [];
  const locked = [region, ...grown].find((other) => other.locked);
  if (locked) return `${titleOf(locked)} is locked.`;
  if (outline.isHidden(region.id)) return `${titleOf(region)} is hidden. Show it to paint it.`;
}
