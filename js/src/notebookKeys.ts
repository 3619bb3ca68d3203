/** Keeping keys from the notebook, which takes letters as its shortcuts: "d d" deletes the cell. */

const NO_SHORTCUTS = "data-lm-suppress-shortcuts";

/** Saving the notebook and running a cell work from inside a widget too. */
export function isForNotebook({ key, ctrlKey, metaKey, shiftKey, altKey }: KeyboardEvent): boolean {
  const mod = ctrlKey || metaKey;
  if (altKey) return false;
  return key === "Enter" ? mod !== shiftKey : mod && !shiftKey && key?.toLowerCase() === "s";
}

/** In marimo, `event.target` is only the host of a shadow root. */
export const targetOf = (event: Event) => event.composedPath()[0] as Element;

function stop(event: Event) {
  if (!isForNotebook(event as KeyboardEvent)) event.stopPropagation();
}

/** A key goes no farther than the box that `boxOf` finds round its target, if it finds one. */
export function keepKeys(boxOf: (target: Element) => Element | null, signal: AbortSignal) {
  let marked: Element | undefined;
  function guard(event: KeyboardEvent) {
    const target = targetOf(event);
    const box = boxOf(target);
    if (!box) return;
    // Notebook 7 takes its shortcuts before they reach the box, unless their very target is marked.
    marked?.removeAttribute(NO_SHORTCUTS);
    marked = target;
    target.toggleAttribute(NO_SHORTCUTS, !isForNotebook(event));
    box.addEventListener("keydown", stop, { signal });
    // ipycanvas would swallow every key, Tab included.
    if (target.tagName === "CANVAS") stop(event);
  }
  window.addEventListener("keydown", guard, { capture: true, signal });
}
