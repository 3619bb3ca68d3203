import { ClassEditor } from "../classes/ClassEditor";
import { GROUPS } from "../commands";
import { showKey } from "../commands/keyboard";
import { percent } from "../commands/proposals";
import type { Props } from "./controls";
import { Display } from "./Display";
import { Images } from "./Images";
import { Advice, Why } from "./Learning";
import { Panel } from "./Panel";
import { Versions } from "./Versions";

const POINTER = {
  Pan: "Space+drag",
  Zoom: "Mod+wheel",
  "Size or scale": "Shift+wheel",
  "Erase with any tool": "Alt+drag",
  "Straight line": "Shift+click",
  "Pick a class": "1…9",
  "Add to the selected, with a class": "Shift+drag",
  "Frame, or move the selection": "Mod+drag",
  "Copy the selection": "Mod+Alt+drag",
  "Select with any tool": "Right-click",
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
      <Panel
        title={`${why.value.label}, ${percent(why.value.weight)}`}
        key="why"
        kind="why"
        close={close}
      >
        <Why workspace={workspace} explanation={why.value} />
      </Panel>
    );
  if (popup.value === "learning")
    return (
      <Panel title="Learning" key="learning" kind="learning" close={close}>
        <Advice key={workspace.visit.number} workspace={workspace} close={close} />
      </Panel>
    );
  if (versions.value)
    return (
      <Panel title="Earlier versions" key="versions" kind="versions" close={close}>
        <Versions workspace={workspace} versions={versions.value} close={close} />
      </Panel>
    );
  if (popup.value === "keys")
    return (
      <Panel title="Keys" key="keys" kind="keys" close={close}>
        <Keys />
      </Panel>
    );
  if (popup.value === "classes")
    return (
      <Panel title="Classes" key="classes" kind="classes" close={close}>
        <ClassEditor workspace={workspace} close={close} />
      </Panel>
    );
  if (popup.value === "display")
    return (
      <Panel title="Display" key="display" kind="display" close={close}>
        <Display workspace={workspace} />
      </Panel>
    );
  return popup.value === "images" ? (
    <Panel title="Images" key="images" kind="images" close={close}>
      <Images workspace={workspace} close={close} />
    </Panel>
  ) : null;
}

function Keys() {
  const groups = Object.entries(GROUPS).map(([title, commands]): [string, string[][]] => [
    title,
    Object.values(commands).flatMap(({ label, keys }) => (keys.length ? [[label, keys[0]]] : [])),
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
