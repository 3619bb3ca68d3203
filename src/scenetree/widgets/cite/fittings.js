// The notebook would take arrows, Enter and letters from a focused list or button, and ipycanvas
// swallows every key, Tab included.
function onKey(event) {
  if (!event.target.closest?.(".scenetree-cite")) return;
  const forNotebook = event.ctrlKey || event.metaKey || (event.shiftKey && event.key === "Enter");
  // On the target itself, since the notebook's shortcuts match `:focus` before any ancestor.
  event.target.toggleAttribute("data-lm-suppress-shortcuts", !forNotebook);
  if (event.target.tagName === "CANVAS" && !forNotebook) event.stopPropagation();
}

function render({ el }) {
  el.style.display = "none";
  const listener = { handleEvent: onKey };
  window.addEventListener("keydown", listener, true);
  return () => window.removeEventListener("keydown", listener, true);
}

export default { render };
