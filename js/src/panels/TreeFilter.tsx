import { Search } from "lucide-preact";
import { selectMatches } from "../commands/tree";
import { Cross, focusCanvas, type Props } from "./controls";

/** A tree of this many regions no longer fits its panel. */
const MANY = 12;

export function TreeFilter({ workspace }: Props) {
  const { outline, scene } = workspace;
  const { filter } = outline;
  if (filter.value === undefined && scene.regions.size <= MANY) return null;
  const count = outline.matches.value?.length;

  function press(event: KeyboardEvent) {
    const { key, currentTarget } = event;
    if (event.isComposing || !["Enter", "Escape", "ArrowDown"].includes(key)) return;
    event.preventDefault();
    event.stopPropagation();
    focusCanvas(currentTarget);
    if (key === "Escape") filter.value = undefined;
    else selectMatches(workspace, key === "Enter" ? Infinity : 1);
  }

  return (
    <div class="st-filter">
      <Search size={13} aria-hidden="true" />
      <input
        type="text"
        aria-label="Filter the tree"
        placeholder="Filter"
        title="A name, or an attribute as name = value. Enter selects what matches. (/)"
        spellcheck={false}
        value={filter.value ?? ""}
        onInput={(event) => (filter.value = event.currentTarget.value)}
        onKeyDown={press}
      />
      {count !== undefined && (
        <>
          <span class="st-muted st-number" role="status">
            {count.toLocaleString()}
          </span>
          <Cross label="Clear the filter" act={() => (filter.value = undefined)} />
        </>
      )}
    </div>
  );
}
