import { useRef } from "preact/hooks";
import type { Choice } from "../classes/classes";
import { colorOf } from "../scene/colors";
import { type Region, titleOf } from "../scene/scene";
import type { Workspace } from "../workspace";
import { Button, Cross, Field, focusCanvas, type Props } from "./controls";
import { Toolbar } from "./Toolbar";

const SHAPING = [
  "selectSame",
  "duplicate",
  "repeat",
  "enlarge",
  "shrink",
  "smooth",
  "fillHoles",
] as const;

/** Numbers, `true`, lists and so on are stored as such, if they would be shown as typed. */
function parse(text: string): unknown {
  try {
    const value = JSON.parse(text);
    return typeof value !== "string" && JSON.stringify(value) === text ? value : text;
  } catch {
    return text;
  }
}

const show = (value: unknown) =>
  typeof value === "string" ? value : (JSON.stringify(value) ?? "");

/** The selected regions' colour, size, attributes and note. A change goes to all of them. */
export function Details({ workspace }: Props) {
  const { classes, settings, selectedIds: regions } = workspace;
  const selected = workspace.outline.selected.value;
  const [first] = selected;
  if (!first) return null;
  const isAlike = selected.every(({ name }) => name === first.name);
  const hasOneNote = selected.every(({ note }) => (note || "") === (first.note || ""));
  const count = selected.length.toLocaleString();
  const many = isAlike && first.name ? `${first.name} × ${count}` : `${count} regions`;
  const area = selected.reduce((sum, { mask }) => sum + mask.area, 0);
  const ofClass = isAlike && settings.byClass.value && classes.get(first.name);

  function add(text: string) {
    const [, key = "", value = ""] = /^(.[^=:]*)[=:]?(.*)$/.exec(text) ?? [];
    if (key.trim()) setAttribute(workspace, regions, key.trim(), parse(value.trim() || "true"));
  }

  return (
    <div class="st-details">
      <div>
        <input
          type="color"
          aria-label="Colour"
          title={ofClass ? `Colour of every ${first.name}` : "Colour"}
          value={colorOf(workspace, first)}
          onChange={({ currentTarget: { value: color } }) => {
            if (ofClass) classes.change(first.name, { color });
            else workspace.edit({ action: "recolor", regions, color });
          }}
        />
        <b class="st-name">{selected.length > 1 ? many : titleOf(first)}</b>
        <span class="st-spacer" />
        <span class="st-muted st-number">
          {selected.length === 1 && !first.proposed && `id ${first.number} · `}
          {area.toLocaleString()} px
        </span>
      </div>
      {[...attributesOf(workspace, selected)].map(([name, choices]) => (
        <Attribute
          key={name}
          workspace={workspace}
          name={name}
          choices={choices}
          regions={selected}
        />
      ))}
      <div>
        <Field label="New attribute" placeholder="Add an attribute: name = value" set={add} />
      </div>
      <div title={hasOneNote ? first.note : undefined}>
        <Field
          label="Note"
          value={hasOneNote ? first.note : ""}
          placeholder={hasOneNote ? "Add a note" : "Several notes"}
          set={(note) => workspace.edit({ action: "set_note", regions, note: note.trim() })}
        />
      </div>
      <Toolbar class="st-shaping" label="Shapes">
        {SHAPING.map((name) => (
          <Button key={name} workspace={workspace} name={name} />
        ))}
      </Toolbar>
    </div>
  );
}

/** The attributes of the regions' classes, with their choices, then any others that they have. */
function attributesOf({ classes }: Workspace, regions: Region[]): Map<string, Choice[]> {
  const found = new Map<string, Choice[]>();
  for (const name of new Set(regions.map((region) => region.name)))
    for (const [key, choices] of Object.entries(classes.get(name)?.attributes ?? {}))
      found.set(key, [...new Set([...(found.get(key) ?? []), ...choices])]);
  for (const { attributes } of regions)
    for (const key of Object.keys(attributes)) found.set(key, found.get(key) ?? []);
  return found;
}

/** Without a value, the attribute is removed. */
function setAttribute(workspace: Workspace, regions: number[], name: string, value?: unknown) {
  const change = value === undefined ? { name, on: true } : { attributes: { [name]: value } };
  workspace.edit({ action: "set_attributes", regions, ...change });
}

function Attribute({
  workspace,
  name,
  choices,
  regions,
}: Props & { name: string; choices: Choice[]; regions: Region[] }) {
  const pointed = useRef(false);
  const held = regions.map(({ attributes }) =>
    Object.hasOwn(attributes, name) ? attributes[name] : undefined,
  );
  const value = held[0];
  const isMixed = new Set(held.map((each) => JSON.stringify(each))).size > 1;
  const index = choices.indexOf(value as Choice);
  const isOther = isMixed || (value !== undefined && index < 0);
  const set = (to?: unknown) =>
    setAttribute(
      workspace,
      regions.map(({ id }) => id),
      name,
      to,
    );
  return (
    <div>
      <span class="st-name st-muted" title={name}>
        {name}
      </span>
      {choices.length ? (
        <select
          aria-label={name}
          value={isOther ? "other" : index}
          onPointerDown={() => (pointed.current = true)}
          onKeyDown={() => (pointed.current = false)}
          onChange={({ currentTarget }) => {
            if (pointed.current) focusCanvas(currentTarget);
            set(choices[Number(currentTarget.value)]);
          }}
        >
          {isOther && (
            <option value="other" disabled>
              {isMixed ? "Mixed" : show(value)}
            </option>
          )}
          <option value={-1}>Not set</option>
          {choices.map((choice, at) => (
            <option key={show(choice)} value={at}>
              {show(choice)}
            </option>
          ))}
        </select>
      ) : (
        <>
          <Field
            label={name}
            value={isMixed ? "" : show(value)}
            placeholder={isMixed ? "Mixed" : value === undefined ? "Not set" : undefined}
            set={(text) => set(parse(text))}
          />
          {(isMixed || value !== undefined) && <Cross label={`Remove ${name}`} act={() => set()} />}
        </>
      )}
    </div>
  );
}
