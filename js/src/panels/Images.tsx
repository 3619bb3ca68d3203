import {
  Circle,
  CircleAlert,
  CircleCheck,
  CircleDotDashed,
  Flag,
  type LucideIcon,
  MessageSquareText,
  PencilLine,
  ThumbsUp,
} from "lucide-preact";
import { useEffect, useId, useMemo, useState } from "preact/hooks";
import type { ImageReview, ProgressMessage } from "../kernel/protocol";
import { clamp } from "../masks/box";
import type { Props } from "./controls";
import { topOf, useRowsInView } from "./rows";

const STATES: Record<string, [LucideIcon, string]> = {
  n: [Circle, "new"],
  s: [CircleDotDashed, "started"],
  d: [CircleCheck, "done"],
  x: [CircleAlert, "unreadable"],
};

const REVIEW_ICONS = { approved: ThumbsUp, "needs work": Flag, changed: PencilLine };

const FILTERS: Record<string, (image: Partial<ImageReview> & { state: string }) => unknown> = {
  All: () => true,
  "To review": ({ state, review }) => state === "done" && review !== "approved",
  Approved: ({ review }) => review === "approved",
  "Needs work": ({ review }) => review === "needs work",
  "Changed since review": ({ review }) => review === "changed",
  "With notes": ({ notes }) => notes,
};

/** The folder's images with their progress. Typing narrows the list by name, state or person. */
export function Images({ workspace, close }: Props & { close(): void }) {
  const { session } = workspace;
  const names = session.names.value;
  const known = session.letters.value;
  const current = session.index.value;
  const own = session.letterOf(workspace.scene);
  const reviews = session.reviews.value;
  const [kind, setKind] = useState("All");
  const [filter, setFilter] = useState("");
  const [chosen, setChosen] = useState(current);
  const all = useMemo(
    () =>
      names.map((name, index) => {
        const [Icon, state] = STATES[index === current ? own : (known[index] ?? "n")];
        const said = index === current ? session.reviewOf(workspace.scene) : reviews.get(name);
        return {
          name,
          index,
          state,
          ...said,
          Icon: said?.review ? REVIEW_ICONS[said.review] : Icon,
        };
      }),
    [names, known, current, own, reviews, workspace.scene],
  );
  const shown = useMemo(
    () =>
      all
        .filter(FILTERS[kind])
        .filter(
          ({ name, state, review, editedBy }) =>
            name.toLowerCase().includes(filter) ||
            [state, review, editedBy?.toLowerCase()].includes(filter),
        ),
    [all, kind, filter],
  );
  const done = all.filter(({ state }) => state === "done").length;
  const { scroller, measure, first, last, height } = useRowsInView(shown.length, chosen);
  const list = useId();
  const progress = session.replies.latest<ProgressMessage>("progress").value;
  // An import, a script or another person may have changed the folder.
  useEffect(() => session.connection.send({ type: "progress" }), []);

  function leave(index?: number) {
    if (index !== undefined) session.open(index);
    close();
  }

  function press(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) setChosen(clamp(chosen + step, 0, shown.length - 1));
    else if (event.key === "Enter") leave(shown[chosen]?.index);
    else if (event.key === "Escape") leave();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <>
      <div class="st-progress">
        <progress value={done} max={names.length} aria-label="Images done" />
        <span class="st-number">
          {done.toLocaleString()} of {names.length.toLocaleString()} done
        </span>
        <input
          type="text"
          role="combobox"
          aria-expanded="true"
          aria-controls={list}
          aria-activedescendant={shown[chosen] ? `${list}-${chosen}` : undefined}
          aria-label="Find an image"
          placeholder="A name, a person, or new, started or done"
          onKeyDown={press}
          onInput={(event) => {
            setFilter(event.currentTarget.value.toLowerCase());
            setChosen(0);
          }}
        />
        <select
          aria-label="Review"
          value={kind}
          onChange={(event) => {
            setKind(event.currentTarget.value);
            setChosen(0);
          }}
        >
          {Object.entries(FILTERS).map(([label, test]) => (
            <option key={label} value={label}>
              {label} ({all.filter(test).length.toLocaleString()})
            </option>
          ))}
        </select>
      </div>
      <div
        ref={scroller}
        id={list}
        tabIndex={-1}
        class="st-list"
        role="listbox"
        aria-label="Images"
        onScroll={measure}
      >
        <div style={{ height }}>
          {shown
            .slice(first, last)
            .map(({ name, index, Icon, state, review, editedBy, notes }, offset) => (
              <button
                key={name}
                id={`${list}-${first + offset}`}
                aria-posinset={first + offset + 1}
                aria-setsize={shown.length}
                type="button"
                class="st-row"
                role="option"
                aria-selected={first + offset === chosen}
                data-state={state}
                data-review={review ?? undefined}
                title={name}
                tabIndex={-1}
                style={{ top: topOf(first + offset) }}
                onClick={() => leave(index)}
              >
                <Icon size={14} aria-hidden="true" />
                <Path name={name} />
                {!!notes && (
                  <span class="st-note" title="Regions with a note">
                    <MessageSquareText size={13} aria-hidden="true" />
                    {notes}
                  </span>
                )}
                <span class="st-muted">
                  {[editedBy, review ?? (state !== "new" && state)].filter(Boolean).join(" · ")}
                </span>
              </button>
            ))}
        </div>
      </div>
      {!!progress?.passedOver && (
        <p class="st-passed-over st-muted">
          {progress.passedOver.toLocaleString()} more cannot be opened unless converted to JPEG, PNG
          or TIFF: {progress.passedOverNames.join(", ")}
          {progress.passedOver > progress.passedOverNames.length && ", …"}
        </p>
      )}
    </>
  );
}

/** The ends of paths tell them apart, so a long one loses its start. */
function Path({ name }: { name: string }) {
  return (
    <span class="st-name st-path">
      <bdi dir="ltr">{name}</bdi>
    </span>
  );
}
