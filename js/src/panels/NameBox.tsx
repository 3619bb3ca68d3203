import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { percent, rankedNames } from "../commands/proposals";
import type { Region } from "../scene/scene";
import { notListed } from "../tools/stroke";
import { focusCanvas, focusedIn, type Props } from "./controls";
import { completes, likelyNames, matching } from "./names";

const MOST_SUGGESTIONS = 6;

/** Asks for a name. It floats over the tree, so it is there even when the region's row is not. */
export function NameBox({ workspace }: Props) {
  const region = workspace.scene.regions.get(workspace.renaming.value ?? Number.NaN);
  const { selected } = workspace.outline;
  if (!region) return null;
  const regions = selected.value.includes(region) ? selected.value : [region];
  return <Box key={region.id} workspace={workspace} region={region} regions={regions} />;
}

function Box({ workspace, region, regions }: Props & { region: Region; regions: Region[] }) {
  const { classes } = workspace;
  const box = useRef<HTMLDivElement>(null);
  const input = useRef<HTMLInputElement>(null);
  /** The tree, if the focus came from it and should go back there. */
  const tree = useRef<HTMLElement | null | undefined>(null);
  const finished = useRef(false);
  const old = regions.every(({ name }) => name === region.name) ? region.name : "";
  const [text, setText] = useState(old);
  const [chosen, setChosen] = useState(-1);
  const [refused, setRefused] = useState("");
  const list = useId();
  const ranked = new Map(rankedNames(workspace, region));
  const names = likelyNames(workspace.scene, region, classes.list.value, [...ranked.keys()]).filter(
    (name) => classes.allows(name),
  );

  /** Until a letter is typed, the old name does not narrow the others. */
  function offersFor(typed: string) {
    const isUntouched = typed === old;
    const shown = isUntouched ? names.filter((name) => name !== old) : matching(names, typed);
    const first = shown.at(0);
    const fits = first && (isUntouched ? !old || ranked.has(first) : completes(first, typed));
    return { shown: shown.slice(0, MOST_SUGGESTIONS), onTab: fits ? first : undefined };
  }
  const { shown, onTab } = offersFor(text.trim());
  const typed = () => input.current?.value.trim() ?? old;

  useLayoutEffect(() => {
    tree.current = focusedIn(input.current)?.closest<HTMLElement>(".st-tree");
    placeOverRow(box.current);
    input.current?.focus({ preventScroll: true });
    input.current?.select();
  }, []);
  // By now the tree has scrolled to the row.
  useEffect(() => placeOverRow(box.current));

  function close() {
    finished.current = true;
    if (input.current?.matches(":focus")) {
      focusCanvas(input.current);
      tree.current?.focus({ preventScroll: true });
    }
    if (workspace.renaming.value === region.id) workspace.renaming.value = undefined;
  }

  function finish(name: string) {
    if (name !== old && !classes.allows(name)) return setRefused(notListed(name));
    close();
    if (name !== old)
      workspace.edit({ action: "rename", regions: regions.map(({ id }) => id), name });
  }

  function leave() {
    if (finished.current) return;
    const name = typed();
    finish(name);
    if (finished.current) return;
    close();
    workspace.say(notListed(name));
  }

  function press(event: KeyboardEvent) {
    const { key } = event;
    if (event.isComposing) return;
    if (key === "Enter") finish(shown[chosen] ?? typed());
    else if (key === "Tab") finish(shown[chosen] ?? offersFor(typed()).onTab ?? typed());
    else if (key === "Escape") close();
    else if (key === "ArrowDown") setChosen(Math.min(chosen + 1, shown.length - 1));
    else if (key === "ArrowUp") setChosen(Math.max(chosen - 1, -1));
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <div ref={box} class="st-name-box">
      <input
        ref={input}
        type="text"
        role="combobox"
        aria-label="Name"
        aria-controls={list}
        aria-expanded={shown.length > 0}
        aria-invalid={!!refused}
        aria-activedescendant={chosen < 0 ? undefined : `${list}-${chosen}`}
        placeholder={
          regions.length > 1 ? `Name for ${regions.length.toLocaleString()} regions` : "Name"
        }
        spellcheck={false}
        defaultValue={old}
        onInput={(event) => {
          setText(event.currentTarget.value);
          setChosen(-1);
          setRefused("");
        }}
        onKeyDown={press}
        onBlur={leave}
      />
      <div class="st-offers" hidden={!shown.length && !refused}>
        {refused && <p role="alert">{refused}</p>}
        <div id={list} role="listbox" aria-label="Names" hidden={!shown.length}>
          {shown.map((name, index) => (
            <div
              key={name}
              id={`${list}-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === chosen}
              onPointerDown={(event) => {
                event.preventDefault();
                finish(name);
              }}
            >
              <i style={{ background: classes.colorOf(name) }} />
              <span class="st-name st-spacer">{name}</span>
              {ranked.has(name) && <span class="st-weight">{percent(ranked.get(name) ?? 0)}</span>}
              {name === (shown[chosen] ?? onTab) && <kbd>Tab</kbd>}
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}

/** Over the first selected row that is in sight, or else at the top of the tree. */
function placeOverRow(box: HTMLElement | null) {
  const root = box?.closest(".st-editor");
  const tree = root?.querySelector(".st-tree");
  if (!box || !root || !tree) return;
  const [outer, inner] = [root.getBoundingClientRect(), tree.getBoundingClientRect()];
  const row = [...tree.querySelectorAll("[aria-selected=true]")]
    .map((each) => each.getBoundingClientRect())
    .find(({ top, bottom }) => top >= inner.top - 1 && bottom <= inner.bottom + 1);
  const top = (row ?? inner).top - outer.top;
  box.style.inset = `${top}px ${outer.right - inner.right + 6}px auto ${inner.left - outer.left + 20}px`;
  box.toggleAttribute("data-upward", top > 0.6 * outer.height);
}
