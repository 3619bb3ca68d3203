import { X } from "lucide-preact";
import { type Region, titleOf } from "../scene/scene";
import { Button, focusCanvas, type Props } from "./controls";
import { ProposalBar } from "./Learning";
import { Tree } from "./Tree";

export function Sidebar({ workspace }: Props) {
  const selected = workspace.outline.selected.value;
  const region = workspace.outline.active.value;
  return (
    <div class="st-sidebar">
      <div class="st-bar" role="toolbar" aria-label="New regions">
        <Button workspace={workspace} name="object">
          Object
        </Button>
        <Button workspace={workspace} name="part">
          Part
        </Button>
        <Button workspace={workspace} name="sibling">
          Sibling
        </Button>
      </div>
      <ProposalBar workspace={workspace} />
      <Tree workspace={workspace} />
      {region && <Details key={region.id} workspace={workspace} region={region} />}
      {workspace.session.learning.state.value && (
        <div class="st-bar st-edits" role="toolbar" aria-label="Knowledge base">
          <Button workspace={workspace} name="propose">
            {region ? "Parts" : "Propose"}
          </Button>
          <Button workspace={workspace} name="like">
            Similar
          </Button>
          <Button workspace={workspace} name="why">
            Why?
          </Button>
        </div>
      )}
      <div class="st-bar st-edits" role="toolbar" aria-label="Selected regions">
        {(["rename", "virtual", "link", "group", "ungroup", "merge"] as const).map((name) => (
          <Button key={name} workspace={workspace} name={name} />
        ))}
        <span class="st-spacer" />
        <Button workspace={workspace} name="remove" disabled={!selected.length} />
      </div>
    </div>
  );
}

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

function Details({ workspace, region }: Props & { region: Region }) {
  const regions = [region.id];
  const set = (key: string, text: string) =>
    workspace.edit({ action: "set_attributes", regions, attributes: { [key]: parse(text) } });
  const remove = (name: string) =>
    workspace.edit({ action: "set_attributes", regions, name, on: true });

  function add(input: HTMLInputElement) {
    const [, key = "", text = ""] = /^([^=:]*)[=:]?(.*)$/.exec(input.value) ?? [];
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
          {region.proposed ? "proposed" : `id ${region.number}`} ·{" "}
          {region.mask.area.toLocaleString()} px
        </span>
      </div>
      {Object.entries(region.attributes).map(([key, value]) => (
        <div key={`${key}=${show(value)}`}>
          <span class="st-name st-muted">{key}</span>
          <input
            type="text"
            aria-label={key}
            defaultValue={show(value)}
            onKeyDown={leaveOnEnter}
            onChange={(event) => set(key, event.currentTarget.value)}
          />
          <button
            type="button"
            class="st-row-button"
            data-shown
            aria-label={`Remove ${key}`}
            onClick={(event) => {
              focusCanvas(event.currentTarget);
              remove(key);
            }}
          >
            <X size={13} aria-hidden="true" />
          </button>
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
