import { type Region, titleOf } from "../scene/scene";
import { Cross, focusCanvas, type Props } from "./controls";

/** Numbers, `true`, lists and so on are stored as such, if they would be shown as typed. */
function parse(text: string): unknown {
  try {
    const value = JSON.parse(text);
    return typeof value !== "string" && JSON.stringify(value) === text ? value : text;
  } catch {
    return text;
  }
}

const show = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

/** The selected region's colour, size and attributes. */
export function Details({ workspace, region }: Props & { region: Region }) {
  const regions = [region.id];
  const set = (key: string, text: string) =>
    workspace.edit({ action: "set_attributes", regions, attributes: { [key]: parse(text) } });
  const remove = (name: string) =>
    workspace.edit({ action: "set_attributes", regions, name, on: true });

  function add(input: HTMLInputElement) {
    const [, key = "", text = ""] = /^(.[^=:]*)[=:]?(.*)$/.exec(input.value) ?? [];
    if (key.trim()) set(key.trim(), text.trim() || "true");
    input.value = "";
  }

  function leaveOnEnter(event: KeyboardEvent) {
    if (event.key === "Enter" || event.key === "Escape") focusCanvas(event.currentTarget);
  }

  return (
    <div class="st-details">
      <div>
        <input
          type="color"
          aria-label="Colour"
          title="Colour"
          value={region.color}
          onChange={({ currentTarget: { value } }) =>
            workspace.edit({ action: "recolor", regions, color: value })
          }
        />
        <b class="st-name">{titleOf(region)}</b>
        <span class="st-spacer" />
        <span class="st-muted st-number">
          {!region.proposed && `id ${region.number} · `}
          {region.mask.area.toLocaleString()} px
        </span>
      </div>
      {Object.entries(region.attributes).map(([key, value]) => (
        <div key={`${key}=${show(value)}`}>
          <span class="st-name st-muted" title={key}>
            {key}
          </span>
          <input
            type="text"
            aria-label={key}
            defaultValue={show(value)}
            onKeyDown={leaveOnEnter}
            onChange={(event) => set(key, event.currentTarget.value)}
          />
          <Cross label={`Remove ${key}`} act={() => remove(key)} />
        </div>
      ))}
      <div>
        <input
          type="text"
          aria-label="New attribute"
          placeholder="Add an attribute: name = value"
          onKeyDown={leaveOnEnter}
          onChange={(event) => add(event.currentTarget)}
        />
      </div>
    </div>
  );
}
