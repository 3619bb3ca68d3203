import type { Workspace } from "../workspace";
import { COMMANDS, run } from ".";

const BY_KEY = new Map(
  Object.values(COMMANDS).flatMap((command) => command.keys.map((key) => [key, command])),
);
/** Saving the notebook and running a cell work from inside the editor too. */
const FOR_THE_NOTEBOOK = new Set(["Mod+S", "Shift+Enter", "Mod+Enter"]);
const NO_SHORTCUTS = "data-lm-suppress-shortcuts";
const IS_MAC = /Mac|iPhone|iPad/.test(navigator.platform);
const SYMBOLS: Record<string, string> = {
  Mod: IS_MAC ? "⌘" : "Ctrl",
  Alt: IS_MAC ? "⌥" : "Alt",
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
  Escape: "Esc",
};

export const showKey = (key: string) => key.replace(/[A-Za-z]+/g, (word) => SYMBOLS[word] ?? word);

function keyOf(event: KeyboardEvent): string {
  // On a keyboard for another script, the letter is the one in that place on a Latin one.
  const foreign = /^\p{L}$/u.test(event.key) && !/^[a-z]$/i.test(event.key);
  const key = foreign ? event.code.replace("Key", "") : (event.key ?? "");
  // Which modifiers it takes to type a sign differs between layouts.
  const isSign = /^[^a-z]$/i.test(key);
  const mod = (event.ctrlKey || event.metaKey) && !(isSign && event.altKey);
  const held = [
    mod && "Mod",
    !isSign && event.altKey && "Alt",
    !isSign && event.shiftKey && "Shift",
  ];
  return [...held, key.length === 1 ? key.toUpperCase() : key].filter(Boolean).join("+");
}

/** Whether the focused control has its own use for a key. */
function belongsTo(target: Element, key: string): boolean {
  if (target.matches("input[type=text]")) return true;
  const steers = "input[type=range], select, .st-columns";
  if (target.matches(steers) && /^(Arrow|Home|End|Page)/.test(key)) return true;
  return target.matches("button, select, input[type=color]") && (key === "Enter" || key === " ");
}

/** Run commands from keys pressed inside `root`, and keep those keys from the notebook. */
export function followKeys(root: HTMLElement, current: () => Workspace | undefined): () => void {
  const abort = new AbortController();
  const setPanning = (panning: boolean) => {
    const settings = current()?.settings;
    if (settings) settings.panning.value = panning;
  };

  function down(event: KeyboardEvent) {
    const key = keyOf(event);
    if (FOR_THE_NOTEBOOK.has(key)) return;
    event.stopPropagation();
    const workspace = current();
    if (!workspace || belongsTo(event.target as Element, key)) return;
    const command = BY_KEY.get(key);
    // Alt alone would move the focus to the browser's menu.
    if (command || key === " " || event.key === "Alt") event.preventDefault();
    if (key === " ") setPanning(true);
    if (command && (command.repeats || !event.repeat)) run(command, workspace, root);
  }

  function up(event: KeyboardEvent) {
    event.stopPropagation();
    if (event.key === " ") setPanning(false);
    if (event.key === "Alt") event.preventDefault();
  }

  // Notebook 7 takes its shortcuts before they reach the editor, unless their target is marked.
  let marked: Element | undefined;
  function mark(event: KeyboardEvent) {
    const target = event.target as Element;
    if (!root.contains(target)) return;
    marked?.removeAttribute(NO_SHORTCUTS);
    marked = target;
    target.toggleAttribute(NO_SHORTCUTS, !FOR_THE_NOTEBOOK.has(keyOf(event)));
  }

  window.addEventListener("keydown", mark, { signal: abort.signal, capture: true });
  root.addEventListener("keydown", down, abort);
  root.addEventListener("keyup", up, abort);
  root.addEventListener("focusout", () => setPanning(false), abort);
  return () => abort.abort();
}
