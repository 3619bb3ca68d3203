import { useRef } from "preact/hooks";
import { BRUSH_SIZES, type ToolName } from "../settings";
import { FAMILIES } from "../tools";
import { Button, leaving, type Props, Slider } from "./controls";
import { Toolbar } from "./Toolbar";
import { ViewOptions } from "./ViewOptions";

const familyOf = (tool: ToolName) => FAMILIES.find((family) => family.includes(tool)) ?? [tool];

export function Tools({ workspace }: Props) {
  const tool = workspace.settings.tool.value;
  const lastUsed = useRef(new Map<ToolName[], ToolName>()).current.set(familyOf(tool), tool);
  return (
    <Toolbar class="st-tools" label="Tools" vertical>
      {FAMILIES.map((family) => (
        <Button key={family[0]} workspace={workspace} name={lastUsed.get(family) ?? family[0]} />
      ))}
      <span class="st-divider" />
      <Button workspace={workspace} name="erase" />
      <Button workspace={workspace} name="grow" />
      {workspace.classes.everyPixel.value && <Button workspace={workspace} name="fillRest" />}
      <span class="st-spacer" />
      <Button workspace={workspace} name="zoomIn" />
      <Button workspace={workspace} name="zoomOut" />
      <Button workspace={workspace} name="fit" />
    </Toolbar>
  );
}

export function ToolOptions({ workspace }: Props) {
  const { tool, brushSize } = workspace.settings;
  const { shape } = workspace.session;
  const family = familyOf(tool.value);
  const isWaiting = !!shape.held.value || shape.awaited.value.length > 0;
  return (
    <div class="st-bar st-options">
      <div class="st-tool-options">
        {family.length > 1 && !isWaiting && (
          <Toolbar class="st-family" label="Like tools">
            {family.map((name) => (
              <Button key={name} workspace={workspace} name={name} />
            ))}
          </Toolbar>
        )}
        {tool.value === "brush" && (
          <Slider
            label="Size"
            value={Math.sqrt(brushSize.value)}
            range={[Math.sqrt(BRUSH_SIZES.least), Math.sqrt(BRUSH_SIZES.most), 0.1]}
            shown={`${brushSize.value}`}
            set={(value) => (brushSize.value = Math.round(value ** 2))}
          />
        )}
        {tool.value === "snap" && <Scale workspace={workspace} />}
        {tool.value === "click" && <Answers workspace={workspace} />}
        {isWaiting && <Waiting workspace={workspace} />}
      </div>
      <ViewOptions workspace={workspace} />
    </div>
  );
}

function Waiting({ workspace }: Props) {
  const { shape } = workspace.session;
  const held = shape.held.value;
  return (
    <span class="st-waiting">
      {held && (
        <button
          type="button"
          class="st-button st-outlined st-primary"
          title="Apply (Enter)"
          aria-disabled={!held.isReady}
          onClick={leaving(() => held.isReady && shape.apply())}
        >
          Apply
        </button>
      )}
      <button
        type="button"
        class="st-button st-outlined"
        title={held ? "Cancel (Esc)" : "Stop waiting for the outlines"}
        onClick={leaving(() => shape.cancel() || shape.abandon())}
      >
        Cancel
      </button>
    </span>
  );
}

function Answers({ workspace }: Props) {
  const { model, answer } = workspace.visit.media;
  const { state, text } = model.value;
  const shown = answer.value;
  const ready = shown?.count ? `Answer ${shown.index + 1} of ${shown.count}` : "Ready";
  return (
    <span class="st-answers" data-model={state}>
      {state === "ready" && <Button workspace={workspace} name="smaller" disabled={!shown} />}
      <span class="st-muted st-number st-name" role="status" title={text}>
        {state === "ready" ? ready : state === "missing" ? "Not available" : text}
      </span>
      {state === "ready" && <Button workspace={workspace} name="larger" disabled={!shown} />}
    </span>
  );
}

function Scale({ workspace }: Props) {
  const { pieces } = workspace.settings;
  const hierarchy = workspace.segmentsAt();
  const { missing } = workspace.visit.media;
  if (!hierarchy) {
    const failed = missing.value.segments ?? missing.value.picture;
    return <span class="st-muted st-name">{failed ? "No segments" : "Finding segments…"}</span>;
  }
  return (
    <Slider
      label="Scale"
      value={-Math.log2(pieces.value)}
      range={[-Math.ceil(Math.log2(hierarchy.mostPieces)), -1, 0.25]}
      set={(value) => (pieces.value = 2 ** -value)}
    />
  );
}
