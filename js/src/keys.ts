/** The entry point of `KeyGuard`, which keeps keys from the notebook for boxes of plain widgets. */

import type { RenderProps } from "@anywidget/types";
import { keepKeys, targetOf } from "./notebookKeys";

const guardedBox = (target: Element) => target.closest?.(".scenetree-keys");

// ipywidgets does not tie a slider's handle to its label.
function labelSlider(event: FocusEvent) {
  const target = targetOf(event);
  if (!guardedBox(target) || target.role !== "slider") return;
  target.ariaLabel ??=
    target.closest(".widget-slider")?.querySelector("label")?.textContent ?? null;
}

function render({ el }: RenderProps) {
  el.style.display = "none";
  const closing = new AbortController();
  const { signal } = closing;
  keepKeys(guardedBox, signal);
  window.addEventListener("focusin", (event) => labelSlider(event), { capture: true, signal });
  return () => closing.abort();
}

export default { render };
