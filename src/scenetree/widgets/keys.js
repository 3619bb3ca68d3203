// The notebook would take arrows, Enter and letters from a focused list or button, and ipycanvas
// swallows every key, Tab included. An editor inside such a box looks after its own keys.
const isGuarded = (target) => target.closest?.(".scenetree-keys") && !target.closest(".st-editor");

function onKey(event) {
  // In marimo, `event.target` is only the host of a shadow root.
  const [target] = event.composedPath();
  if (!isGuarded(target)) return;
  const forNotebook = event.ctrlKey || event.metaKey || (event.shiftKey && event.key === "Enter");
  // On the target itself, since the notebook's shortcuts match `:focus` before any ancestor.
  target.toggleAttribute("data-lm-suppress-shortcuts", !forNotebook);
  if (target.tagName === "CANVAS" && !forNotebook) event.stopPropagation();
}

// ipywidgets does not tie a slider's handle to its label.
function onFocus(event) {
  const [target] = event.composedPath();
  if (isGuarded(target) && target.role === "slider") {
    target.ariaLabel ??= target.closest(".widget-slider")?.querySelector("label")?.textContent;
  }
}

function render({ el }) {
  el.style.display = "none";
  const closing = new AbortController();
  const options = { capture: true, signal: closing.signal };
  window.addEventListener("keydown", (event) => onKey(event), options);
  window.addEventListener("focusin", (event) => onFocus(event), options);
  return () => closing.abort();
}

export default { render };
