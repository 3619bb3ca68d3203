import { GAP_COLOR, HEAT } from "../canvas/views";
import { unlabelledMask } from "../scene/unlabelled";
import type { Props } from "./controls";

/** In a corner of the canvas: what its colours mean, and which plane of a stack it shows. */
export function Legend({ workspace }: Props) {
  const view = workspace.settings.view.value;
  const plane = workspace.visit.media.display.value?.plane;
  return (
    <div class="st-legends">
      {plane && <div>{plane}</div>}
      {view === "depth" && (
        <div>
          far <span style={{ background: `linear-gradient(90deg, ${HEAT.join()})` }} /> near
        </div>
      )}
      {view === "unlabelled" && <Gaps workspace={workspace} />}
    </div>
  );
}

function Gaps({ workspace: { scene, visit } }: Props) {
  const { area } = unlabelledMask(scene, visit);
  const share = area / (visit.width * visit.height);
  const percent = share.toLocaleString(undefined, { style: "percent", maximumFractionDigits: 1 });
  return (
    <div role="status">
      {area > 0 && <span style={{ background: GAP_COLOR, width: "8px" }} />}
      {area ? `${area.toLocaleString()} px unlabelled` : "Every pixel is labelled"}
      {share >= 0.001 && ` (${percent})`}
    </div>
  );
}
