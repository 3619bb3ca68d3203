import { useRef } from "preact/hooks";
import { VIEWS, type View } from "../canvas/views";
import { depthOf } from "../scene/layers";
import { Button, focusCanvas, type Props, Slider } from "./controls";

/** Above the canvas, on the right: how the scene is drawn. */
export function ViewOptions({ workspace }: Props) {
  const { settings, outline } = workspace;
  const { view, opacity } = settings;
  const pointed = useRef(false);
  const layers = depthOf(outline.layers.value);
  return (
    <>
      {/* It keeps its room while there is nothing to peel, or the photo could jump. */}
      <div style={{ visibility: layers ? undefined : "hidden" }}>
        <Slider
          label="Peel"
          value={outline.peel.value}
          range={[0, layers, 1]}
          shown={`${Math.min(outline.peel.value, layers)}`}
          set={(value) => (outline.peel.value = value)}
        />
      </div>
      <Slider
        label="Opacity"
        value={opacity.value}
        range={[0, 1, 0.05]}
        set={(value) => (opacity.value = value)}
      />
      <div class="st-views">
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
        <Button workspace={workspace} name="display" />
      </div>
    </>
  );
}
