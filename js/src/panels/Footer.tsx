import { useComputed } from "@preact/signals";
import { boxOf, holds } from "../masks/box";
import { type Region, titleOf, wholesOf } from "../scene/scene";
import { TOOLS } from "../tools";
import { aimOf, regionFor } from "../tools/aim";
import type { Workspace } from "../workspace";
import type { Props } from "./controls";
import { NameBox } from "./NameBox";

export function Footer({ workspace }: Props) {
  const { settings, visit, classes } = workspace;
  const { hint, classHint } = TOOLS[settings.tool.value];
  const advice = (classes.current.value && classHint) || hint;
  const snaps = settings.tool.value === "snap" || settings.tool.value === "fill";
  if (workspace.session.isBlocked)
    return <div class="st-bar st-footer">This image cannot be edited</div>;
  return (
    <>
      <div class="st-bar st-footer">
        <b aria-live="polite">{describeWork(workspace)}</b>
        <span class="st-hint" title={advice}>
          {(snaps && visit.media.missing.value.segments) || advice}
        </span>
        <span class="st-away">Click the editor to use its keys</span>
        <Position key={visit.number} workspace={workspace} />
      </div>
      <NameBox workspace={workspace} />
    </>
  );
}

/** What the next gesture, or the shape in hand, will do. */
function describeWork(workspace: Workspace): string {
  const { settings, session, scene, outline, reversed } = workspace;
  const { doing, excludes } = TOOLS[settings.tool.value];
  const pathOf = (region: Region) =>
    [region, ...wholesOf(scene, region.id)].reverse().map(titleOf).join(" › ");
  const selected = outline.selected.value;
  const many = `${selected.length.toLocaleString()} regions`;
  if (doing)
    return selected.length ? `${doing} ${selected.length > 1 ? many : pathOf(selected[0])}` : "";
  const shape = session.shape.held.value;
  const erasing = shape?.isErasing ?? (!excludes && settings.erasing.value !== reversed.value);
  const aim = shape?.aim ?? aimOf(workspace);
  const region = regionFor(workspace, aim, erasing);
  if (region) return `${erasing ? "Erasing" : "Painting"} ${pathOf(region)}`;
  if (erasing) return "Select one region to erase from";
  if (aim.drawn) return `Painting ${aim.drawn.counted ? "a new " : ""}${aim.drawn.name}`;
  return selected.length ? `Selected ${many}` : "Painting a new object";
}

function Position({ workspace }: Props) {
  // A signal as a child updates its text alone, with no render on each pointer event.
  const text = useComputed(() => {
    const point = workspace.pointer.value;
    const { visit } = workspace;
    const zoom = Math.round((100 * (workspace.camera.value?.scale ?? 1)) / devicePixelRatio);
    const place =
      point && holds(boxOf(visit), point)
        ? `${Math.floor(point.x)}, ${Math.floor(point.y)}`
        : `${visit.width} × ${visit.height}`;
    return `${place} · ${zoom}%`;
  });
  return <span class="st-position st-number">{text}</span>;
}
