import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { GROUPS } from "../commands";
import { showKey } from "../commands/keyboard";
import { percent } from "../commands/proposals";
import type { Version } from "../kernel/protocol";
import { Choice, Cross, focusCanvas, focusedIn, leaving, type Props } from "./controls";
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
      <Popup
        title={`${why.value.label}, ${percent(why.value.weight)}`}
        key="why"
        kind="why"
        close={close}
      >
        <Why explanation={why.value} />
      </Popup>
    );
  if (popup.value === "learning")
    return (
      <Popup title="Learning" key="learning" kind="learning" close={close}>
        <Advice key={workspace.visit.number} workspace={workspace} close={close} />
      </Popup>
    );
  if (versions.value)
    return (
      <Popup title="Earlier versions" key="versions" kind="versions" close={close}>
        <Versions workspace={workspace} versions={versions.value} close={close} />
      </Popup>
    );
  if (popup.value === "keys")
    return (
      <Popup title="Keys" key="keys" kind="keys" close={close}>
        <Keys />
      </Popup>
    );
  return popup.value === "images" ? (
    <Popup title="Images" key="images" kind="images" close={close}>
      <Images workspace={workspace} close={close} />
    </Popup>
  ) : null;
}

function Popup(props: { title: string; kind: string; close(): void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current as HTMLElement;
    const opener = focusedIn(element);
    const first = element.querySelector<HTMLElement>("input, [tabindex='0']") ?? element;
    first.focus({ preventScroll: true });
    // However it closes, the keys must not fall through to the notebook.
    return () => {
      if (!element.matches(":focus-within")) return;
      focusCanvas(element);
      opener?.focus({ preventScroll: true });
    };
  }, []);
  return (
    <>
      <div class="st-backdrop" onPointerDown={leaving(props.close)} />
      <div
        ref={dialog}
        class={`st-popup st-${props.kind}`}
        role="dialog"
        aria-label={props.title}
        tabIndex={-1}
      >
        <div class="st-bar">
          <b class="st-name st-spacer">{props.title}</b>
          <Cross label="Close" act={props.close} />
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
    // biome-ignore lint/a11y/noNoninteractiveTabindex: so that the keyboard can scroll it
    <section class="st-columns" aria-label="Keys by group" tabIndex={0}>
      <div>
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
    </section>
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
