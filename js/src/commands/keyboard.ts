import { isForNotebook, keepKeys } from "../notebookKeys";
import type { Workspace } from "../workspace";
import { COMMANDS, run } from ".";

const BY_KEY = new Map(
  Object.values(COMMANDS).flatMap((command) => command.keys.map((key) => [key, command])),
);
const TEXT_FIELDS =
  "textarea, input:not([type=range], [type=color], [type=checkbox], [type=radio])";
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
  // With Alt, a Mac types signs on the digits' keys, and some layouts need those signs.
  const digit = event.altKey && !event.ctrlKey && /^Digit(\d)$/.exec(event.code)?.[1];
  if (digit && (key === digit || !BY_KEY.has(key))) return `Alt+${digit}`;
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
  const steers = "input[type=range], input[type=radio], select, .st-columns";
  if (target.matches(steers) && /^(Arrow|Home|End|Page)/.test(key)) return true;
  return (
    target.matches("button, select, summary, input:not([type=range])") &&
    (key === "Enter" || key === " ")
  );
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
    const target = event.target as Element;
    const workspace = current();
    if (!workspace || isForNotebook(event) || target.matches(TEXT_FIELDS)) return;
    if (key === " ") setPanning(true);
    if (belongsTo(target, key)) return;
    const drawn = key.length === 1 ? workspace.classes.withKey(key) : undefined;
    const command = drawn ? undefined : BY_KEY.get(key);
    // Alt alone would move the focus to the browser's menu.
    if (command || drawn || key === " " || event.key === "Alt") event.preventDefault();
    if (drawn) workspace.classes.current.value = drawn.name;
    if (command && (command.repeats || !event.repeat)) run(command, workspace, root);
  }

  function up(event: KeyboardEvent) {
    event.stopPropagation();
    if (event.key === " ") setPanning(false);
    if (event.key === "Alt") event.preventDefault();
  }

  /** Running the cell may close the editor, so its key waits until all that was drawn is in. */
  function beforeCellRuns(event: KeyboardEvent) {
    const shape = current()?.session.shape;
    const isRun = event.key === "Enter" && isForNotebook(event);
    if (!shape || !isRun || !event.composedPath().includes(root)) return;
    shape.apply();
    if (!shape.awaited.value.length) return;
    event.preventDefault();
    event.stopPropagation();
    shape.settle(() =>
      root.querySelector(":focus")?.dispatchEvent(new KeyboardEvent("keydown", event)),
    );
  }

  /** In full screen the browser keeps Esc to itself, unless it lets a page borrow the key. */
  function onFullScreen() {
    const { keyboard } = navigator as {
      keyboard?: { lock(keys: string[]): Promise<void>; unlock(): void };
    };
    const workspace = current();
    const isFull = root.matches(":fullscreen");
    if (isFull) void keyboard?.lock(["Escape"]).catch(() => {});
    else keyboard?.unlock();
    if (!workspace) return;
    // Full screen that was not ended by its command was ended by Esc.
    if (!isFull && workspace.lastCommand !== COMMANDS.fullScreen) workspace.session.shape.cancel();
    workspace.lastCommand = undefined;
  }

  function onFocusOut({ relatedTarget }: FocusEvent) {
    if (!root.contains(relatedTarget as Node)) setPanning(false);
  }

  const { signal } = abort;
  keepKeys((target) => (root.contains(target) ? root : null), signal);
  window.addEventListener("keydown", beforeCellRuns, { signal, capture: true });
  root.addEventListener("keydown", down, abort);
  root.addEventListener("keyup", up, abort);
  root.addEventListener("fullscreenchange", onFullScreen, abort);
  root.addEventListener("focusout", onFocusOut, abort);
  return () => abort.abort();
}
