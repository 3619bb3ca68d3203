import { X } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { focusedIn, type Props } from "../panels/controls";
import type { Class, Classes } from "./classes";
import { attributesIn, attributesText, listIn } from "./fields";

const MOST_ROWS = 100;

/** The folder's classes, to add, change, rename and merge. */
export function ClassEditor({ workspace, close }: Props & { close(): void }) {
  const { classes } = workspace.session;
  const [merge, setMerge] = useState<{ name: string; to: string }>();
  const [typed, setTyped] = useState("");
  const name = typed.trim();
  const closed = classes.closed.value;
  const found = classes.list.value.filter((each) =>
    each.name.toLowerCase().includes(name.toLowerCase()),
  );

  // A row that moves or goes drops the focus, and the next keys would reach the notebook.
  const finder = useRef<HTMLInputElement>(null);
  const focused = finder.current && focusedIn(finder.current);
  useLayoutEffect(() => {
    if (!focused || focusedIn(finder.current)) return;
    (focused.isConnected ? focused : finder.current)?.focus({ preventScroll: true });
  });

  function enter(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.isComposing || !name) return;
    const match = classes.get(name) ?? (closed ? found[0] : undefined);
    if (match && classes.allows(match.name)) {
      classes.current.value = match.name;
      close();
    } else if (!closed) {
      classes.change(name, {});
      setTyped("");
    }
  }

  return (
    <div class="st-class-editor">
      <input
        ref={finder}
        type="text"
        aria-label={closed ? "Find a class" : "Find or add a class"}
        placeholder={closed ? "Find a class" : "Type a name, and press Enter to add it"}
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onKeyDown={enter}
      />
      <div class="st-class-rows">
        {found.length > 0 && (
          <table>
            <thead>
              <tr>
                <th title="The value in label images">No.</th>
                <th colSpan={2}>Class</th>
                <th>Key</th>
                <th title="Each gesture makes a new one. If not, it adds to one region">Counted</th>
                <th>Part of</th>
                <th colSpan={2}>Attributes</th>
              </tr>
            </thead>
            <tbody>
              {found
                .slice(0, MOST_ROWS)
                .map((each) =>
                  merge?.name === each.name ? (
                    <Merge
                      key={each.name}
                      classes={classes}
                      {...merge}
                      end={() => setMerge(undefined)}
                    />
                  ) : (
                    <Row
                      key={each.name}
                      classes={classes}
                      shown={each}
                      askToMerge={(to) => setMerge({ name: each.name, to })}
                    />
                  ),
                )}
            </tbody>
          </table>
        )}
        {found.length > MOST_ROWS && (
          <p class="st-empty">And {found.length - MOST_ROWS} more. Type to find one.</p>
        )}
        {!classes.list.value.length && (
          <p class="st-empty">Every name that you give a region appears here as a class.</p>
        )}
      </div>
      <div class="st-class-switches">
        <label>
          <input
            type="checkbox"
            checked={closed}
            onChange={(event) => classes.setClosed(event.currentTarget.checked)}
          />
          Allow only these classes
        </label>
        <label title="A stroke takes its pixels from siblings, and Done mentions gaps">
          <input
            type="checkbox"
            checked={classes.everyPixel.value}
            onChange={(event) => classes.setEveryPixel(event.currentTarget.checked)}
          />
          Label every pixel
        </label>
        <span class="st-spacer" />
        {classes.undo.value && (
          <Action
            label={`Undo ${classes.undo.value}`}
            act={() => classes.send({ type: "class undo" })}
          />
        )}
      </div>
    </div>
  );
}

interface MergeProps {
  classes: Classes;
  name: string;
  to: string;
  end(): void;
}

function Merge({ classes, name, to, end }: MergeProps) {
  const row = useRef<HTMLTableRowElement>(null);
  useLayoutEffect(() => row.current?.querySelector("button")?.focus(), []);
  function merge() {
    classes.rename(name, to);
    end();
  }
  function press(event: KeyboardEvent) {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    end();
  }
  return (
    <tr ref={row} onKeyDown={press}>
      <td colSpan={8}>
        <div class="st-class-switches" role="alert">
          <span class="st-name st-spacer">
            Merge <b>{name}</b> into <b>{to}</b> in every image?
          </span>
          <Action label="Merge" act={merge} />
          <Action label="Cancel" act={end} />
        </div>
      </td>
    </tr>
  );
}

/** Unlike a notice's button, it leaves the focus in the panel. */
const Action = ({ label, act }: { label: string; act(): void }) => (
  <button type="button" class="st-button st-outlined" onClick={act}>
    {label}
  </button>
);

interface RowProps {
  classes: Classes;
  shown: Class;
  askToMerge(to: string): void;
}

function Row({ classes, shown, askToMerge }: RowProps) {
  const { name } = shown;
  return (
    <tr>
      <td class="st-muted st-number">{shown.number ?? "–"}</td>
      <td>
        <input
          type="color"
          aria-label={`Colour of ${name}`}
          value={shown.color}
          onChange={(event) => classes.change(name, { color: event.currentTarget.value })}
        />
      </td>
      <td>
        <Field
          label={`Name of ${name}`}
          text={name}
          keep={(to) => to && (classes.get(to) ? askToMerge(to) : classes.rename(name, to))}
        />
      </td>
      <td class="st-class-key">
        <Field
          label={`Key of ${name}`}
          isOneKey
          text={shown.key?.toUpperCase() ?? ""}
          keep={(key) => classes.change(name, { key: key.toLowerCase() || null })}
        />
      </td>
      <td>
        <input
          type="checkbox"
          aria-label={`Count each ${name}`}
          checked={shown.counted}
          onChange={(event) => classes.change(name, { counted: event.currentTarget.checked })}
        />
      </td>
      <td>
        <Field
          label={`Wholes of ${name}`}
          hint="anything"
          text={shown.wholes.join(", ")}
          keep={(text) => classes.change(name, { wholes: listIn(text) })}
        />
      </td>
      <td>
        <Field
          label={`Attributes of ${name}`}
          hint="state: open, shut; note"
          text={attributesText(shown.attributes)}
          keep={(text) =>
            classes.change(name, { attributes: attributesIn(text, shown.attributes) })
          }
        />
      </td>
      <td>
        {shown.number !== null && (
          <button
            type="button"
            class="st-button"
            aria-label={`Take ${name} off the list`}
            title="Take it off the list. Its regions stay"
            onClick={() => classes.send({ type: "class removal", name })}
          >
            <X size={14} />
          </button>
        )}
      </td>
    </tr>
  );
}

interface FieldProps {
  label: string;
  hint?: string;
  /** Whether each character that is typed replaces the text. */
  isOneKey?: boolean;
  text: string;
  keep(text: string): unknown;
}

/** Enter, or leaving the field, keeps what was typed. Esc drops it. */
function Field({ label, hint, isOneKey, text, keep }: FieldProps) {
  const [draft, setDraft] = useState<string>();
  function finish() {
    if (draft !== undefined && draft.trim() !== text) keep(draft.trim());
    setDraft(undefined);
  }
  function press(event: KeyboardEvent) {
    if (event.isComposing) return;
    if (event.key === "Enter") {
      // The same press must not also answer the question that it may bring up.
      event.preventDefault();
      finish();
    }
    if (event.key !== "Escape" || draft === undefined) return;
    setDraft(undefined);
    event.stopPropagation();
  }
  return (
    <input
      type="text"
      aria-label={label}
      placeholder={hint}
      value={draft ?? text}
      onInput={({ data, currentTarget }) =>
        setDraft(isOneKey ? (data ?? "").slice(-1).toUpperCase() : currentTarget.value)
      }
      onKeyDown={press}
      onBlur={finish}
    />
  );
}
