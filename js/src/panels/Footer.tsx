import { useComputed } from "@preact/signals";
import { boxOf, holds } from "../masks/box";
import { titleOf, wholesOf } from "../scene/scene";
import { TOOLS } from "../tools";
import type { Props } from "./controls";

export function Footer({ workspace }: Props) {
  const { settings, outline, visit } = workspace;
  const tool = settings.tool.value;
  const region = outline.active.value;
  const path =
    region && [region, ...wholesOf(workspace.scene, region.id)].reverse().map(titleOf).join(" › ");
  const verb = settings.erasing.value && tool !== "fill" ? "Erasing" : "Painting";
  if (workspace.session.isBlocked)
    return <div class="st-bar st-footer">This image cannot be edited</div>;
  return (
    <div class="st-bar st-footer">
      <b aria-live="polite">{tool === "select" ? path : `${verb} ${path ?? "a new object"}`}</b>
      <span class="st-hint">{visit.media.missing.value.segments ?? TOOLS[tool].hint}</span>
      <span class="st-away">Click the editor to use its keys</span>
      <Position key={visit.number} workspace={workspace} />
    </div>
  );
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
