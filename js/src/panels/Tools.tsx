import { useRef } from "preact/hooks";
import { VIEWS } from "../commands/view";
import { depthOf } from "../scene/coats";
import { BRUSH_SIZES, type ToolName, type View } from "../settings";
import { TOOLS } from "../tools";
import { Button, focusCanvas, type Props, Slider } from "./controls";
import { Toolbar } from "./Toolbar";

export function Tools({ workspace }: Props) {
  return (
    <Toolbar class="st-tools" label="Tools" vertical>
      {(Object.keys(TOOLS) as ToolName[]).map((name) => (
        <Button key={name} workspace={workspace} name={name} />
      ))}
      <span class="st-divider" />
      <Button workspace={workspace} name="erase" />
      <Button workspace={workspace} name="grow" />
      <span class="st-spacer" />
      <Button workspace={workspace} name="zoomIn" />
      <Button workspace={workspace} name="zoomOut" />
      <Button workspace={workspace} name="fit" />
    </Toolbar>
  );
}

export function ToolOptions({ workspace }: Props) {
  const { settings, outline } = workspace;
  const { tool, brushSize, view, opacity } = settings;
  const pointed = useRef(false);
  const layers = depthOf(workspace.coats.value);
  return (
    <div class="st-bar st-options">
      <div class="st-tool-options">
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
        {TOOLS[tool.value].needsFinishing && (
          <Button workspace={workspace} name="finish">
            Apply
          </Button>
        )}
      </div>
      <Slider
        label="Peel"
        value={outline.peel.value}
        range={[0, layers, 1]}
        shown={`${Math.min(outline.peel.value, layers)}`}
        set={(value) => (outline.peel.value = value)}
      />
      <Slider
        label="Opacity"
        value={opacity.value}
        range={[0, 1, 0.05]}
        set={(value) => (opacity.value = value)}
      />
      <select
        aria-label="View"
        value={view.value}
        onPointerDown={() => (pointed.current = true)}
        onKeyDown={() => (pointed.current = false)}
        onChange={(event) => {
          view.value = event.currentTarget.value as View;
          if (pointed.current) focusCanvas(event.currentTarget);
        }}
      >
        {Object.entries(VIEWS).map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
    </div>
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
