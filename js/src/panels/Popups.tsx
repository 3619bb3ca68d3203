import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { GROUPS } from "../commands";
import { showKey } from "../commands/keyboard";
import { percent } from "../commands/proposals";
import type { Version } from "../kernel/protocol";
import { Choice, focusCanvas, type Props } from "./controls";
import { Images } from "./Images";
import { Advice, Why } from "./Learning";

const POINTER = {
  Pan: "Space+drag",
  Zoom: "Mod+wheel",
  "Size or scale": "Shift+wheel",
  "Erase with any tool": "Alt+drag",
  "Straight line": "Shift+click",
  "Select with any tool": "Right-click",
};

const REASONS: Record<string, string> = {
  sitting: "Before a sitting",
  replaced: "Before a restore",
  conflict: "Not kept in a conflict",
  unreadable: "Set aside",
};

export function Popups({ workspace }: Props) {
  const { popup } = workspace.settings;
  const { versions } = workspace.session;
  const { why } = workspace.session.learning;
  const close = () => {
    popup.value = versions.value = why.value = undefined;
  };
  if (why.value)
    return (
      <Popup title={`${why.value.label}, ${percent(why.value.weight)}`} kind="why" close={close}>
        <Why explanation={why.value} />
      </Popup>
    );
  if (popup.value === "learning")
    return (
      <Popup title="Learning" kind="learning" close={close}>
        <Advice key={workspace.visit.number} workspace={workspace} close={close} />
      </Popup>
    );
  if (versions.value)
    return (
      <Popup title="Earlier versions" kind="versions" close={close}>
        <Versions workspace={workspace} versions={versions.value} close={close} />
      </Popup>
    );
  if (popup.value === "keys")
    return (
      <Popup title="Keys" kind="keys" close={close}>
        <Keys />
      </Popup>
    );
  return popup.value === "images" ? (
    <Popup title="Images" kind="images" close={close}>
      <Images workspace={workspace} close={close} />
    </Popup>
  ) : null;
}

function Popup(props: { title: string; kind: string; close(): void; children: ComponentChildren }) {
  function close(event: Event) {
    focusCanvas(event.currentTarget);
    props.close();
  }
  return (
    <>
      <div class="st-backdrop" onPointerDown={close} />
      <div class={`st-popup st-${props.kind}`} role="dialog" aria-label={props.title}>
        <div class="st-bar">
          <b>{props.title}</b>
          <span class="st-spacer" />
          <button type="button" class="st-button" aria-label="Close" onClick={close}>
            <X size={15} aria-hidden="true" />
          </button>
        </div>
        {props.children}
      </div>
    </>
  );
}

function Keys() {
  const groups = Object.entries(GROUPS).map(([title, commands]): [string, string[][]] => [
    title,
    Object.values(commands).map(({ label, keys }) => [label, keys[0]]),
  ]);
  return (
    <div class="st-columns">
      {groups.toSpliced(1, 0, ["Pointer", Object.entries(POINTER)]).map(([title, rows]) => (
        <section key={title}>
          <b>{title}</b>
          {rows.map(([label, key]) => (
            <div key={label}>
              {label} <kbd>{showKey(key)}</kbd>
            </div>
          ))}
        </section>
      ))}
    </div>
  );
}

function Versions({ workspace, versions, close }: Props & { versions: Version[]; close(): void }) {
  function restore(name: string) {
    workspace.session.recover("restore", name);
    close();
  }
  return (
    <div class="st-list">
      {versions.map(({ name, when, reason }) => (
        <div key={name} class="st-bar">
          {new Date(when).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })}
          <span class="st-muted st-spacer">{REASONS[reason] ?? reason}</span>
          <Choice label="Restore" act={() => restore(name)} />
        </div>
      ))}
      {!versions.length && (
        <p class="st-empty">None yet. A version is kept before the first edit of each sitting.</p>
      )}
    </div>
  );
}
