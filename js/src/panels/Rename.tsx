import { useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { percent, rankedNames } from "../commands/proposals";
import { namesIn, type Region } from "../scene/scene";
import { focusCanvas, focusedIn, type Props } from "./controls";

const MOST_SUGGESTIONS = 6;

/** Names that start with the text come first, then those that hold it. */
function suggest(names: string[], text: string): string[] {
  const typed = text.trim().toLowerCase();
  const holding = names.filter((name) => name.toLowerCase().includes(typed));
  const starting = holding.filter((name) => name.toLowerCase().startsWith(typed));
  return [...new Set([...starting, ...holding])].slice(0, MOST_SUGGESTIONS);
}

export function Rename({ workspace, region }: Props & { region: Region }) {
  const input = useRef<HTMLInputElement>(null);
  /** The tree, if the focus came from it and should go back there. */
  const tree = useRef<HTMLElement | null | undefined>(null);
  const finished = useRef(false);
  const [text, setText] = useState(region.name);
  const [chosen, setChosen] = useState(-1);
  const list = useId();
  const ranked = new Map(rankedNames(workspace, region));
  const known = useMemo(() => {
    const here = namesIn(workspace.scene);
    return [...new Set([...workspace.session.labels.value, ...here])].filter(Boolean);
  }, []);
  const names = [...new Set([...ranked.keys(), ...known])];
  // Until a letter is typed, the old name does not narrow the ranked ones.
  const suggestFor = (typed: string) =>
    suggest(
      names.filter((name) => name !== typed),
      typed === region.name && ranked.size ? "" : typed,
    );
  const suggestions = suggestFor(text);
  useLayoutEffect(() => {
    tree.current = focusedIn(input.current)?.closest<HTMLElement>(".st-tree");
    input.current?.focus({ preventScroll: true });
    input.current?.select();
  }, []);

  function finish(name: string) {
    if (finished.current) return;
    finished.current = true;
    if (input.current?.matches(":focus")) {
      focusCanvas(input.current);
      tree.current?.focus({ preventScroll: true });
    }
    if (workspace.renaming.value === region.id) workspace.renaming.value = undefined;
    if (name !== region.name) workspace.edit({ action: "rename", regions: [region.id], name });
  }

  const typed = () => input.current?.value.trim() ?? region.name;

  function press(event: KeyboardEvent) {
    const { key } = event;
    if (event.isComposing) return;
    if (key === "Enter") finish(suggestions[chosen] ?? typed());
    else if (key === "Tab") finish(suggestions[chosen] ?? suggestFor(typed())[0] ?? typed());
    else if (key === "Escape") finish(region.name);
    else if (key === "ArrowDown") setChosen(Math.min(chosen + 1, suggestions.length - 1));
    else if (key === "ArrowUp") setChosen(Math.max(chosen - 1, -1));
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <div class="st-rename">
      <input
        ref={input}
        type="text"
        role="combobox"
        aria-label="Name"
        aria-controls={list}
        aria-expanded={suggestions.length > 0}
        aria-activedescendant={chosen < 0 ? undefined : `${list}-${chosen}`}
        placeholder="Name"
        spellcheck={false}
        defaultValue={region.name}
        onInput={(event) => {
          setText(event.currentTarget.value);
          setChosen(-1);
        }}
        onKeyDown={press}
        onBlur={() => finish(typed())}
      />
      <div id={list} class="st-suggestions" role="listbox" hidden={!suggestions.length}>
        {suggestions.map((name, index) => (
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
            <span class="st-name st-spacer">{name}</span>
            {ranked.has(name) && <span class="st-weight">{percent(ranked.get(name) ?? 0)}</span>}
            {index === Math.max(chosen, 0) && <kbd>Tab</kbd>}
          </div>
        ))}
      </div>
    </div>
  );
}
