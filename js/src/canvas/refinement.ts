import { effect, untracked } from "@preact/signals";
import { areaOf, boxOf, isEmpty, overlap, sidesOf, widen } from "../masks/box";
import type { Workspace } from "../workspace";

const SETTLE_MS = 300;
/** A window is worth its own segments once it is this share of the image or less. */
const SMALL_SHARE = 0.3;

/** Ask for finer segments once the view has zoomed in, or a part is being edited. */
export function refineSegments(workspace: Workspace): () => void {
  const { visit, settings, session } = workspace;
  const { media } = visit;
  let asked: unknown[] = [];
  return effect(() => {
    const visible = workspace.camera.value?.visible;
    const snapping = settings.tool.value === "snap" || settings.tool.value === "fill";
    if (!visible || !snapping || !media.segments.value || !media.refinable) return;
    const whole = workspace.confinement;
    const image = boxOf(visit);
    const margin = Math.sqrt(areaOf(visible)) / 10;
    const inView = overlap(widen(visible, margin), image);
    const box = whole ? overlap(inView, widen(whole.mask.box, 4)) : inView;
    if (isEmpty(box) || (!whole && areaOf(visible) > SMALL_SHARE * areaOf(image))) {
      asked = [];
      untracked(() => {
        media.finer.value = undefined;
      });
      return;
    }
    const within = visit.kernelId(whole?.id ?? 0);
    const wanted = [sidesOf(box).join(), within, whole?.mask, media.segments.value];
    if (within < 0 || wanted.every((value, index) => value === asked[index])) return;
    const timer = setTimeout(() => {
      asked = wanted;
      session.connection.send({ type: "refine", image: visit.image, box: sidesOf(box), within });
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  });
}
