import type { Signal } from "@preact/signals";
import type { Tone } from "../canvas/tone";
import type { Channel, Display as Shown } from "../kernel/media";
import { Choice, type Props } from "./controls";

const NEUTRAL: Tone = { brightness: 0, contrast: 0 };
/** For a channel that is switched on and has no usual colour. */
const SPARE_COLOR = "#ffffff";

/** How the regions and the picture are shown. */
export function Display({ workspace }: Props) {
  const { settings, outline, visit } = workspace;
  const display = visit.media.display.value;
  return (
    <div class="st-list st-choices">
      <section aria-label="Regions">
        <Switch label="Colour by class" shortcut="Shift+C" state={settings.byClass} />
        <Switch label="Show names" shortcut="Shift+W" state={settings.names} />
        <Switch label="Fold like siblings" state={outline.folding} />
      </section>
      {display && <Picture workspace={workspace} display={display} />}
    </div>
  );
}

function Switch(props: { label: string; shortcut?: string; state: Signal<boolean> }) {
  const { label, shortcut, state } = props;
  return (
    <label>
      <input
        type="checkbox"
        aria-label={label}
        checked={state.value}
        onChange={() => (state.value = !state.value)}
      />
      <span class="st-spacer">{label}</span>
      {shortcut && <kbd>{shortcut}</kbd>}
    </label>
  );
}

function Picture({ workspace, display }: Props & { display: Shown }) {
  const { session, visit } = workspace;
  const { channels } = display;

  /** The page shows the change at once, and the kernel follows with the real picture. */
  function adjust(change: Partial<Shown>, isFinal = true) {
    const changed = { ...display, ...change };
    visit.media.display.value = changed;
    if (!isFinal) return;
    const { brightness, contrast } = changed;
    const colors = isUsual(changed.channels) ? [] : changed.channels.map(({ color }) => color);
    session.ask({ type: "adjust", brightness, contrast, colors });
  }
  const recolor = (index: number, color: string | null) =>
    adjust({ channels: channels.with(index, { ...channels[index], color }) });
  const reset = () =>
    adjust({ ...NEUTRAL, channels: channels.map((each) => ({ ...each, color: each.usual })) });

  const slider = (label: string, field: keyof Tone) => (
    <label class="st-slider">
      <span class="st-spacer">{label}</span>
      <input
        type="range"
        min={-1}
        max={1}
        step={0.05}
        value={display[field]}
        onInput={(event) => adjust({ [field]: event.currentTarget.valueAsNumber }, false)}
        onChange={(event) => adjust({ [field]: event.currentTarget.valueAsNumber })}
      />
    </label>
  );
  const shownCount = channels.filter(({ color }) => color).length;
  return (
    <section aria-label="Picture">
      {slider("Brightness", "brightness")}
      {slider("Contrast", "contrast")}
      {channels.length > 1 &&
        channels.map(({ name, color, usual }, index) => (
          <div key={index}>
            <label class="st-spacer">
              <input
                type="checkbox"
                checked={!!color}
                title={color && shownCount === 1 ? "At least one channel is shown" : undefined}
                aria-disabled={!!color && shownCount === 1}
                onClick={(event) => {
                  if (color && shownCount === 1) event.preventDefault();
                  else recolor(index, color ? null : (usual ?? SPARE_COLOR));
                }}
              />
              <span class="st-name">{name}</span>
            </label>
            {color && (
              <input
                type="color"
                aria-label={`Colour of ${name}`}
                value={color}
                onChange={(event) => recolor(index, event.currentTarget.value)}
              />
            )}
          </div>
        ))}
      <div>
        <span class="st-muted st-spacer">
          {session.status.value?.state === "no file" ? "" : "Kept for this folder"}
        </span>
        <Choice label="Reset" act={reset} />
      </div>
    </section>
  );
}

const isUsual = (channels: Channel[]) => channels.every(({ color, usual }) => color === usual);
