// The grid of a gallery. It asks the kernel for one page at a time.

const PATIENCE_MS = 2000;
const SILENCE = "The kernel is busy or gone. If it was restarted, run this cell again.";

function element(tag, className, properties = {}) {
  return Object.assign(document.createElement(tag), { className }, properties);
}

function render({ model, el }) {
  const count = model.get("count");
  const noun = model.get("noun");
  const pageSize = model.get("page_size");
  const tiles = new Map();
  const leftOut = new Set();
  let page = 0;
  let wantsEditor = false;
  let timer;

  const status = element("span", "st-gallery-status", { role: "status" });
  const [previous, next] = [
    ["‹", "Previous page", -1],
    ["›", "Next page", 1],
  ].map(([textContent, label, step]) =>
    element("button", "st-gallery-turn", {
      textContent,
      title: label,
      ariaLabel: label,
      hidden: count <= pageSize,
      onclick: () => turnTo(page + step),
    }),
  );
  const notice = element("span", "st-gallery-notice", { role: "alert" });
  const bar = element("div", "st-gallery-bar");
  const grid = element("div", "st-gallery-grid");
  const offered = element("datalist", "", { id: `st-names-${Math.random()}` });
  offered.append(...model.get("names").map((value) => element("option", "", { value })));
  const newName = element("input", "", { placeholder: "New name", ariaLabel: "New name" });
  newName.setAttribute("list", offered.id);
  const rename = element("button", "st-gallery-action");
  const undo = element("button", "st-gallery-action", {
    type: "button",
    textContent: "Undo",
    onclick: () => ask({ type: "undo" }, "Restoring…"),
  });
  const renaming = element("form", "st-gallery-renaming");
  renaming.onsubmit = (event) => {
    event.preventDefault();
    ask({ type: "rename", name: newName.value, except: [...leftOut] }, "Renaming…");
  };
  newName.oninput = showRenaming;
  renaming.append(newName, offered, rename, undo);
  bar.append(status, previous, next, notice, ...(count && model.get("can_rename") ? [renaming] : []));
  el.classList.add("st-gallery", "tex2jax_ignore", "mathjax_ignore");
  el.append(bar, grid);

  function say(text, isGood = false) {
    notice.textContent = text;
    notice.classList.toggle("st-gallery-good", isGood);
  }

  function showRenaming() {
    const wanted = count - leftOut.size;
    rename.textContent = `Rename ${leftOut.size ? "" : "all "}${wanted.toLocaleString()}`;
    rename.disabled = !wanted || !newName.value.trim();
    undo.hidden = !model.get("can_undo");
    grid.classList.toggle("st-gallery-choosing", Boolean(leftOut.size || newName.value));
  }

  // A request with words for the wait may take long, so its silence means nothing.
  function ask(request, meanwhile = "") {
    say(meanwhile, true);
    clearTimeout(timer);
    if (!meanwhile) timer = setTimeout(() => say(SILENCE), PATIENCE_MS);
    try {
      model.send(request);
    } catch {
      say(SILENCE);
    }
  }

  function turnTo(wanted) {
    page = wanted;
    const [first, last] = [page * pageSize + 1, Math.min((page + 1) * pageSize, count)];
    const total = `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
    const range = `${first.toLocaleString()}–${last.toLocaleString()} of `;
    status.textContent = count ? (count > pageSize ? range : "") + total : `No ${noun}s`;
    previous.disabled = page === 0;
    next.disabled = last >= count;
    ask({ type: "page", page });
  }

  function releasePictures() {
    for (const { picture } of tiles.values()) URL.revokeObjectURL(picture.src);
  }

  function showPage(captions) {
    releasePictures();
    tiles.clear();
    for (const { index, name, image, caption, dismissed } of captions) {
      const picture = element("img", "st-gallery-picture", { alt: "" });
      const label = element("span", "st-gallery-name", { textContent: name || "unnamed" });
      const button = element("button", "st-gallery-tile", { title: `Open ${image} in the editor` });
      const frame = element("span", "st-gallery-frame");
      frame.append(picture);
      const file = element("span", "st-gallery-image");
      file.append(element("bdi", "", { textContent: image }));
      const about = element("span", "st-gallery-caption", { textContent: caption, title: caption });
      button.append(frame, label, ...(caption ? [about] : []), file);
      button.onclick = () => {
        wantsEditor = true;
        ask({ type: "choose", index });
      };
      const included = element("input", "st-gallery-included", {
        type: "checkbox",
        checked: !leftOut.has(index),
        title: "Rename this one too",
        onchange: () => {
          leftOut[included.checked ? "delete" : "add"](index);
          showRenaming();
        },
      });
      const cell = element("div", "st-gallery-cell");
      cell.append(button, included);
      const dismiss = element("button", "st-gallery-dismiss", {
        onclick: () => ask({ type: "dismiss", index, on: !("dismissed" in cell.dataset) }),
      });
      if (model.get("can_dismiss")) cell.append(dismiss);
      tiles.set(index, { cell, button, picture, label, dismiss });
      showDismissed({ index, on: dismissed });
    }
    grid.replaceChildren(...[...tiles.values()].map(({ cell }) => cell));
    markChosen();
  }

  function showCrop({ index, name }, jpeg) {
    const tile = tiles.get(index);
    if (!tile) return;
    URL.revokeObjectURL(tile.picture.src);
    tile.button.disabled = !jpeg;
    tile.label.textContent = jpeg ? name || "unnamed" : "no longer there";
    if (jpeg) tile.picture.src = URL.createObjectURL(new Blob([jpeg], { type: "image/jpeg" }));
    else tile.picture.removeAttribute("src");
  }

  function showDismissed({ index, on }) {
    const tile = tiles.get(index);
    if (!tile) return;
    tile.cell.toggleAttribute("data-dismissed", on);
    tile.dismiss.textContent = on ? "Restore" : "Dismiss";
    tile.dismiss.title = on ? "Report this again" : "This is no mistake: never report it again";
  }

  function markChosen() {
    for (const [index, { button }] of tiles) button.ariaPressed = index === model.get("chosen");
  }

  // The editor is the next widget in the same box, and takes a moment to appear the first time.
  function revealEditor(framesLeft = 300) {
    const editor = el.nextElementSibling;
    if (editor?.offsetHeight > 100) editor.scrollIntoView({ block: "nearest", behavior: "smooth" });
    else if (framesLeft) requestAnimationFrame(() => revealEditor(framesLeft - 1));
  }

  function receive(message, buffers) {
    clearTimeout(timer);
    if (notice.textContent === SILENCE) notice.textContent = "";
    if (message.type === "page" && message.page === page) showPage(message.tiles);
    if (message.type === "crop") showCrop(message, buffers[0]);
    if (message.type === "dismissed") showDismissed(message);
    if (message.type === "notice") say(message.text, message.good === true);
    if (message.type === "opened" && wantsEditor) revealEditor();
    if (message.type === "opened") wantsEditor = false;
  }

  model.on("msg:custom", receive);
  model.on("change:chosen", markChosen);
  model.on("change:can_undo", showRenaming);
  showRenaming();
  turnTo(0);
  return releasePictures;
}

export default { render };
