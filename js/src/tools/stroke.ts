import { computed } from "@preact/signals";
import type { Class } from "../classes/classes";
import type { Gesture } from "../kernel/protocol";
import { centerOf, isEmpty, overlap } from "../masks/box";
import { Mask } from "../masks/mask";
import { depthOf } from "../scene/layers";
import { foresee } from "../scene/pending";
import {
  isWithin,
  partsOf,
  type Region,
  ROOT,
  type Scene,
  titleOf,
  wholesOf,
} from "../scene/scene";
import type { Workspace } from "../workspace";
import { type Aim, aimOf, latestOf, regionFor, wholeFor } from "./aim";

/** A stroke is said to have landed behind something once this share of it is out of sight. */
const NOTICEABLY_HIDDEN = 0.1;

const partMasks = new WeakMap<Scene, Map<number, Mask>>();

/** Proposals are left out: what is done to their whole must not accept them unseen. */
export const realPartsOf = (scene: Scene, { id }: Region) =>
  partsOf(scene, id).filter(({ proposed }) => !proposed);

/** The pixels that a region cannot lose, because its parts have them. */
export function underParts(scene: Scene, region: Region): Mask {
  const known = partMasks.get(scene) ?? new Map<number, Mask>();
  const parts = () => realPartsOf(scene, region).map((part) => part.mask);
  const mask = known.get(region.id) ?? Mask.union(parts(), region.mask.height);
  partMasks.set(scene, known.set(region.id, mask));
  return mask;
}

/** The share of a shape that a gesture may paint or erase. */
export function clipped(
  workspace: Workspace,
  shape: Mask,
  erasing: boolean,
  aim = aimOf(workspace),
) {
  const region = regionFor(workspace, aim, erasing);
  if (erasing)
    return region
      ? shape.and(region.mask).minus(underParts(workspace.scene, region))
      : Mask.empty(shape.height);
  const whole = workspace.confinementOf(region);
  return whole ? shape.and(whole.mask) : shape;
}

/** Pixels on their way into or out of a region, or into a new one. */
export class Stroke {
  private mask: Mask;
  /** What was drawn and may not be painted or erased. */
  private refused: Mask;
  private readonly gesture: Gesture;
  /** The scene with this stroke still blank, so that layers are not worked out on every move. */
  readonly scene = computed(() => {
    const { scene, visit } = this.workspace;
    return foresee(scene, [{ ...this.gesture, mask: Mask.empty(visit.height) }]);
  });
  private readonly touched = computed(() => {
    const { regions = [], id, fit } = this.gesture;
    const scene = this.scene.value;
    const grown = fit === "grow" ? regions.flatMap((each) => wholesOf(scene, each)) : [];
    const own = [...regions, id].flatMap((each) => scene.regions.get(each ?? Number.NaN) ?? []);
    return [...own, ...grown].map(({ mask }) => mask);
  });

  private constructor(
    private readonly workspace: Workspace,
    private readonly aim: Aim,
    private readonly erasing: boolean,
  ) {
    const { visit, nextColor: color, fitting } = workspace;
    const region = regionFor(workspace, aim, erasing);
    this.mask = this.refused = Mask.empty(visit.height);
    if (!region) this.gesture = { action: "add", id: visit.newId(), name: aim.drawn?.name, color };
    else if (erasing) this.gesture = { action: "erase", regions: [region.id] };
    else this.gesture = { action: "paint", regions: [region.id], fit: fitting.fit };
  }

  /** Start a stroke, or say why there can be none. */
  static begin(workspace: Workspace, erasing: boolean, aim: Aim): Stroke | undefined {
    if (!mayDraw(workspace, erasing, aim)) return;
    const { outline } = workspace;
    const layers = outline.layers.value;
    const region = regionFor(workspace, aim, erasing);
    // Paint must not vanish under the user's hand because its layer is peeled away or hidden.
    const layer = layers.find(({ shown }) => shown.id === region?.id);
    if (!region || (layer && layer.depth > depthOf(layers) - outline.peel.value))
      outline.peel.value = 0;
    if (aim.drawn && !erasing) outline.setClassesHidden([aim.drawn.name], false);
    return new Stroke(workspace, aim, erasing);
  }

  /** Make a whole edit from one shape. Returns its token. */
  static apply(workspace: Workspace, shape: Mask, erasing: boolean, aim: Aim) {
    const stroke = Stroke.begin(workspace, erasing, aim);
    stroke?.add(shape);
    return stroke?.commit();
  }

  add(shape: Mask) {
    const piece = clipped(this.workspace, shape, this.erasing, this.aim);
    this.mask = this.mask.or(piece);
    this.refused = this.refused.or(shape.minus(piece));
  }

  /** Layers or regions of `scene`, with the stroke so far in their masks. */
  appliedTo<T extends { mask: Mask }>(items: T[]): T[] {
    const touched = this.touched.value;
    const apply = (mask: Mask) => (this.erasing ? mask.minus(this.mask) : mask.or(this.mask));
    return items.map((item) =>
      touched.includes(item.mask) ? { ...item, mask: apply(item.mask) } : item,
    );
  }

  /** Make the edit, or say why it would change nothing. Returns its token. */
  commit(): string | undefined {
    const { workspace, aim, mask } = this;
    const region = workspace.scene.regions.get(this.gesture.regions?.[0] ?? Number.NaN);
    if (mask.isEmpty) return void (region && this.explainNothing(region));
    if (this.erasing) return workspace.edit({ ...this.gesture, mask });
    const gesture = aim.drawn
      ? gestureOfClass(workspace, aim.drawn, mask, wholeFor(workspace, aim.drawn, mask))
      : { ...this.gesture, ...workspace.fitting, mask };
    const id = gesture.id ?? gesture.regions?.[0] ?? ROOT;
    const before = workspace.scene.regions.get(id);
    if (before && refuses(workspace, before, false)) return;
    // While edits wait, the region may not be what it seems, so even a stroke inside it counts.
    const isKnown = before && !gesture.take && !workspace.visit.pending.value.length;
    const token = isKnown && mask.minus(before.mask).isEmpty ? undefined : workspace.edit(gesture);
    if (!region) this.follow(id, !before);
    mentionIfHidden(workspace, id, mask);
    return token;
  }

  /** Select the region that was drawn, unless the user has turned to something else. */
  private follow(id: number, isNew: boolean) {
    const { workspace, aim } = this;
    const { scene, lastMade, session } = workspace;
    const stayed = workspace.isSelection(aim.selected) || workspace.isSelection(lastMade.ids);
    if (!stayed || session.shape.held.value) return;
    const made = scene.regions.get(id);
    const last = isNew && made ? latestOf(workspace, made.name, id) : undefined;
    workspace.lastMade = { ids: [id] };
    if (last && made) {
      const [from, to] = [centerOf(last.mask.box), centerOf(made.mask.box)];
      const offset = { x: to.x - from.x, y: to.y - from.y };
      workspace.lastMade = { ids: [id], offset, run: [last.id] };
    }
    workspace.outline.select([id]);
  }

  private explainNothing(region: Region) {
    const { workspace, refused } = this;
    const whole = workspace.confinementOf(region);
    if (refused.isEmpty) return;
    if (!this.erasing && whole)
      return workspace.say(`That is outside ${titleOf(whole)}. Press G to let strokes grow it.`);
    const part = realPartsOf(workspace.scene, region).find(
      ({ mask }) => !mask.and(refused).isEmpty,
    );
    if (!part) return workspace.say(`${titleOf(region)} has nothing there to erase.`);
    const erase = () => workspace.edit({ ...this.gesture, mask: refused, on: true });
    workspace.say(`That is under ${titleOf(part)}, a part of ${titleOf(region)}, so it stays.`, {
      choices: { "Erase the parts too": erase },
    });
  }
}

/** A new instance inside a whole; or, of a class that is not counted, more of its one region there. */
export function gestureOfClass(
  workspace: Workspace,
  drawn: Class,
  mask: Mask,
  whole?: Region,
): Gesture {
  const { scene, visit, fitting, nextColor: color } = workspace;
  const { name, counted } = drawn;
  const parent = whole?.id ?? ROOT;
  const only = counted ? undefined : partsOf(scene, parent).find((part) => part.name === name);
  return only
    ? { action: "paint", regions: [only.id], mask, ...fitting }
    : { action: "add", id: visit.newId(), name, color, parent, mask, ...fitting };
}

/** Whether a gesture can begin. If it cannot, the user is told why. */
export function mayDraw(workspace: Workspace, erasing: boolean, aim: Aim): boolean {
  const { selected, drawn } = aim;
  const region = regionFor(workspace, aim, erasing);
  const refuse = (why: string) => {
    workspace.say(why);
    return false;
  };
  if (workspace.session.isBlocked) return refuse("This image cannot be edited.");
  if (region) return !refuses(workspace, region, erasing);
  if (erasing) return refuse("Select the one region to erase from.");
  if (drawn) return workspace.classes.allows(drawn.name) || refuse(notListed(drawn.name));
  if (selected.length > 1) return refuse("Select just one region to paint.");
  return !selected.length || refuse("The region that this was drawn for is gone.");
}

export const notListed = (name: string) =>
  `“${name}” is not on this folder’s closed list of classes.`;

function refuses(workspace: Workspace, region: Region, erasing: boolean): boolean {
  const { outline, settings, scene } = workspace;
  const grown = settings.growing.value && !erasing ? wholesOf(scene, region.id) : [];
  const locked = [region, ...grown].find((other) => other.locked);
  const hidden = outline.isHidden(region.id);
  if (locked) workspace.say(`${titleOf(locked)} is locked.`);
  else if (hidden) workspace.say(`${titleOf(region)} is hidden. Show it to paint it.`);
  return !!locked || hidden;
}

function mentionIfHidden(workspace: Workspace, id: number, stroke: Mask) {
  const { scene, outline, classes } = workspace;
  const region = scene.regions.get(id);
  if (!region) return;
  const painted = stroke.and(region.mask);
  const nearer = scene.layers.slice(scene.layers.findIndex(([drawn]) => drawn === id) + 1);
  const covers = nearer
    .flatMap(([drawn]) => scene.regions.get(drawn) ?? [])
    .filter((other) => !isEmpty(overlap(other.mask.box, painted.box)) && !other.proposed)
    .filter((other) => !isWithin(scene, other.id, id) && !isWithin(scene, id, other.id))
    .filter((other) => !outline.isHidden(other.id))
    .map((other) => ({ other, hidden: other.mask.and(painted) }))
    .sort((a, b) => b.hidden.area - a.hidden.area);
  const hidden = Mask.union(
    covers.map((cover) => cover.hidden),
    stroke.height,
  );
  if (hidden.area <= NOTICEABLY_HIDDEN * painted.area) return;
  const cover = covers[0].other;
  const take = () => workspace.edit({ action: "paint", regions: [id], mask: painted, take: true });
  const always = () => {
    classes.setEveryPixel(true);
    take();
  };
  const canTake = cover.parent === region.parent && !cover.locked && !classes.everyPixel.value;
  const share = hidden.area < painted.area ? "Some of that" : "That";
  workspace.say(`${share} is behind ${titleOf(cover)}${cover.locked ? ", which is locked" : ""}.`, {
    choices: canTake ? { "Take its pixels": take, "Always take them": always } : undefined,
  });
}
