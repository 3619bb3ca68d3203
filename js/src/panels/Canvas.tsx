import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { followPointer } from "../canvas/pointer";
import { refineSegments } from "../canvas/refinement";
import { type Layers, Stage } from "../canvas/stage";
import { followDrawing, followNames } from "../commands/proposals";
import { titleOf } from "../scene/scene";
import { followTurns } from "../tools";
import type { Offer } from "../workspace";
import { Choice, Cross, type Props } from "./controls";
import { Legend } from "./Legend";

const NOTICE_MS = 6000;

export function Canvas({ workspace }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [photo, overlay, guides, cursor] = (frame.current?.children ?? []) as unknown[];
    const layers = { frame: frame.current, photo, overlay, guides, cursor } as Layers;
    const stage = new Stage(layers, workspace);
    const stops = [
      followTurns(workspace),
      followPointer(layers, stage, workspace),
      refineSegments(workspace),
      followNames(workspace),
      followDrawing(workspace),
    ];
    return () => {
      for (const stop of stops) stop();
      stage.dispose();
    };
  }, [workspace]);

  const { settings, visit } = workspace;
  const { preview, segments, missing } = visit.media;
  const linking = workspace.linking.value !== undefined;
  return (
    <div class="st-stage">
      <div
        ref={frame}
        class="st-canvas"
        role="application"
        aria-label={`Canvas, showing ${visit.image}`}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the canvas takes the editor's keys
        tabIndex={0}
        data-tool={settings.panning.value ? "pan" : linking ? "select" : settings.tool.value}
        data-grab={workspace.canGrab.value || undefined}
        data-revision={visit.confirmed.value.revision}
        data-picture={preview.value ? visit.image : undefined}
        data-segments={
          segments.value
            ? workspace.segmentsAt() === segments.value
              ? "whole"
              : "finer"
            : undefined
        }
      >
        <canvas />
        <canvas class="st-overlay" />
        <svg aria-hidden="true" />
        <div class="st-cursor" hidden />
      </div>
      {missing.value.picture && <p class="st-missing">{missing.value.picture}</p>}
      <Legend workspace={workspace} />
      <Notice workspace={workspace} />
    </div>
  );
}

function Notice({ workspace }: Props) {
  const { notice } = workspace.session;
  const shown: Offer | undefined = notice.value;
  const dismiss = () => {
    notice.value = undefined;
  };
  useEffect(() => {
    // A refusal stays until the next edit, since it may answer one made long ago.
    if (!shown || shown.error) return;
    const timer = setTimeout(dismiss, shown.choices ? 2 * NOTICE_MS : NOTICE_MS);
    return () => clearTimeout(timer);
  }, [shown]);

  const source = workspace.scene.regions.get(workspace.linking.value ?? Number.NaN);
  const text = source ? `Pick the region to draw ${titleOf(source)} in front of.` : shown?.text;
  if (!text) return null;
  const elsewhere = !source && shown?.image && shown.image !== workspace.visit.image;
  const misfit = source ? undefined : shown?.misfit;
  return (
    <div class="st-notice" role="alert">
      <span>{elsewhere ? `${shown?.image}: ${text}` : text}</span>
      {misfit && (
        <>
          <Choice label="Grow the parent" act={() => workspace.edit({ ...misfit, fit: "grow" })} />
          <Choice label="Clip the child" act={() => workspace.edit({ ...misfit, fit: "clip" })} />
        </>
      )}
      {Object.entries((!source && !elsewhere && shown?.choices) || {}).map(([label, act]) => (
        <Choice key={label} label={label} act={act} />
      ))}
      {!source && <Cross label="Dismiss" act={dismiss} />}
    </div>
  );
}
