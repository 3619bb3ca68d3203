import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { COMMANDS, type CommandName, run } from "../commands";
import { showKey } from "../commands/keyboard";
import type { Workspace } from "../workspace";

export interface Props {
  workspace: Workspace;
}

const rootOf = (element: EventTarget | null) =>
  (element as Element).closest(".st-editor") as HTMLElement;

/** What has the focus in this editor. In a shadow tree, as in marimo, the document cannot tell. */
export const focusedIn = (element: Element | null) =>
  rootOf(element)?.querySelector<HTMLElement>(":focus");

/** Give the keys back to the canvas, from a control that is done with them. */
export function focusCanvas(from: EventTarget | null) {
  rootOf(from)?.querySelector<HTMLElement>(".st-canvas")?.focus({ preventScroll: true });
}

interface ButtonProps extends Props {
  name: CommandName;
  disabled?: boolean;
  children?: ComponentChildren;
}

export function Button({ workspace, name, disabled, children }: ButtonProps) {
  const command = COMMANDS[name];
  const Icon = command.icon;
  const isOff = disabled || command.enabled?.(workspace) === false;
  function click(event: MouseEvent) {
    // After a click, Space and Enter should act on the canvas and not press the button again.
    if (event.detail) focusCanvas(event.currentTarget);
    if (!isOff) run(command, workspace, rootOf(event.currentTarget));
  }
  return (
    <button
      type="button"
      class="st-button"
      data-command={name}
      aria-label={command.label}
      aria-pressed={command.pressed?.(workspace)}
      title={command.label + (command.keys.length ? ` (${showKey(command.keys[0])})` : "")}
      // A button that is really disabled drops the focus, and the next keys go to the notebook.
      aria-disabled={isOff}
      onClick={click}
    >
      {Icon && <Icon size={16} aria-hidden="true" />}
      {children}
    </button>
  );
}

export const leaving = (act: () => void) => (event: Event) => {
  focusCanvas(event.currentTarget);
  act();
};

export function Choice({ label, act }: { label: string; act(): void }) {
  return (
    <button type="button" class="st-button st-outlined" onClick={leaving(act)}>
      {label}
    </button>
  );
}

/** A button that takes something off the screen, and itself with it. */
export function Cross({ label, act }: { label: string; act(): void }) {
  return (
    <button type="button" class="st-button" aria-label={label} onClick={leaving(act)}>
      <X size={14} aria-hidden="true" />
    </button>
  );
}

interface SliderProps {
  label: string;
  value: number;
  range: [least: number, most: number, step: number];
  shown?: string;
  set(value: number): void;
}

export function Slider({ label, value, range: [least, most, step], shown, set }: SliderProps) {
  return (
    <label class="st-slider">
      {label}
      <input
        type="range"
        aria-label={label}
        aria-valuetext={shown}
        min={least}
        max={most}
        step={step}
        value={value}
        disabled={least === most}
        onInput={(event) => set(event.currentTarget.valueAsNumber)}
        onPointerUp={(event) => focusCanvas(event.currentTarget)}
      />
      {shown && <span class="st-number">{shown}</span>}
    </label>
  );
}

interface FieldProps {
  label: string;
  value?: string;
  placeholder?: string;
  set(text: string): void;
}

/** A line of text. Enter, or leaving it, keeps what was typed; Esc puts back what was there. */
export function Field({ label, value = "", placeholder, set }: FieldProps) {
  const input = useRef<HTMLInputElement>(null);
  const show = () => {
    if (input.current) input.current.value = value;
  };
  useLayoutEffect(show, [value]);
  function keep() {
    const text = input.current?.value ?? value;
    show();
    if (text !== value) set(text);
  }
  function press(event: KeyboardEvent) {
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    if (event.key === "Escape") show();
    focusCanvas(input.current);
  }
  return (
    <input
      ref={input}
      type="text"
      aria-label={label}
      placeholder={placeholder}
      onKeyDown={press}
      onBlur={keep}
    />
  );
}
